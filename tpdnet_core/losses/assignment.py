"""Dynamic-k label assignment (Eq. 48-53), for a whole batch at once."""

from typing import NamedTuple

import torch
from torch import Tensor

from tpdnet_core.losses.focal import ALPHA, focal
from tpdnet_core.losses.line_iou import line_iou
from tpdnet_core.losses.truth import Truth
from tpdnet_core.model.head import Candidates

TOP_Q = 4
_GEOMETRY_WEIGHT = 3.0
_EPSILON = 0.01
_COST_WIDENING = 3.0
"""An IoU that ranks candidates must tell apart those that do not overlap yet."""


class Matches(NamedTuple):
    """TOP_Q slots for each true lane. Both fields are (B, G, TOP_Q)."""

    candidate: Tensor
    used: Tensor


@torch.no_grad()
def gaps(candidates: Candidates, truth: Truth) -> Tensor:
    """(B, G, M, N): how far each candidate is from each true lane, on that lane's labelled rows."""
    return (
        (candidates.xs[:, None].clamp(-1, 2) - truth.xs[:, :, None]).abs_().mul_(truth.labelled[:, :, None])
    )


@torch.no_grad()
def assign(candidates: Candidates, truth: Truth, width: Tensor, aspect: float, by_iou: bool) -> Matches:
    """Give each true lane its k cheapest candidates. `width` is (B, G, N), 0 off the labelled rows.

    `by_iou` puts a wide IoU in the place of Eq. 51.
    """
    gap = gaps(candidates, truth)
    width = width[:, :, None]
    similarity = (
        line_iou(gap, _COST_WIDENING * width) if by_iou else _similarity(candidates, truth, gap, aspect)
    )
    margin = candidates.margin[:, None]
    cost = ALPHA * focal(margin) - (1 - ALPHA) * focal(-margin) - _GEOMETRY_WEIGHT * similarity

    k = line_iou(gap, width).clamp(min=0).topk(TOP_Q, dim=-1).values.sum(dim=-1).floor().clamp(min=1)
    slot_cost, candidate = cost.topk(TOP_Q, dim=-1, largest=False)
    used = (torch.arange(TOP_Q, device=k.device) < k[..., None]) & truth.present[..., None]

    claims = torch.full_like(cost, torch.inf).scatter(2, candidate, slot_cost.masked_fill(~used, torch.inf))
    cheapest_lane = claims.argmin(dim=1).gather(1, candidate.flatten(1)).view_as(candidate)
    return Matches(candidate, used & (cheapest_lane == torch.arange(cost.shape[1], device=k.device)[:, None]))


def _similarity(candidates: Candidates, truth: Truth, gap: Tensor, aspect: float) -> Tensor:
    """S_geo of Eq. 51, as (B, G, M)."""
    ours, true = candidates.lines, truth.lines
    distances = (
        gap.sum(dim=-1) / truth.labelled.sum(dim=-1, keepdim=True).clamp(min=1),
        torch.hypot(
            ours.start_x[:, None] - true.start_x[..., None],
            aspect * (ours.start_y[:, None] - true.start_y[..., None]),
        ),
        (ours.theta[:, None] - true.theta[..., None]).abs(),
    )
    product = torch.ones_like(distances[0])
    for distance in distances:
        distance = distance * truth.present[..., None]
        product *= 1 - distance / distance.amax(dim=(1, 2), keepdim=True).clamp(min=1e-9) + _EPSILON
    return product.square()
