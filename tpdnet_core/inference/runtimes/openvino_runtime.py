"""Inference through OpenVINO on the CPU. Weights that hold a graph run without importing torch."""

import os
from collections.abc import Sequence

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.preprocess import to_input
from tpdnet_core.lane import FloatArray, Image
from tpdnet_core.model.weights import Weights

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import openvino as ov

__all__ = ["OpenVinoRuntime", "convert", "graph_of", "ov"]


def convert(weights: Weights) -> ov.Model:
    """Trace the torch network for one image."""
    from tpdnet_core.inference.runtimes.network import Network, example_input, traced

    example = example_input(weights)
    network = traced(Network(weights), example)
    return ov.convert_model(network, example_input=example, input=[(list(example.shape), ov.Type.u8)])


def graph_of(weights: Weights) -> ov.Model:
    """The graph that the weights hold, or else a new one."""
    if not weights.graph:
        return convert(weights)
    try:
        return ov.Core().read_model(weights.graph["xml"].tobytes(), ov.Tensor(weights.graph["bin"]))
    except (RuntimeError, KeyError) as error:
        cause = " ".join(str(error).split())
        raise TpdnetError(
            f"{weights.source}: OpenVINO cannot read its graph; export it again: {cause}"
        ) from None


class OpenVinoRuntime:
    """Float operations run in float32 on every processor: one step of bfloat16 is 3 px."""

    def __init__(self, graph: ov.Model, threads: int | None = None) -> None:
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads or 0,
            "ENABLE_CPU_PINNING": False,
        }
        self._request = ov.Core().compile_model(graph, "CPU", settings).create_infer_request()
        _, height, width, _ = graph.input().shape
        self._size = width, height
        int8 = any(op.get_type_name() == "FakeQuantize" for op in graph.get_ops())
        self.description = f"OpenVINO on the CPU, {'int8' if int8 else 'float32'}"

    def resize(self, crop: Image) -> Image:
        return to_input(crop, self._size)

    def __call__(self, inputs: Sequence[Image]) -> FloatArray:
        return np.concatenate([self._request.infer(image[None], share_inputs=True)[0] for image in inputs])
