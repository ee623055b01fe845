"""ONNX with standard operators and static shapes."""

import io
import json
import warnings

import onnx
import torch

from tpdnet_core.config_files import plain
from tpdnet_core.inference.runtimes.network import Network, example_input
from tpdnet_core.model.weights import Weights

OPSET = 17
"""The first with LayerNormalization. TensorRT has read it since 8.6."""


def to_onnx(weights: Weights) -> bytes:
    """A model from `image` to `proposals`, with the config as JSON in its metadata, under `tpdnet`."""
    traced = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the tracer's remarks on shapes, which are static here
        torch.onnx.export(
            Network(weights),
            (example_input(weights),),
            traced,  # type: ignore[arg-type]
            input_names=["image"],
            output_names=["proposals"],
            opset_version=OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(traced.getvalue())
    onnx.helper.set_model_props(model, {"tpdnet": json.dumps(plain(weights.config))})
    onnx.checker.check_model(model)
    return model.SerializeToString()
