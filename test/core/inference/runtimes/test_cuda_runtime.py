"""The GPU path. Its arithmetic also runs on a CPU; only the graphs need a GPU."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch

from tpdnet_core import LaneDetector, TpdnetError
from tpdnet_core.export.agreement import agreement
from tpdnet_core.inference.preprocess import to_input
from tpdnet_core.inference.runtimes import cuda_runtime
from tpdnet_core.inference.runtimes.cuda_runtime import resized
from tpdnet_core.inference.runtimes.network import Network
from tpdnet_core.inference.runtimes.reference import PROBE, same_lanes
from tpdnet_core.model.weights import Weights
from tpdnet_core.synthetic.dataset import render_random

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no CUDA device")


@pytest.fixture(scope="module")
def roads():
    return [render_random(seed, 640)[0] for seed in range(19)]


@pytest.mark.parametrize("seed", range(8))
def test_resizing_in_torch_equals_opencvs(seed):
    rng = np.random.default_rng(seed)
    crop = rng.integers(0, 256, (*rng.integers(1, 100 * (seed + 1), 2), 3), dtype=np.uint8)
    ours = resized(torch.from_numpy(crop), (160, 96))[0].numpy()
    assert np.abs(ours.astype(int) - to_input(crop, (160, 96))).max() <= 1


def test_the_folded_network_in_half_precision_agrees_with_float32(roads):
    weights = Weights.read()
    image = torch.from_numpy(to_input(roads[0], weights.config.model.size))[None]
    exact, half = Network(weights)(image)[0], Network(weights, half=True)(image)[0]
    sure = exact[exact[:, 0] > 0.6]
    assert len(sure) > 1
    assert half.dtype == torch.float32
    assert (sure[:, None] - half).abs().mean(dim=2).amin(dim=1).max() < 1 / 800


def test_a_variance_too_large_for_float16_keeps_its_channel():
    weights = Weights.read()
    gains = {"conv_stem.weight": 1e3, "bn1.running_mean": 1e3, "bn1.running_var": 1e6}  # the same function
    scaled = {f"backbone.{name}": gain * weights.tensors[f"backbone.{name}"] for name, gain in gains.items()}
    assert scaled["backbone.bn1.running_var"].max() > np.finfo(np.float16).max
    weights = replace(weights, tensors=weights.tensors | scaled)
    image = torch.from_numpy(to_input(cv2.imread(str(PROBE)), weights.config.model.size))[None]
    half = Network(weights, half=True)
    assert same_lanes(half(image)[0].numpy(), Network(weights)(image)[0].numpy())
    assert not any(isinstance(module, torch.nn.BatchNorm2d) for module in half.modules())


@pytest.mark.parametrize(("fault", "sizes"), [("", [8, 1, 1]), ("wrong", [1] * 10), ("full", [1] * 10)])
def test_batches_are_used_only_if_they_fit_and_agree(monkeypatch, fault, sizes):
    def network(images):
        """Each image is a number, which becomes its lane's x."""
        calls.append(len(images))
        if len(images) > 1 and fault == "full":
            raise torch.OutOfMemoryError
        output = torch.ones(len(images), 1, 76)
        output[..., 4:] = images[:, None] + 0.1 * (len(images) > 1 and fault == "wrong")
        return output

    monkeypatch.setattr(cuda_runtime, "Graphed", lambda function, _: function)
    runtime, calls, xs = object.__new__(cuda_runtime.CudaRuntime), [], torch.arange(10)[:, None] / 16
    vars(runtime).update(_network=network, _single=network, _batched=None, _tried_batches=False, _device=None)
    runtime(xs.split(1))
    calls.clear()
    assert runtime(xs.split(1))[:, 0, 4].tolist() == xs[:, 0].tolist()
    assert calls == sizes


def test_a_gpu_that_is_not_there_is_an_error():
    with pytest.raises(TpdnetError, match=r"device cuda:99: torch sees \d+ CUDA devices"):
        LaneDetector.load(device="cuda:99")


@needs_gpu
def test_the_gpu_finds_the_lanes_of_the_cpu_at_any_size(roads):
    sizes = [(640, 360), (1280, 720), (548, 412), (3840, 2160)]
    images = [cv2.resize(road, sizes[i % 4])[:, ::-1] for i, road in enumerate(roads)]
    result = agreement(LaneDetector.load(device="torch"), LaneDetector.load(device="cuda"), images)
    assert result.f1 > 0.97
    assert result.gap_px < 0.5


@needs_gpu
def test_batches_and_threads_give_each_image_its_own_lanes(roads):
    detector = LaneDetector.load(device="cuda")
    with ThreadPoolExecutor(4) as pool:
        batch = pool.submit(detector.detect_batch, roads)
        singles = dict(zip(map(id, roads), pool.map(detector, roads), strict=True))
    batched = dict(zip(map(id, roads), batch.result(), strict=True))
    result = agreement(lambda image: singles[id(image)], lambda image: batched[id(image)], roads)
    assert result.f1 > 0.97
    assert result.gap_px < 0.5
