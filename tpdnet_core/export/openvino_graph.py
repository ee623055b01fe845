"""Weights that hold their OpenVINO graph, in float32 or calibrated int8."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.preprocess import View, to_input
from tpdnet_core.inference.runtimes.openvino_runtime import (
    OpenVinoRuntime,
    compiled,
    convert,
    is_int8,
    load,
    ov,
)
from tpdnet_core.inference.runtimes.reference import Reference
from tpdnet_core.inference.runtimes.runtime import Runtime
from tpdnet_core.inference.runtimes.torch_runtime import TorchRuntime
from tpdnet_core.lane import Image
from tpdnet_core.model.reasoner import GEOMETRY_TERMS
from tpdnet_core.model.weights import Weights


def with_graph(weights: Weights, calibration: Sequence[Image] = ()) -> Weights:
    """Add the graph and its reference result. It is int8 if there are frames to calibrate on."""
    model = convert(weights)
    if calibration:
        model = _quantize(model, weights, calibration)
    with tempfile.TemporaryDirectory() as folder:
        ov.save_model(model, Path(folder) / "graph.xml", compress_to_fp16=False)
        graph = {part: np.fromfile(Path(folder) / f"graph.{part}", np.uint8) for part in ("xml", "bin")}
    reference = Reference.of([TorchRuntime(weights), *graph_runtimes(replace(weights, graph=graph))])
    return replace(weights, graph=graph | reference.as_arrays())


def graph_runtimes(weights: Weights) -> list[Runtime]:
    """Each way in which the stored graph may come to run, fastest first, and unchecked."""
    precisions = (True, False) if is_int8(weights) else (False,)
    return [load(weights, None, int8=int8) for int8 in precisions]


def _quantize(model: ov.Model, weights: Weights, images: Sequence[Image]) -> ov.Model:
    import nncf
    from nncf.quantization.advanced_parameters import AdvancedQuantizationParameters, OverflowFix

    nncf.set_log_level("ERROR")
    crops = [View.of(image, weights.config.crop).crop(image) for image in images]
    if weights.config.finds_road:  # Two in three become what a second look would get.
        detector = LaneDetector(weights.config, OpenVinoRuntime(compiled(model), "float32"))
        windows = (sighting.view.crop(image) for image in images for sighting in detector.search([image]))
        crops = [window if i % 3 else crops[i] for i, window in enumerate(windows)]
    inputs = [to_input(crop, weights.config.model.size)[None] for crop in crops]
    trunk = _trunk(model)
    in_float = [op.get_friendly_name() for op in model.get_ops() if _stays_float(op, trunk)]
    return nncf.quantize(
        model,
        nncf.Dataset(inputs),
        subset_size=len(inputs),
        preset=nncf.QuantizationPreset.MIXED,
        ignored_scope=nncf.IgnoredScope(names=in_float, validate=False),
        # Without VNNI, sums of two 8-bit products saturate. Weights of 7 bits are right on every processor.
        advanced_parameters=AdvancedQuantizationParameters(overflow_fix=OverflowFix.ENABLE),
    )


def _trunk(model: ov.Model) -> set[str]:
    """The names of the backbone's and the pyramid's operations: all that lead to the sampled feature maps."""
    names: set[str] = set()
    waiting = [op.input_value(0).get_node() for op in model.get_ops() if op.get_type_name() == "GridSample"]
    while waiting:
        op = waiting.pop()
        if op.get_friendly_name() not in names:
            names.add(op.get_friendly_name())
            waiting += [value.get_node() for value in op.input_values()]
    return names


def _stays_float(op: ov.Node, trunk: set[str]) -> bool:
    """Only the convolutions of features, and the sums between them, become int8. Geometry does not."""
    if op.get_type_name() in ("Convolution", "GroupConvolution"):
        return bool(op.input(0).get_shape()[1] == GEOMETRY_TERMS)
    return op.get_friendly_name() not in trunk and op.get_type_name() not in (
        "Constant",
        "Parameter",
        "Result",
    )
