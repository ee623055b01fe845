import numpy as np
import torch

from tpdnet_core.config_files import load_config
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.model.weights import read_tensors
from tpdnet_core.training.state import Progress, TrainingState


def test_delivered_weights_keep_their_share_of_the_start_also_after_resuming(tmp_path):
    config = load_config(["small"], ["train.start_share=0.25", "train.average_decay=0"])
    state, resumed = (TrainingState(TPDNet(config.model), config, torch.device("cpu")) for _ in range(2))
    start = state.weights().tensors["head.to_class.bias"]
    state.model.head.to_class.bias.data += 1
    state.write(tmp_path / "checkpoint", {})
    resumed.restore(read_tensors(tmp_path / "checkpoint", "checkpoint")[0], Progress(), tmp_path)
    for each in (state, resumed):
        np.testing.assert_allclose(each.weights().tensors["head.to_class.bias"], start + 0.75, rtol=1e-6)
