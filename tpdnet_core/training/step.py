"""One step's gradients."""

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object, send_to_device
from torch import Tensor, nn

from tpdnet_core.config import Config
from tpdnet_core.data.dataset import Batch
from tpdnet_core.errors import TpdnetError
from tpdnet_core.losses.criterion import Criterion


class NonFiniteLoss(TpdnetError):
    """Training diverged, or a sample broke it."""


class Backward:
    """Runs the model and the losses on a batch, and leaves clipped gradients, averaged over processes."""

    def __init__(self, model: nn.Module, config: Config, accelerator: Accelerator) -> None:
        self._accelerator = accelerator
        self._model = accelerator.prepare(model)
        self._criterion = Criterion(config.loss, config.model.aspect)
        self._clip_norm = config.train.clip_norm
        precision = config.train.precision
        self.bfloat16 = precision == "bfloat16" or (precision == "auto" and _has_bfloat16(accelerator.device))

    def __call__(self, batch: Batch) -> dict[str, float]:
        """Each loss term's mean over this process's images."""
        device = self._accelerator.device
        images, truth = send_to_device((batch.images, batch.truth), device, non_blocking=True)
        with torch.autocast(device.type, torch.bfloat16, enabled=self.bfloat16):
            output = self._model(images)
        terms = self._criterion(output, truth)
        means = torch.stack(list(terms.values())).mean(dim=1)
        self._accelerator.backward(means.sum())
        norm = nn.utils.clip_grad_norm_(self._model.parameters(), self._clip_norm)
        if not self._accelerator.reduce(norm + means.detach().sum()).isfinite():
            causes = gather_object(_causes(terms, batch.names))
            raise NonFiniteLoss(
                causes[0] if causes else f"the gradient is not finite on {', '.join(batch.names)}"
            )
        return dict(zip(terms, means.tolist(), strict=True))


def _causes(terms: dict[str, Tensor], names: list[str]) -> list[str]:
    return [
        f"the {term} loss is not finite on {name}"
        for term, values in terms.items()
        for name, finite in zip(names, values.isfinite().tolist(), strict=True)
        if not finite
    ]


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
