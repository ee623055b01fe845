"""What the head tells of a candidate beyond the paper: what it is, and how well each row of it is known."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tpdnet_core.geometry import ROWS

_SHIFT_GAIN = 0.03
_USUAL_ERROR = 0.006
"""Of the input's width."""


class Details(NamedTuple):
    """Logits of (B, M), unless said."""

    paint: Tensor
    """A painted line lies about here, however well the candidate follows it."""
    edge: Tensor
    """The same for a road's edge."""
    yellow: Tensor
    double: Tensor
    seen: Tensor
    """(B, M, N): the road is in sight on this row."""
    log_error: Tensor
    """(B, M, N): the logarithm of the expected absolute error of x."""


def resampling(inputs: int, outputs: int, reach: float = 1.0) -> Tensor:
    """(inputs, outputs): interpolates evenly spaced values. A `reach` over 1 step also smooths them."""
    distance = (torch.linspace(0, inputs - 1, outputs) - torch.arange(inputs)[:, None]).abs()
    weights = (reach - distance).relu()
    return weights / weights.sum(dim=0)


class DetailHead(nn.Module):
    """Reads the features of each sample along a candidate, which know more of that place than its vector."""

    to_rows: Tensor

    def __init__(self, channels: int, samples: int) -> None:
        super().__init__()
        self.to_traits = nn.Linear(channels, 4)
        self.to_local = nn.Linear(channels, 3)
        self.to_error = nn.Linear(2 * channels, samples)
        for parameter in self.parameters():
            nn.init.normal_(parameter, std=1e-3)
        self.register_buffer("to_rows", resampling(samples, ROWS, 2.0), persistent=False)

    def forward(self, geometry: Tensor, classes: Tensor, along: Tensor) -> tuple[Tensor, Details]:
        """A (B, M, N) correction of x, and the details, from the two branches and (B, M, S, d) samples."""
        shift, seen, error = self.to_local(along).unbind(dim=-1)
        error = error + self.to_error(torch.cat([geometry, classes], dim=-1))
        paint, edge, yellow, double = (2 * self.to_traits(classes)).unbind(dim=-1)
        log_error = error @ self.to_rows + math.log(_USUAL_ERROR)
        details = Details(paint, edge, yellow, double, 3 * seen @ self.to_rows, log_error)
        return _SHIFT_GAIN * shift @ self.to_rows, details
