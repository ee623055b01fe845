"""Everything that a run carries from one step to the next, and its checkpoint file."""

import copy
import math
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from tpdnet_core.config import Config, TrainConfig
from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.runtimes.network import load_tensors, tensors_of
from tpdnet_core.model.tpdnet import TPDNet
from tpdnet_core.model.weights import Arrays, Weights, write_tensors
from tpdnet_core.training.muon import Muon
from tpdnet_core.training.verdict import Verdict

_OUTPUT_LAYERS = ("head.to_", "head.details.to_", "finder.to_", "segmentation")


def learning_rate(config: TrainConfig, step: int, steps: int) -> float:
    """A linear warm-up, times a cosine that ends at 0."""
    warmup = min(1.0, (step + 1) / max(1.0, config.warmup_share * steps))
    return config.learning_rate * warmup * (1 + math.cos(math.pi * step / steps)) / 2


def _optimizers(model: TPDNet, config: TrainConfig) -> list[torch.optim.Optimizer]:
    """Each parameter group has a `rate_share`, by which the learning rate is multiplied."""
    groups: dict[tuple[bool, float, float], list[Tensor]] = defaultdict(list)
    for name, parameter in model.named_parameters():
        if parameter.requires_grad:
            matrix = parameter.ndim > 1 and name != "priors"  # decay would drag the priors into a corner
            hidden = matrix and parameter.shape[1] > 1 and not name.startswith(_OUTPUT_LAYERS)
            share = config.backbone_rate_share if name.startswith("backbone") else 1.0
            groups[hidden and config.optimizer == "muon", config.weight_decay * matrix, share].append(
                parameter
            )
    adamw, muon = (
        [
            {"params": p, "weight_decay": decay, "rate_share": share}
            for (m, decay, share), p in groups.items()
            if m == kind
        ]
        for kind in (False, True)
    )
    return [torch.optim.AdamW(adamw, fused=True), *([Muon(muon)] if muon else [])]


@dataclass
class Progress:
    step: int = 0
    """Steps completed."""
    best_f1: float | None = None
    validated: int | None = None
    """The last step whose validation was completed."""
    fine_tunes: bool = False
    before: Verdict | None = None
    """On the weights that a fine-tune started from, at their own threshold."""
    best: Verdict | None = None
    trained_on: tuple[str, ...] = ()


class TrainingState:
    """The model, its moving average and its optimiser."""

    def __init__(self, model: TPDNet, config: Config, device: torch.device) -> None:
        self.config = config
        self.model = model.to(device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        for stage in model.backbone.stages()[: config.train.frozen_stages]:
            stage.requires_grad_(False).eval()
        for module in model.modules() if config.train.fixed_statistics else ():
            if isinstance(module, torch.nn.modules.batchnorm._BatchNorm):
                module.eval()
        self.averaged = copy.deepcopy(model).requires_grad_(False) if config.train.average_decay else model
        self._start = tensors_of(model) if config.train.start_share else {}
        self.progress = Progress()
        self._optimizers = _optimizers(model, config.train)
        self._moments = {
            name: optimizer.state[parameter]
            for optimizer in self._optimizers
            for name, parameter in model.named_parameters()
            if any(parameter is p for group in optimizer.param_groups for p in group["params"])
        }

    def update(self, rate: Tensor, step: Tensor) -> None:
        """Apply the gradients, and move the average. As tensors, the numbers can vary in a CUDA graph."""
        recording = rate.is_cuda and torch.cuda.is_current_stream_capturing()
        for optimizer in self._optimizers:
            for group in optimizer.param_groups:
                group.update(lr=rate * group["rate_share"], capturable=recording)
            optimizer.step()
        self.model.zero_grad()
        if self.averaged is not self.model:
            decay = (step / (step + 9)).clamp(max=self.config.train.average_decay)
            averaged, current = (
                [tensor for tensor in model.state_dict().values() if tensor.is_floating_point()]
                for model in (self.averaged, self.model)
            )
            # Private, as no public call updates many tensors in one kernel by a weight that is a tensor.
            torch._foreach_add_(
                averaged, torch._foreach_mul(torch._foreach_sub(current, averaged), 1 - decay)
            )

    def weights(self) -> Weights:
        """What is validated and delivered: the average, where there is one, with its share of the start."""
        tensors = tensors_of(self.averaged)
        for name, start in self._start.items():
            if start.dtype.kind == "f":
                tensors[name] += self.config.train.start_share * (start - tensors[name])
        return Weights(self.config, tensors, trained_on=self.progress.trained_on)

    def write(self, path: Path, header: dict[str, object]) -> None:
        tensors = {f"model/{name}": tensor for name, tensor in tensors_of(self.model).items()}
        if self.averaged is not self.model:
            tensors |= {f"averaged/{name}": tensor for name, tensor in tensors_of(self.averaged).items()}
        tensors |= {f"start/{name}": tensor for name, tensor in self._start.items()}
        for name, moments in self._moments.items():
            for moment, value in moments.items():
                tensors[f"optimizer/{name}/{moment}"] = value.cpu().numpy()
        write_tensors(path, "checkpoint", tensors, header)

    def restore(self, tensors: Arrays, progress: Progress, source: Path) -> None:
        """Take up the tensors of a checkpoint."""

        def under(prefix: str) -> Arrays:
            return {name.removeprefix(prefix): t for name, t in tensors.items() if name.startswith(prefix)}

        if self._start:
            load_tensors(self.model, under("start/"), source)
            self._start = tensors_of(self.model)
        load_tensors(self.model, under("model/"), source)
        if self.averaged is not self.model:
            load_tensors(self.averaged, under("averaged/"), source)
        for name, parameter in self.model.named_parameters():
            for moment, value in under(f"optimizer/{name}/").items():
                if value.shape not in ((), parameter.shape) or name not in self._moments:
                    raise TpdnetError(f"{source}: the optimiser's {moment} does not fit {name}")
                # The fused optimiser needs each moment laid out in memory as its parameter is.
                like = torch.empty_like(parameter) if value.ndim else torch.empty((), device=parameter.device)
                self._moments[name][moment] = like.copy_(torch.tensor(value))
        self.progress = progress
