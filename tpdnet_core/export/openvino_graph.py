"""Weights that hold their OpenVINO graph, in float32 or calibrated int8."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tpdnet_core.inference.preprocess import View, to_input
from tpdnet_core.inference.runtimes.openvino_runtime import convert, ov
from tpdnet_core.lane import Image
from tpdnet_core.model.reasoner import GEOMETRY_TERMS
from tpdnet_core.model.weights import Weights


def with_graph(weights: Weights, calibration: Sequence[Image] = ()) -> Weights:
    """Add the graph: int8 if there are frames to calibrate on."""
    model = convert(weights)
    if calibration:
        model = _quantize(model, weights, calibration)
    with tempfile.TemporaryDirectory() as folder:
        ov.save_model(model, Path(folder) / "graph.xml", compress_to_fp16=False)
        graph = {part: np.fromfile(Path(folder) / f"graph.{part}", np.uint8) for part in ("xml", "bin")}
    return replace(weights, graph=graph)


def _quantize(model: ov.Model, weights: Weights, images: Sequence[Image]) -> ov.Model:
    import nncf
    from nncf.quantization.advanced_parameters import AdvancedQuantizationParameters, OverflowFix

    nncf.set_log_level("ERROR")
    crops = (image[View.of(image, weights.config.crop).top_px :] for image in images)
    inputs = [to_input(crop, weights.config.model.size)[None] for crop in crops]
    in_float = [op.get_friendly_name() for op in model.get_ops() if _stays_float(op)]
    return nncf.quantize(
        model,
        nncf.Dataset(inputs),
        subset_size=len(inputs),
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.IgnoredScope(names=in_float, validate=False),
        # Without VNNI, sums of two 8-bit products saturate. Weights of 7 bits are right on every processor.
        advanced_parameters=AdvancedQuantizationParameters(overflow_fix=OverflowFix.ENABLE),
    )


def _stays_float(op: ov.Node) -> bool:
    """Only the convolutions of features, and the sums between them, become int8. Geometry does not."""
    if op.get_type_name() in ("Convolution", "GroupConvolution"):
        return bool(op.input(0).get_shape()[1] == GEOMETRY_TERMS)
    in_trunk = any(part in op.get_friendly_name() for part in ("backbone", "pyramid"))
    return not in_trunk and op.get_type_name() not in ("Constant", "Parameter", "Result")
