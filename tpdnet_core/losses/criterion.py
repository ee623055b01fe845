"""The training objective (Eq. 54-57)."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from tpdnet_core.config import LossConfig
from tpdnet_core.geometry import ROWS
from tpdnet_core.lane import LaneType
from tpdnet_core.losses.assignment import Matches, assign, gaps
from tpdnet_core.losses.details import detail_losses, framing_loss
from tpdnet_core.losses.focal import ALPHA, focal
from tpdnet_core.losses.line_iou import line_iou
from tpdnet_core.losses.orthogonality import orthogonality_loss
from tpdnet_core.losses.topology import literal_order_loss, order_loss, smoothness_loss
from tpdnet_core.losses.truth import TO_PX, Truth, mean_per_image, take_rows
from tpdnet_core.model.head import Candidates
from tpdnet_core.model.tpdnet import Output

_BACKGROUND_WEIGHT = 0.4
_BESIDE_LABEL_PX = 40.0
"""With partial labels, no other line is taken to lie this near a labelled one."""


@dataclass(frozen=True)
class Criterion:
    """Gives each weighted term, under its name in LossConfig, with one value per image.

    No term mixes images, so the gradient does not depend on how processes share a batch.
    """

    config: LossConfig
    aspect: float
    """The input's height over its width."""

    def __call__(self, output: Output, truth: Truth) -> dict[str, Tensor]:
        width = 2 * self.config.half_width_px / TO_PX * truth.labelled
        if self.config.angle_aware_iou:
            width = width * truth.slant
        stages = [
            self._stage(candidates, truth, width, rate_by_iou=self.config.iou_confidence and stage > 0)
            for stage, candidates in enumerate(output.stages)
        ]
        terms = {name: torch.stack([stage[name] for stage in stages]).mean(dim=0) for name in stages[0]}
        last = output.stages[-1]
        terms["orthogonality"] = orthogonality_loss(last.geometry_features, last.class_features)
        terms["segmentation"] = _segmentation_loss(output.segmentation, truth)
        if output.framing is not None:
            terms["framing"] = framing_loss(output.framing, truth)
        if last.details is not None:
            terms |= detail_losses(last.details, gaps(last, truth), width, truth, _known(last, truth))
        return {name: getattr(self.config, name) * term for name, term in terms.items()}

    def _stage(
        self, candidates: Candidates, truth: Truth, width: Tensor, rate_by_iou: bool
    ) -> dict[str, Tensor]:
        matches = assign(candidates, truth, width, self.aspect, by_iou=self.config.angle_aware_iou)
        xs = _matched(candidates.xs, matches)
        gap = (xs - truth.xs[:, :, None]).abs() * truth.labelled[:, :, None]
        return {
            "classification": _rating_loss(candidates, truth, width)
            if rate_by_iou
            else _focal_loss(candidates, truth, matches),
            "xytl": _xytl_loss(candidates, truth, matches),
            "line_iou": mean_per_image(1 - line_iou(gap, width[:, :, None]), matches.used),
            "topology": self._topology_loss(xs * TO_PX, truth, matches.used),
            "line_type": _type_loss(candidates, truth, matches),
        }

    def _topology_loss(self, xs_px: Tensor, truth: Truth, used: Tensor) -> Tensor:
        """Eq. 44."""
        margin_px = self.config.order_margin_px
        if self.config.order_pairs == "literal":
            order = literal_order_loss(xs_px, used, margin_px)
        else:
            order = order_loss(xs_px, used, truth.xs * TO_PX, truth.labelled, margin_px)
        return smoothness_loss(xs_px, used) + self.config.order_weight * order


def _matched(values: Tensor, matches: Matches) -> Tensor:
    """(B, G, Q, K) from (B, M, K)."""
    return take_rows(values, matches.candidate.flatten(1)).unflatten(1, matches.candidate.shape[1:])


def _rating_loss(candidates: Candidates, truth: Truth, width: Tensor) -> Tensor:
    """By now many candidates lie on one lane. Calling only k of them right caps confidence near a half."""
    iou = line_iou(gaps(candidates, truth), width[:, :, None]).amax(dim=1).clamp(min=0)
    loss = F.binary_cross_entropy_with_logits(candidates.margin, iou, reduction="none")
    weight = _known(candidates, truth).float()
    if (
        candidates.details is not None
    ):  # Where edges have no labels, what looks like one is not held against it.
        unlabelled = ~truth.edges_labelled[:, None] & (iou == 0)
        weight = weight * (1 - candidates.details.edge.detach().sigmoid() * unlabelled)
    return (loss * weight).mean(dim=1)


def _focal_loss(candidates: Candidates, truth: Truth, matches: Matches) -> Tensor:
    margin = candidates.margin
    claims = torch.zeros_like(margin).scatter_add(
        1, matches.candidate.flatten(1), matches.used.flatten(1).float()
    )
    positive = claims > 0
    known = positive | _known(candidates, truth)
    loss = ALPHA * focal(torch.where(positive, margin, -margin)) * known
    return loss.sum(dim=1) / truth.present.sum(dim=1).clamp(min=1)


def _known(candidates: Candidates, truth: Truth) -> Tensor:
    """(B, M) bool: candidates of which the labels tell whether they are a lane.

    Partial labels tell it only of those that mostly run between or beside the labelled lines.
    """
    reach = _BESIDE_LABEL_PX / TO_PX
    left = truth.xs.masked_fill(~truth.labelled, torch.inf).amin(dim=1, keepdim=True) - reach
    right = truth.xs.masked_fill(~truth.labelled, -torch.inf).amax(dim=1, keepdim=True) + reach
    among = ((candidates.xs > left) & (candidates.xs < right)).sum(dim=-1)
    return ~truth.partial[:, None] | (2 * among > truth.labelled.any(dim=1).sum(dim=-1, keepdim=True))


def _xytl_loss(candidates: Candidates, truth: Truth, matches: Matches) -> Tensor:
    """Smooth L1 in rows, pixels, degrees and rows."""
    error = (
        _matched(torch.stack(candidates.lines, dim=-1), matches)
        - torch.stack(truth.lines, dim=-1)[:, :, None]
    )
    start_y, start_x, theta, length = error.unbind(dim=-1)
    end = length + start_y.detach()  # the length makes up for the start's error, so that the end is right
    end = torch.where(truth.partial[:, None, None], end.clamp(max=0), end)  # such labels often stop short
    scaled = torch.stack([start_y * (ROWS - 1), start_x * TO_PX, theta * 180, end * (ROWS - 1)], dim=-1)
    loss = F.smooth_l1_loss(scaled, torch.zeros_like(scaled), reduction="none")
    return mean_per_image(loss.mean(dim=-1), matches.used)


def _type_loss(candidates: Candidates, truth: Truth, matches: Matches) -> Tensor:
    solid, dashed = _matched(candidates.type_logits, matches).log_softmax(dim=-1).unbind(dim=-1)
    types = truth.types[..., None]
    loss = -torch.where(types == LaneType.DASHED, dashed, solid)
    return mean_per_image(loss, matches.used & ((types == LaneType.SOLID) | (types == LaneType.DASHED)))


def _segmentation_loss(logits: Tensor, truth: Truth) -> Tensor:
    weights = (
        torch.stack([_BACKGROUND_WEIGHT * (1 - truth.mask), truth.mask], dim=1) * truth.mask_known[:, None]
    )
    return -(weights * logits.log_softmax(dim=1)).sum(dim=(1, 2, 3)) / weights.sum(dim=(1, 2, 3)).clamp(min=1)
