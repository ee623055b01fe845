import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tpdnet_core.cli.main import main
from tpdnet_core.model.weights import Weights
from tpdnet_core.training import step

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no CUDA device")


def test_steps_replayed_as_graphs_equal_eager_ones(arguments, tmp_path, monkeypatch):
    def run(name):
        line = arguments(tmp_path / name, 16, "train.learning_rate=1e-5", "model.dropout=0.1", device="cuda")
        assert main([*line, "--workers", "2"]) == 0
        losses = [
            event.value for event in EventAccumulator(str(tmp_path / name)).Reload().Scalars("loss/total")
        ]
        tensors, start = Weights.read(tmp_path / name / "last.safetensors").tensors, Weights.read().tensors
        return losses, np.concatenate(
            [(tensors[n] - start[n]).ravel() for n in start if n.endswith("weight")]
        )

    graph_losses, graph_change = run("graphs")
    monkeypatch.setattr(step, "Graphed", lambda function, device: function)
    eager_losses, eager_change = run("eager")
    assert np.median(np.abs(np.divide(graph_losses, eager_losses) - 1)) < 0.01
    assert np.linalg.norm(graph_change - eager_change) < 0.25 * np.linalg.norm(eager_change)
