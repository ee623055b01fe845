"""Straight lines in the input frame, and those that refinement starts from."""

import math
from typing import NamedTuple

import torch
from torch import Tensor

_MIN_ANGLE = 0.005


class Lines(NamedTuple):
    """Straight lines (Eq. 9). Every field is (batch, lines)."""

    start_y: Tensor
    """Height above the bottom edge, 0 to 1."""
    start_x: Tensor
    """Pixels / (width - 1)."""
    theta: Tensor
    """Angle from +x with y up, in input pixels, over pi."""
    length: Tensor
    """Height of the far end above the start, in the unit of `start_y`."""

    def xs(self, heights: Tensor, aspect: float) -> Tensor:
        """(batch, lines, heights): x at each height. `aspect` is the input's height over its width."""
        angle = math.pi * self.theta.clamp(_MIN_ANGLE, 1 - _MIN_ANGLE)
        run = aspect * angle.cos() / angle.sin()
        return self.start_x[..., None] + (heights - self.start_y[..., None]) * run[..., None]

    def detach(self) -> "Lines":
        return Lines(*(field.detach() for field in self))

    def take(self, index: Tensor) -> "Lines":
        """The lines at a (batch, n) index."""
        return Lines(*(field.gather(1, index) for field in self))


def initial_priors(count: int) -> Tensor:
    """(count, 3): start_y, start_x and theta of lines from the left, bottom and right edges."""
    heights = torch.linspace(0, 0.5, count // 16).tolist()
    left = [(y, 0.0, theta) for y in heights for theta in (0.16, 0.32)]
    columns = torch.linspace(0, 1, 3 * count // 16 + 2)[1:-1].tolist()
    bottom = [(0.0, x, theta) for x in columns for theta in (0.2, 0.4, 0.6, 0.8)]
    right = [(y, 1.0, theta) for y in heights for theta in (0.68, 0.84)]
    return torch.tensor(left + bottom + right)
