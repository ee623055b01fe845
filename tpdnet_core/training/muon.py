"""Muon (Jordan et al., 2024): momentum, orthogonalised for each weight matrix.

torch's own takes no convolutions, and computes in bfloat16, which most CPUs only emulate.
"""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_QUINTIC = (3.4445, -4.7750, 2.0315)
_ADAM_RMS = 0.2
"""Updates are scaled to the size of AdamW's, so that one learning rate serves both."""


def orthogonalized(matrix: Tensor) -> Tensor:
    """The same singular vectors, with singular values near 1, by five Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:
        return orthogonalized(matrix.T).T
    linear, cubic, quintic = _QUINTIC
    matrix = matrix / matrix.norm().clamp(min=1e-12)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = torch.addmm(
            matrix, torch.addmm(gram, gram, gram, beta=cubic, alpha=quintic), matrix, beta=linear
        )
    return matrix


class Muon(torch.optim.Optimizer):
    """For hidden layers' matrices and kernels only."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group, parameter in ((g, p) for g in self.param_groups for p in g["params"]):
            state = self.state[parameter]
            if not state:
                state["exp_avg"] = torch.zeros_like(parameter)
            ahead = parameter.grad.lerp(state["exp_avg"].lerp_(parameter.grad, 1 - _MOMENTUM), _MOMENTUM)
            update = orthogonalized(ahead.flatten(1))
            parameter.mul_(1 - group["lr"] * group["weight_decay"])
            parameter.sub_(
                update.reshape_as(parameter) * (group["lr"] * (_ADAM_RMS * max(update.shape) ** 0.5))
            )
