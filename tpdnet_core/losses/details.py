"""The losses of what the network tells beyond the paper. Each gives one value per image."""

import torch
from torch import Tensor
from torch.nn import functional as F

from tpdnet_core.lane import LaneType
from tpdnet_core.losses.truth import UNKNOWN, Truth, take_rows
from tpdnet_core.model.details import Details

_ON_LINE, _OFF_LINE = 0.7, 1.4
"""Mean gaps in lane widths. Between the two, a candidate fades from being that line to being none."""
_LEAST_DEPTH = 0.25


def detail_losses(
    details: Details, gap: Tensor, width: Tensor, truth: Truth, known: Tensor
) -> dict[str, Tensor]:
    """Every candidate near a true line learns from it, since any of them may be the one that is kept.

    `gap` is (B, G, M, N) and `width` (B, G, N). `known` is (B, M): the labels tell whether it is a line.
    """
    distance = gap.sum(dim=-1) / width.sum(dim=-1, keepdim=True).clamp(min=1e-9)
    distance, nearest = distance.masked_fill(~truth.present[..., None], 2 * _OFF_LINE).min(dim=1)
    on_line = ((_OFF_LINE - distance) / (_OFF_LINE - _ON_LINE)).clamp(0, 1)
    is_edge = truth.types.gather(1, nearest) == LaneType.EDGE
    edge_known = torch.maximum(on_line, (known & truth.edges_labelled[:, None]).float())
    paint = _entropy(details.paint, on_line * ~is_edge) * known
    edge = _entropy(details.edge, on_line * is_edge) * edge_known

    rows = take_rows(truth.labelled, nearest) * on_line[..., None]
    error = torch.take_along_dim(gap, nearest[:, None, :, None], dim=1)[:, 0]
    return {
        "existence": (paint + edge).mean(dim=1),
        "paint": _stated(details.yellow, truth.yellow.gather(1, nearest), on_line)
        + _stated(details.double, truth.double.gather(1, nearest), on_line) / 2,
        "seen": _stated(details.seen, take_rows(truth.seen, nearest), rows),
        "error": _weighted_mean(_laplace(error, details.log_error), rows),
    }


def framing_loss(framing: Tensor, truth: Truth) -> Tensor:
    """The error of (B, 3) framings, as a share of the road's depth, in which views are measured."""
    depth = (truth.framing[:, 1] - truth.framing[:, 2]).clamp(_LEAST_DEPTH, 1)
    return ((framing - truth.framing).abs() * truth.framing_known).sum(dim=1) / depth


def _laplace(error: Tensor, log_scale: Tensor) -> Tensor:
    """The negative log-likelihood, plus a constant that keeps it positive."""
    log_scale = log_scale.clamp(-8, 0)
    return error * (-log_scale).exp() + log_scale + 8


def _entropy(logits: Tensor, target: Tensor) -> Tensor:
    return F.binary_cross_entropy_with_logits(logits, target, reduction="none")


def _stated(logits: Tensor, target: Tensor, weights: Tensor) -> Tensor:
    return _weighted_mean(_entropy(logits, target.clamp(min=0)), weights * (target != UNKNOWN))


def _weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).flatten(1).sum(dim=1) / weights.flatten(1).sum(dim=1).clamp(min=1)
