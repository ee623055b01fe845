"""Inference through OpenVINO on the CPU. Weights that hold a graph run without importing torch."""

import os
import warnings

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.weights import Weights

os.environ["OPENVINO_TELEMETRY_OPTOUT"] = "1"

import openvino as ov


def convert(weights: Weights) -> ov.Model:
    """Trace the torch network for one image."""
    import torch

    from tpdnet_core.inference.network import Network

    shape = (1, weights.config.model.input_height, weights.config.model.input_width, 3)
    example = torch.zeros(shape, dtype=torch.uint8)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer's remarks on shapes, which are static here
        traced = torch.jit.trace(Network(weights), example, check_trace=False)
        return ov.convert_model(traced, example_input=example, input=[(shape, ov.Type.u8)])


class OpenVinoRuntime:
    """Float operations run in float32 on every processor: one step of bfloat16 is 3 px."""

    def __init__(self, weights: Weights, threads: int | None = None) -> None:
        core = ov.Core()
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_PRECISION_HINT": "f32",
            "INFERENCE_NUM_THREADS": threads or 0,
            "ENABLE_CPU_PINNING": False,
        }
        try:
            if weights.graph:
                model = core.read_model(weights.graph["xml"].tobytes(), ov.Tensor(weights.graph["bin"]))
            else:
                model = convert(weights)
            self._request = core.compile_model(model, "CPU", settings).create_infer_request()
        except RuntimeError as error:
            raise TpdnetError(f"{weights.source}: OpenVINO cannot load it: {error}") from None
        self.description = "OpenVINO on the CPU, float32"

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return np.concatenate([self._request.infer(image[None], share_inputs=True)[0] for image in images])
