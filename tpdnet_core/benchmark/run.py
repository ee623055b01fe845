"""Every model in every runtime that is present, as Markdown tables."""

import multiprocessing
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import cv2

from tpdnet_core.benchmark.modules import module_costs
from tpdnet_core.benchmark.steps import time_steps
from tpdnet_core.config_files import load_config
from tpdnet_core.export.agreement import agreement
from tpdnet_core.export.openvino_graph import with_graph
from tpdnet_core.inference.detector import LaneDetector, has_cuda
from tpdnet_core.inference.network import tensors_of
from tpdnet_core.inference.weights import Weights
from tpdnet_core.lane import Image
from tpdnet_core.model.tpdnet import TPDNet

BASELINES = {"paper ResNet-18": [], "ResNet-18 without TPR": ["model.reasoner=false"]}
"""Untrained, so only their network's time means anything. The second stands in for CLRNet."""
_COLUMNS = ("JPEG decoding", "preprocessing", "network", "NMS", "tracking", "whole call")
_CALIBRATION_FRAMES = 8


def report(
    weights: Weights, images: Sequence[Image], baselines: bool, threads: int | None, seconds: float
) -> Iterator[str]:
    """The report's lines, each as soon as it is measured."""
    models = {"weights": weights} | {name: _untrained(o) for name, o in BASELINES.items() if baselines}
    jpegs = [cv2.imencode(".jpg", image)[1].tobytes() for image in images]
    yield f"{images[0].shape[1]}x{images[0].shape[0]} frames; median / 99th percentile, in ms\n"
    yield from _header("Model", "Runtime", *_COLUMNS, "MB")
    for name, model in models.items():
        for device, variant in _variants(model, images):
            with (
                tempfile.TemporaryDirectory() as folder,
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process,
            ):
                path = Path(folder) / "model.safetensors"
                variant.write(path)
                steps = process.submit(time_steps, path, device, threads, jpegs, seconds).result()
            cells = {step: f"{t.median_ms:.2f} / {t.p99_ms:.2f}" for step, t in steps.timings.items()}
            shown = (cells[step] if model is weights or step == "network" else "" for step in _COLUMNS)
            yield _row(name, steps.runtime, *shown, f"{steps.memory_mb:.0f}")

    yield ""
    yield from _header("Model", "Module", "Parameters", "GMAC", "ms in torch on the CPU")
    for name, model in models.items():
        for module, cost in module_costs(model).items():
            yield _row(name, module, f"{cost.parameters:,}", f"{cost.gmac:.3f}", f"{cost.time_ms:.1f}")

    yield ""
    reference = LaneDetector.load(weights, "torch")
    for device in ("cpu", "cuda") if has_cuda() else ("cpu",):
        detector = LaneDetector.load(weights, device)
        yield f"{detector.runtime}, against torch on the CPU: {agreement(reference, detector, images)}"


def _untrained(overrides: list[str]) -> Weights:
    config = load_config(["resnet18"], overrides)
    return Weights(config, tensors_of(TPDNet(config.model)))


def _variants(weights: Weights, images: Sequence[Image]) -> Iterator[tuple[str, Weights]]:
    """A device, and the weights to load on it."""
    plain = replace(weights, graph={})
    yield "torch", plain
    yield "cpu", with_graph(plain)
    if find_spec("nncf"):
        yield "cpu", with_graph(plain, images[:_CALIBRATION_FRAMES])
    if has_cuda():
        yield "cuda", plain


def _header(*names: str) -> list[str]:
    return [_row(*names), _row(*["---"] * len(names))]


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"
