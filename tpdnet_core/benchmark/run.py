"""Every model in every runtime that is present, as Markdown tables."""

import multiprocessing
import tempfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import cv2

from tpdnet_core.benchmark.modules import module_costs
from tpdnet_core.benchmark.steps import Steps, time_steps
from tpdnet_core.config_files import load_config
from tpdnet_core.export.agreement import agreement
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.runtimes.loading import load_runtime
from tpdnet_core.inference.runtimes.network import tensors_of
from tpdnet_core.inference.runtimes.runtime import Runtime
from tpdnet_core.inference.runtimes.torch_runtime import TorchRuntime
from tpdnet_core.lane import Image
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.model.weights import Weights
from tpdnet_core.tables import markdown_head, markdown_row

Loader = Callable[[Weights], Runtime]

BASELINES = {"paper ResNet-18": [], "ResNet-18 without TPR": ["model.reasoner=false"]}
"""Untrained, so only their network's time means anything. The second stands in for CLRNet."""
_COLUMNS = ("JPEG decoding", "preprocessing", "network", "NMS", "tracking", "one look", "whole call")
_CALIBRATION_FRAMES = 8


@dataclass(frozen=True)
class Benchmark:
    """`images` are of one size. Each of `seconds` times the network, or the whole call, in one runtime."""

    images: Sequence[Image]
    devices: Sequence[str]
    threads: int | None
    seconds: float
    confidence: float | None
    """The threshold at which lanes are compared. None: the one stored in the weights."""

    def report(self, weights: Weights, baselines: bool) -> Iterator[str]:
        """The report's lines, each as soon as it is measured."""
        models = {"weights": weights} | {name: _untrained(o) for name, o in BASELINES.items() if baselines}
        columns = [*_COLUMNS, *(["in a batch"] if self._gpus else [])]
        height, width = self.images[0].shape[:2]
        yield f"{width}x{height} frames; median / 99th percentile, in ms\n"
        yield markdown_head("Model", "Runtime", *columns, "MB")
        for name, model in models.items():
            for variant, load in self._variants(replace(model, graph={})):
                steps = self._time(variant, load)
                cells = {
                    step: f"{timing.median_ms:.2f} / {timing.p99_ms:.2f}"
                    for step, timing in steps.timings.items()
                    if model is weights or step == "network"
                }
                yield markdown_row(
                    name, steps.runtime, *(cells.get(c, "") for c in columns), f"{steps.memory_mb:.0f}"
                )

        if "cpu" in self.devices:
            yield ""
            yield markdown_head("Model", "Module", "Parameters", "GMAC", "ms in torch on the CPU")
            for name, model in models.items():
                for module, cost in module_costs(model).items():
                    yield markdown_row(
                        name, module, f"{cost.parameters:,}", f"{cost.gmac:.3f}", f"{cost.time_ms:.1f}"
                    )

        yield ""  # Last, since it refuses frames with too few lanes.
        reference = LaneDetector.load(weights, "torch", confidence=self.confidence)
        for device in self.devices:
            detector = LaneDetector.load(weights, device, confidence=self.confidence)
            result = agreement(reference, detector, self.images)
            yield f"{detector.runtime}, against torch on the CPU: {result}"

    @property
    def _gpus(self) -> list[str]:
        return [device for device in self.devices if device.startswith("cuda")]

    def _variants(self, weights: Weights) -> Iterator[tuple[Weights, Loader]]:
        def on(device: str) -> Loader:
            return partial(load_runtime, device=device, threads=self.threads)

        if "cpu" in self.devices or "torch" in self.devices:
            yield weights, on("torch")
        if "cpu" in self.devices:
            from tpdnet_core.export.openvino_graph import with_graph

            yield with_graph(weights), on("cpu")
            if find_spec("nncf"):
                yield with_graph(weights, self.images[:_CALIBRATION_FRAMES]), on("cpu")
        for gpu in self._gpus:
            yield weights, partial(TorchRuntime, device=gpu)
            yield weights, on(gpu)

    def _time(self, weights: Weights, load: Loader) -> Steps:
        jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in self.images]
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
        ):
            path = Path(folder) / "model.safetensors"
            weights.write(path)
            return process.submit(time_steps, path, load, jpegs, self.seconds).result()


def _untrained(overrides: list[str]) -> Weights:
    config = load_config(["resnet18"], overrides)
    return Weights(config, tensors_of(TPDNet(config.model)))
