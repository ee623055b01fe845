"""Each run is a process of its own, since Accelerate keeps its first device for the life of a process."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tpdnet_core.model.weights import Weights

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="torch sees no CUDA device")


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_steps_replayed_as_graphs_equal_eager_ones(arguments, tmp_path, precision):
    if precision == "bfloat16" and not torch.cuda.is_bf16_supported(including_emulation=False):
        pytest.skip("this GPU has no bfloat16")

    def run(option):
        out = tmp_path / option.strip("-")
        settings = "train.learning_rate=1e-5", "model.dropout=0.1", f"train.precision={precision}"
        line = [*arguments(out, 16, *settings, device="cuda"), "--workers", "2", option]
        printed = subprocess.check_output([sys.executable, "-m", "tpdnet_core", *line], text=True)
        assert f"1 x cuda, {precision}" in printed
        losses = [event.value for event in EventAccumulator(str(out)).Reload().Scalars("loss/total")]
        tensors, start = Weights.read(out / "last.safetensors").tensors, Weights.read().tensors
        return losses, np.concatenate(
            [(tensors[n] - start[n]).ravel() for n in start if n.endswith("weight")]
        )

    (graph_losses, graph_change), (eager_losses, eager_change) = run("--graphs"), run("--no-graphs")
    assert np.median(np.abs(np.divide(graph_losses, eager_losses) - 1)) < 0.02
    assert np.linalg.norm(graph_change - eager_change) < 0.35 * np.linalg.norm(eager_change)
