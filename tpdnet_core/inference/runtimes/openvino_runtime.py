"""Inference through OpenVINO on the CPU. Weights that hold a graph run without importing torch."""

import os
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.preprocess import to_input
from tpdnet_core.inference.runtimes.cache import cached
from tpdnet_core.lane import FloatArray, Image
from tpdnet_core.model.weights import Weights

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import openvino as ov

__all__ = ["OpenVinoRuntime", "compiled", "convert", "graph_of", "is_int8", "load", "ov"]


def load(weights: Weights, threads: int | None, *, int8: bool) -> "OpenVinoRuntime":
    """Without `int8`, an int8 graph runs in float32. A stored graph is compiled once, and then cached."""

    core, precision = ov.Core(), "int8" if int8 else "float32"
    graph = cache(lambda: graph_of(weights) if int8 else _in_float(graph_of(weights)))

    def part(name: str, cut: Callable[[ov.Model], ov.Model]) -> ov.CompiledModel:
        if not weights.graph:
            return compiled(cut(graph()), threads)
        processor = [
            core.get_property("CPU", key) for key in ("FULL_DEVICE_NAME", "OPTIMIZATION_CAPABILITIES")
        ]
        key = [
            str([ov.get_version(), processor, _settings(None), precision, name]).encode(),
            *weights.graph.values(),
        ]
        content = cached(key, lambda: compiled(cut(graph()), threads).export_model().getvalue())
        return core.import_model(content, "CPU", _settings(threads))

    whole = part("whole", lambda graph: graph)
    if weights.config.finds_road:
        return GlancingOpenVinoRuntime(whole, part("finder", _up_to_framing), precision)
    return OpenVinoRuntime(whole, precision)


def is_int8(weights: Weights) -> bool:
    """Whether the weights hold a calibrated graph."""
    return "xml" in weights.graph and b'"FakeQuantize"' in weights.graph["xml"].tobytes()


def convert(weights: Weights) -> ov.Model:
    """The torch network, for one image."""
    import torch

    from tpdnet_core.inference.runtimes.network import Network, example_input

    example = example_input(weights)
    program = torch.export.export(Network(weights), (example,))
    return ov.convert_model(program, input=[(list(example.shape), ov.Type.u8)])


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


def compiled(graph: ov.Model, threads: int | None = None) -> ov.CompiledModel:
    """For this processor."""
    return ov.Core().compile_model(graph, "CPU", _settings(threads))


def _settings(threads: int | None) -> dict[str, object]:
    """Float operations run in float32 on every processor: one step of bfloat16 is 3 px."""
    return {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": threads or 0,
        "ENABLE_CPU_PINNING": False,
    }


def _in_float(graph: ov.Model) -> ov.Model:
    """Without the operations that round features to int8. The kernels keep their rounded values."""
    for operation in graph.get_ops():
        if operation.get_type_name() == "FakeQuantize":
            operation.output(0).replace(operation.input_value(0))
    return graph


def _up_to_framing(graph: ov.Model) -> ov.Model:
    """The part that finds the road. Of the blocks that the output joins, only its own has three columns."""
    graph = graph.clone()
    (joined,) = graph.get_results()[0].input_values()
    (framing,) = (block for block in joined.get_node().input_values() if block.shape[-1] == 3)
    return ov.Model([framing], graph.get_parameters())


class OpenVinoRuntime:
    """Runs a compiled graph, one image at a time."""

    def __init__(self, model: ov.CompiledModel, precision: str) -> None:
        self._request = model.create_infer_request()
        _, height, width, _ = model.input().shape
        self._size = width, height
        self.description = f"OpenVINO on the CPU, {precision}"

    def resize(self, crop: Image) -> Image:
        return to_input(crop, self._size)

    def __call__(self, inputs: Sequence[Image]) -> FloatArray:
        return np.concatenate([self._request.infer(image[None], share_inputs=True)[0] for image in inputs])


class GlancingOpenVinoRuntime(OpenVinoRuntime):
    """Also finds the road alone, in about half of the time."""

    def __init__(self, model: ov.CompiledModel, finder: ov.CompiledModel, precision: str) -> None:
        super().__init__(model, precision)
        self._finder = finder.create_infer_request()

    def framings(self, inputs: Sequence[Image]) -> FloatArray:
        return np.stack([self._finder.infer(image[None], share_inputs=True)[0][0, 0] for image in inputs])
