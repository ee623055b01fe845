"""TDH, the Topology-Decoupled Head (Eq. 27-33)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tpdnet_core.geometry import ROWS
from tpdnet_core.model.details import DetailHead, Details
from tpdnet_core.model.priors import Lines

_GAIN = 0.2
"""Corrections are small. Without this scale, each optimiser step moves every lane by many pixels."""


class Candidates(NamedTuple):
    """One stage's predictions, all float32."""

    logits: Tensor
    """(B, M, 2): background, lane."""
    type_logits: Tensor
    """(B, M, 2): solid, dashed."""
    lines: Lines
    xs: Tensor
    """(B, M, N): the lines plus their offsets, in pixels / (width - 1), from the bottom row up."""
    geometry_features: Tensor
    """(B, M, d)."""
    class_features: Tensor
    """(B, M, d)."""
    details: Details | None = None

    @property
    def margin(self) -> Tensor:
        """(B, M): its sigmoid is the confidence of Eq. 33."""
        return self.logits[..., 1] - self.logits[..., 0]


def _branch(channels: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(channels, channels), nn.ReLU(), nn.Linear(channels, channels), nn.ReLU())


def _cubic_basis(knots: int) -> Tensor:
    """(knots, N): uniform cubic B-splines on the rows."""
    distance = (torch.linspace(1, knots - 2, ROWS) - torch.arange(knots)[:, None]).abs()
    return ((2 - distance).relu() ** 3 - 4 * (1 - distance).relu() ** 3) / 6


class DecoupledHead(nn.Module):
    """Separate branches for where a candidate lies and for what it is."""

    heights: Tensor
    basis: Tensor | None

    def __init__(
        self, channels: int, aspect: float, offset_knots: int | None, detailed_samples: int = 0
    ) -> None:
        """With `detailed_samples` along each candidate, it also gives `Details`."""
        super().__init__()
        self.aspect = aspect
        self.geometry_branch, self.class_branch = _branch(channels), _branch(channels)
        self.to_geometry = nn.Linear(channels, 4 + (offset_knots or ROWS))
        self.to_class = nn.Linear(channels, 2)
        self.to_type = nn.Linear(channels, 2)
        for layer in (self.to_geometry, self.to_class, self.to_type):
            for parameter in layer.parameters():
                nn.init.normal_(parameter, std=1e-3)
        self.details = DetailHead(channels, detailed_samples) if detailed_samples else None
        if detailed_samples:
            self.from_bend = nn.Linear(ROWS, channels, bias=False)
            nn.init.zeros_(self.from_bend.weight)
        self.register_buffer("heights", torch.linspace(0, 1, ROWS), persistent=False)
        basis = _cubic_basis(offset_knots) if offset_knots else None
        self.register_buffer("basis", basis, persistent=False)

    def forward(self, features: Tensor, incoming: Lines, along: Tensor, bend: Tensor | None) -> Candidates:
        """Refine the incoming lines from their (B, M, d) features.

        `along` is (B, M, S, d): the features of samples that were taken `bend`, (B, M, N), off those lines.
        """
        if bend is not None:
            features = features + self.from_bend(bend)
        geometry, classes = self.geometry_branch(features), self.class_branch(features)
        regression = _GAIN * self.to_geometry(geometry)
        up, right, turn, length = regression[..., :4].unbind(dim=-1)
        offsets = regression[..., 4:] if self.basis is None else regression[..., 4:] @ self.basis
        lines = Lines(incoming.start_y + up, incoming.start_x + right, incoming.theta + turn, length / _GAIN)
        xs, details = lines.xs(self.heights, self.aspect) + offsets, None
        if self.details is not None:
            shift, details = self.details(geometry, classes, along.float())
            xs = xs + (shift if bend is None else shift + bend)
        return Candidates(
            self.to_class(classes), self.to_type(classes), lines, xs, geometry, classes, details
        )
