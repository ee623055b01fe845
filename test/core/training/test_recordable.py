"""What a CUDA graph demands of the work that it records, checked on a CPU."""

import pytest
import torch
from accelerate import Accelerator
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map_only

from tpdnet_core.config_files import load_config
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.training.batches import TrainingBatches
from tpdnet_core.training.sources import Sources
from tpdnet_core.training.state import TrainingState
from tpdnet_core.training.step import Step

NEED_THE_HOST = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Operations(TorchDispatchMode):
    """Each operation with its shapes and plain numbers: all that a recording fixes."""

    def __init__(self):
        super().__init__()
        self.seen = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if operation.namespace == "aten":
            assert not NEED_THE_HOST & set(operation.tags), operation
            assert operation != torch.ops.aten.lift_fresh.default, "a tensor is made from host values"
            self.seen.append((operation, tree_map_only(torch.Tensor, torch.Tensor.size, (args, kwargs))))
        return operation(*args, **(kwargs or {}))


@pytest.mark.parametrize("preset", ["small", "resnet18"])
def test_steps_on_other_frames_at_other_rates_are_the_same_operations(preset, roads):
    tiny = ["model.input_width=64", "model.input_height=64", "train.batch_size=2", "train.precision=float32"]
    config, sources = load_config([preset], tiny), Sources.open([roads])
    batches = TrainingBatches(sources.train, sources.mix, config, slots=16)
    alike = [batches[number] for number in range(3)]
    step = Step(TrainingState(TPDNet(config.model), config, torch.device("cpu")), Accelerator(cpu=True))
    step(alike[0], 1e-4)
    recordings = []
    for number, batch in enumerate(alike[1:3], 2):
        schedule = torch.tensor([1e-4 * number, number])
        with Operations() as operations:
            step._learn(batch.images, batch.truth, schedule)
        recordings.append(operations.seen)
    assert len(recordings[0]) > 1000
    assert recordings[0] == recordings[1]
