"""ONNX with standard operators and static shapes."""

import json
import logging
import warnings

import onnx
import onnxscript  # noqa: F401  # torch needs it. Imported here, its absence is reported as that of an extra.
import torch

from tpdnet_core.config_files import plain
from tpdnet_core.inference.runtimes.network import Network, example_input, fold_batch_norms
from tpdnet_core.model.weights import Weights

OPSET = 18
"""The oldest that torch's exporter writes."""


def to_onnx(weights: Weights) -> bytes:
    """A model from `image` to `proposals`, with the config as JSON in its metadata, under `tpdnet`."""
    network, example = Network(weights), example_input(weights)
    fold_batch_norms(network, example)
    logging.getLogger("torch.onnx").setLevel(
        logging.ERROR
    )  # It lists the torchvision operators that it lacks.
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", r"`isinstance\(treespec, LeafSpec\)`", FutureWarning
        )  # torch's own use
        program = torch.onnx.export(
            network,
            (example,),
            input_names=["image"],
            output_names=["proposals"],
            opset_version=OPSET,
            dynamo=True,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    for node in model.graph.node:
        del node.metadata_props[:]  # They hold stack traces, with the paths of this machine.
    onnx.helper.set_model_props(model, {"tpdnet": json.dumps(plain(weights.config))})
    onnx.checker.check_model(model)
    return model.SerializeToString()
