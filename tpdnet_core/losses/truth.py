"""Labelled lanes as the losses take them."""

from typing import NamedTuple

import torch
from torch import Tensor

from tpdnet_core.geometry import REFERENCE_WIDTH_PX
from tpdnet_core.model.priors import Lines

TO_PX = REFERENCE_WIDTH_PX - 1
"""From the model's x, 0 to 1, to the pixels in which the paper states its constants."""
UNKNOWN = -1
"""In a field that is otherwise 0 or 1: the labels do not tell."""


class Truth(NamedTuple):
    """A batch's lanes, left to right, padded to G for each image."""

    lines: Lines
    """Fields of (B, G)."""
    xs: Tensor
    """(B, G, N), in pixels / (width - 1)."""
    labelled: Tensor
    """(B, G, N) bool: the rows on which a lane is in the image. Padding has none."""
    slant: Tensor
    """(B, G, N): length along the lane per unit of height, 1 where it is vertical."""
    types: Tensor
    """(B, G) values of LaneType."""
    partial: Tensor
    """(B,) bool: lines other than the ego lane's may be unlabelled."""
    mask: Tensor
    """(B, H / 8, W / 8): the share of each cell that a lane covers."""
    mask_known: Tensor
    """(B, H / 8, W / 8) bool: the cells whose class the labels tell."""
    yellow: Tensor
    """(B, G): 1, 0 or UNKNOWN."""
    double: Tensor
    """(B, G): 1, 0 or UNKNOWN."""
    seen: Tensor
    """(B, G, N): 1 where the road is in sight, 0 where it is hidden, or UNKNOWN."""
    edges_labelled: Tensor
    """(B,) bool."""
    framing: Tensor
    """(B, 3), as `RoadFinder` gives it."""
    framing_known: Tensor
    """(B, 3) bool."""

    @property
    def present(self) -> Tensor:
        """(B, G) bool: not padding."""
        return self.labelled.any(dim=-1)


def take_rows(values: Tensor, index: Tensor) -> Tensor:
    """(B, n, K): the entries of (B, M, K) values at a (B, n) index."""
    return torch.take_along_dim(values, index[..., None], dim=1)


def mean_per_image(values: Tensor, mask: Tensor) -> Tensor:
    """(B,): the mean of each image's masked values, or 0 where it has none."""
    return torch.where(mask, values, 0).flatten(1).sum(dim=1) / mask.flatten(1).sum(dim=1).clamp(min=1)
