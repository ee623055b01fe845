"""One step of training, and its losses."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import gather_object, send_to_device
from torch import Tensor, nn

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.runtimes.cuda_graph import Graphed
from tpdnet_core.losses.criterion import Criterion
from tpdnet_core.losses.truth import Truth
from tpdnet_core.training.batches import Batch
from tpdnet_core.training.state import TrainingState


class NonFiniteLoss(TpdnetError):
    """Training diverged, or a sample broke it."""


@dataclass(frozen=True, eq=False)
class StepResult:
    """A step's losses. They may still be on their way, so that a GPU need not wait while they are read."""

    step: int
    """From 1."""
    rate: float
    terms: list[str]
    images: list[str]
    values: Tensor
    """(terms + 1, images), on the host. The last row is finite if all was, in every process."""
    arrival: torch.cuda.Event | None

    def means(self) -> dict[str, float]:
        """Each term's mean over this process's images."""
        if self.arrival:
            self.arrival.synchronize()
        if not self.values[-1, 0].isfinite():
            causes = [
                f"the {self.terms[term]} loss is not finite on {self.images[image]}"
                for term, image in (~self.values[:-1].isfinite()).nonzero().tolist()
            ]
            causes = gather_object(causes) or [f"the gradient is not finite on {', '.join(self.images)}"]
            raise NonFiniteLoss(f"step {self.step}: {causes[0]}")
        return dict(zip(self.terms, self.values[:-1].mean(dim=1).tolist(), strict=True))


class Step:
    """Moves the state on by one batch. With `graphed`, all of that is one CUDA graph."""

    def __init__(self, state: TrainingState, accelerator: Accelerator, graphed: bool = False) -> None:
        config, device = state.config, accelerator.device
        self._state, self._accelerator = state, accelerator
        self._model = accelerator.prepare(state.model)
        self._criterion = Criterion(config.loss, config.model.aspect)
        self._terms: list[str] = []
        precision = config.train.precision
        self.bfloat16 = precision == "bfloat16" or (precision == "auto" and _has_bfloat16(device))
        self._on_gpu = device.type == "cuda"
        self._run: Callable[..., Tensor] = Graphed(self._learn, device) if graphed else self._learn

    def __call__(self, batch: Batch, rate: float) -> StepResult:
        progress, seed = self._state.progress, self._state.config.train.seed
        seeds = np.random.SeedSequence([seed, progress.step, self._accelerator.process_index])
        torch.manual_seed(int(seeds.generate_state(1)[0]))  # so that dropout is the same in a resumed run
        progress.step += 1
        schedule = torch.tensor([rate, progress.step], pin_memory=self._on_gpu)
        values = self._run(batch.images, batch.truth, schedule).to("cpu", non_blocking=True)
        arrival = torch.cuda.current_stream().record_event() if self._on_gpu else None
        return StepResult(progress.step, rate, self._terms, batch.names, values, arrival)

    def _learn(self, images: Tensor, truth: Truth, schedule: Tensor) -> Tensor:
        device = self._accelerator.device
        images, truth, schedule = send_to_device((images, truth, schedule), device, non_blocking=True)
        with torch.autocast(device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False):
            output = self._model(images)
        terms = self._criterion(output, truth)
        self._terms, values = list(terms), torch.stack(list(terms.values()))
        total = values.mean(dim=1).sum()
        self._accelerator.backward(total)
        norm = nn.utils.clip_grad_norm_(self._model.parameters(), self._state.config.train.clip_norm)
        self._state.update(*schedule)
        health = self._accelerator.reduce(norm + total.detach())
        return torch.cat([values.detach(), health.expand(1, len(images))])


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    # Private, as no public call tells this in torch 2.6, the oldest that is supported.
    return torch.cpu._is_avx512_bf16_supported()
