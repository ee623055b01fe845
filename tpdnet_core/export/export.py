"""Exporting weights, and refusing a result that disagrees with them."""

from collections.abc import Sequence
from pathlib import Path

from tpdnet_core.errors import TpdnetError
from tpdnet_core.export.agreement import Agreement, agreement
from tpdnet_core.export.openvino_graph import graph_runtimes, with_graph
from tpdnet_core.files import atomic_path
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.runtimes.openvino_runtime import OpenVinoRuntime, compiled, ov
from tpdnet_core.inference.runtimes.runtime import Runtime
from tpdnet_core.lane import Image
from tpdnet_core.model.weights import Weights

MIN_FLOAT_F1 = 0.99
MIN_INT8_F1 = 0.95
_CHECK_EVERY = 3


def export_openvino(weights: Weights, out: Path, images: Sequence[Image], int8: bool) -> Agreement:
    """Write weights with their graph. For int8, a third of the images check and the others calibrate."""
    calibration = [image for i, image in enumerate(images) if i % _CHECK_EVERY] if int8 else []
    if int8 and not calibration:
        raise TpdnetError("int8 needs more than one frame to calibrate on")
    exported = with_graph(weights, calibration)
    check = images[::_CHECK_EVERY] if int8 else images
    result = _checked(weights, graph_runtimes(exported), check, MIN_INT8_F1 if int8 else MIN_FLOAT_F1)
    with atomic_path(out) as scratch:
        exported.write(scratch)
    return result


def export_onnx(weights: Weights, out: Path, images: Sequence[Image]) -> Agreement:
    """Write an ONNX model, after running it through OpenVINO."""
    from tpdnet_core.export.onnx_graph import to_onnx

    content = to_onnx(weights)
    runtime = OpenVinoRuntime(compiled(ov.Core().read_model(content)), "float32")
    result = _checked(weights, [runtime], images, MIN_FLOAT_F1)
    with atomic_path(out) as scratch:
        scratch.write_bytes(content)
    return result


def _checked(
    weights: Weights, runtimes: Sequence[Runtime], images: Sequence[Image], min_f1: float
) -> Agreement:
    """The first runtime's agreement with torch, provided that all agree."""
    original = LaneDetector.load(weights, "torch")
    expected = {id(image): original(image) for image in images}
    detectors = (LaneDetector(weights.config, runtime) for runtime in runtimes)
    results = [agreement(lambda image: expected[id(image)], detector, images) for detector in detectors]
    for runtime, result in zip(runtimes, results, strict=True):
        if result.f1 < min_f1:
            raise TpdnetError(
                f"{weights.source}: the export disagrees with it in {runtime.description}, and was not "
                f"written: {result}; the least is F1 {100 * min_f1:.0f}"
            )
    return results[0]
