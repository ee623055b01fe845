"""No runtime is used unchecked, and each gives way to the next."""

import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from tpdnet_core import LaneDetector, TpdnetError
from tpdnet_core.inference.runtimes import cuda_runtime, loading, openvino_runtime, torch_runtime
from tpdnet_core.inference.runtimes.reference import Reference
from tpdnet_core.model.weights import Weights

XS = slice(4, 76)


@pytest.fixture(scope="module")
def weights():
    return Weights.read()


@pytest.fixture(scope="module")
def without_reference(weights):
    """As 0.2.0 exported them."""
    return replace(weights, graph={part: weights.graph[part] for part in ("xml", "bin")})


@pytest.fixture
def no_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)


@pytest.fixture
def driver(monkeypatch):
    monkeypatch.setattr(loading, "_has_nvidia_driver", lambda: True)


@pytest.fixture
def gpu(driver, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)


def spoil(monkeypatch, change, precisions=("int8",)):
    run = openvino_runtime.OpenVinoRuntime.__call__

    def spoilt(runtime, inputs):
        outputs = run(runtime, inputs)
        if runtime.description.split()[4] in precisions:
            change(outputs[0])
        return outputs

    monkeypatch.setattr(openvino_runtime.OpenVinoRuntime, "__call__", spoilt)


def no_lanes(output):
    output[:, 0] *= 0.1


def shifted(output):
    output[:, XS] += 8 / 1280


def left_lanes_lost(output):
    output[output[:, XS][:, 0] < 0.5, 0] = 0


def not_finite(output):
    output[-1, -1] = np.nan


def no_kernel(*_):
    raise RuntimeError("no kernel image\nis available")


@pytest.mark.parametrize("change", [no_lanes, shifted, left_lanes_lost, not_finite, no_kernel])
def test_wrong_int8_gives_way_to_float_and_says_why(weights, monkeypatch, caplog, change):
    spoil(monkeypatch, change)
    runtime = LaneDetector.load(weights, "cpu").runtime
    assert runtime.startswith("OpenVINO on the CPU, float32 (OpenVINO in int8 was refused, as it")
    assert runtime in caplog.text


def test_the_order_of_candidates_does_not_matter(weights, monkeypatch):
    spoil(monkeypatch, np.random.default_rng(0).shuffle)
    assert LaneDetector.load(weights, "cpu").runtime == "OpenVINO on the CPU, int8"


def test_weights_without_a_reference_are_checked_by_torch(without_reference, monkeypatch):
    spoil(monkeypatch, shifted, ("int8", "float32"))
    assert LaneDetector.load(without_reference, "cpu").runtime.startswith("torch on the CPU")


def test_without_torch_either_int8_is_checked_against_float(without_reference, no_torch, monkeypatch):
    assert "CPU, int8 (" in LaneDetector.load(without_reference, "cpu").runtime
    spoil(monkeypatch, no_lanes)
    assert (
        "CPU, float32 (the weights carry no reference" in LaneDetector.load(without_reference, "cpu").runtime
    )


def test_where_nothing_passes_loading_fails(without_reference, monkeypatch):
    reference = Reference.of([torch_runtime.TorchRuntime(without_reference)])
    weights = replace(without_reference, graph=without_reference.graph | reference.as_arrays())
    monkeypatch.setitem(sys.modules, "torch", None)
    spoil(monkeypatch, shifted, ("int8", "float32"))
    with pytest.raises(
        TpdnetError, match=r"cannot run on device cpu: .*int8 was refused.*float32 was refused"
    ):
        LaneDetector.load(weights, "cpu")


def test_a_failing_graph_gives_way_to_eager_cuda(weights, gpu, monkeypatch):
    on_cpu, devices = torch_runtime.TorchRuntime, []
    monkeypatch.setattr(cuda_runtime, "CudaRuntime", no_kernel)
    monkeypatch.setattr(torch_runtime, "TorchRuntime", lambda w, *on: devices.extend(on) or on_cpu(w))
    runtime = LaneDetector.load(weights).runtime
    assert runtime.endswith("(the CUDA graph was refused, as it failed: no kernel image is available)")
    assert devices == ["cuda"]


@pytest.mark.skipif(torch.cuda.is_available(), reason="this GPU works")
def test_a_gpu_that_cannot_run_gives_way_to_the_cpu_unless_it_was_named(weights, gpu):
    assert "CPU, int8 (the CUDA graph was refused" in LaneDetector.load(weights).runtime
    with pytest.raises(TpdnetError, match=r"cannot run on device cuda: .*eager CUDA was refused"):
        LaneDetector.load(weights, "cuda")


def test_without_torch_each_message_names_its_remedy(weights, driver, no_torch, caplog):
    assert "CPU, int8" in LaneDetector.load(weights).runtime
    assert "NVIDIA driver, but no torch" in caplog.text and "pip install torch" in caplog.text
    with pytest.raises(TpdnetError, match="pip install torch"):
        LaneDetector.load(weights, "cuda")
    with pytest.raises(TpdnetError, match=r"tpdnet export \S+ --weights 'my run/best.safetensors'"):
        LaneDetector.load(replace(weights, graph={}, source="my run/best.safetensors"))


def test_a_first_look_that_misplaces_the_road_is_refused(monkeypatch):
    from tpdnet_core.inference.runtimes.openvino_runtime import GlancingOpenVinoRuntime

    monkeypatch.setattr(GlancingOpenVinoRuntime, "framings", lambda self, inputs: np.zeros((len(inputs), 3)))
    assert "int8 was refused, as its first look misplaces the road" in LaneDetector.load(device="cpu").runtime
