import json
from dataclasses import replace

import numpy as np
import onnx
import pytest

from tpdnet_core import LaneDetector, TpdnetError
from tpdnet_core.cli.main import main
from tpdnet_core.export import export
from tpdnet_core.export.openvino_graph import with_graph
from tpdnet_core.inference.runtimes.openvino_runtime import graph_of
from tpdnet_core.inference.runtimes.reference import Reference
from tpdnet_core.model.weights import Weights
from tpdnet_core.synthetic.drive import Drive


@pytest.fixture(scope="module")
def images():
    drive = Drive(seed=3, frames=120, width=640, height=360, lane_change=False, traffic=False)
    return [drive[i].image for i in range(0, 120, 5)]


def test_onnx_is_static_and_standard_and_carries_the_config(images, tmp_path):
    result = export.export_onnx(Weights.read(), tmp_path / "m.onnx", images)
    assert result.gap_px < 0.05
    model = onnx.load(tmp_path / "m.onnx")
    assert {node.domain for node in model.graph.node} == {""}
    assert not {node.op_type for node in model.graph.node} & {"If", "Loop", "NonZero", "BatchNormalization"}
    assert b"tpdnet_core/" not in (tmp_path / "m.onnx").read_bytes(), "it holds paths of this machine"
    shapes = [
        [d.dim_value for d in v.type.tensor_type.shape.dim] for v in (*model.graph.input, *model.graph.output)
    ]
    assert shapes == [[1, 224, 448, 3], [1, 40, 227]]
    assert json.loads(model.metadata_props[0].value)["model"]["input_width"] == 448


def test_int8_is_used_on_loading_and_its_weights_cannot_saturate(images, tmp_path):
    export.export_openvino(Weights.read(), tmp_path / "m.safetensors", images, int8=True)
    assert LaneDetector.load(tmp_path / "m.safetensors", "cpu").runtime == "OpenVINO on the CPU, int8"
    assert Reference.stored(Weights.read(tmp_path / "m.safetensors").graph)
    constants = [
        op
        for op in graph_of(Weights.read(tmp_path / "m.safetensors")).get_ops()
        if op.get_type_name() == "Constant"
    ]
    kernels = [op.data for op in constants if op.data.dtype == np.int8 and op.data.ndim == 4]
    assert len(kernels) > 20
    assert max(np.abs(kernel.astype(int)).max() for kernel in kernels) <= 64


def test_a_result_that_disagrees_is_refused(images, tmp_path, monkeypatch):
    def with_graph_of_another_model(weights, _):
        bias = weights.tensors["head.to_class.bias"] + np.float32([20, 0])
        return with_graph(replace(weights, tensors=weights.tensors | {"head.to_class.bias": bias}))

    monkeypatch.setattr(export, "with_graph", with_graph_of_another_model)
    with pytest.raises(TpdnetError, match="disagrees"):
        export.export_openvino(Weights.read(), tmp_path / "m.safetensors", images, int8=False)
    assert list(tmp_path.iterdir()) == []


def test_an_existing_file_is_kept(tmp_path, capsys):
    (tmp_path / "m.onnx").write_text("earlier")
    assert main(["export", str(tmp_path / "m.onnx")]) == 1
    assert "already exists" in capsys.readouterr().err
    assert (tmp_path / "m.onnx").read_text() == "earlier"
