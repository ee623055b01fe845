"""Lanes in the model's representation, and back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tpdnet_core.config import DecodeConfig, ModelConfig
from tpdnet_core.geometry import ROWS, left_to_right, row_ys, x_extended, xs_at
from tpdnet_core.inference.decode import decode
from tpdnet_core.inference.preprocess import View
from tpdnet_core.inference.proposals import Proposals
from tpdnet_core.lane import FloatArray, Image, Lane, LaneColour, LaneType
from tpdnet_core.losses.truth import UNKNOWN

_HEIGHTS = np.linspace(0, 1, ROWS)


@dataclass(frozen=True, eq=False)
class Target:
    """One labelled lane in unit coordinates. The fields mean what those of `Lines` and `Truth` mean."""

    start_y: float
    start_x: float
    theta: float
    length: float
    xs: FloatArray
    labelled: np.ndarray
    slant: FloatArray
    type: LaneType
    yellow: float
    double: float
    seen: FloatArray


def encode(lanes: Sequence[Lane], view: View, aspect: float, hidden: Image | None = None) -> list[Target]:
    """Targets, left to right. A lane that covers fewer than two rows of the view gives none.

    `hidden` is one channel of any size over the view, from 0 to 255 where the road is not in sight.
    """
    targets = (_encode(lane, view, aspect, hidden) for lane in left_to_right(lanes))
    return [target for target in targets if target is not None]


def _encode(lane: Lane, view: View, aspect: float, hidden: Image | None) -> Target | None:
    heights = view.to_unit(lane.points)[:, 1]
    if np.ptp(heights) < _HEIGHTS[1]:
        return None
    ys = view.top_px + row_ys(view.size[1])
    xs_px = xs_at(lane.points, ys)
    nearest = lane.points[heights.argmin()]
    extension = nearest[0] + x_extended(lane.points, ys) - x_extended(lane.points, nearest[1])
    xs = view.to_unit(np.column_stack([np.where(ys > nearest[1], extension, xs_px), ys]))[:, 0]
    labelled = (xs >= 0) & (xs <= 1)
    rows = np.flatnonzero(labelled)
    if len(rows) < 2:
        return None
    x, height = xs[rows], _HEIGHTS[rows]
    end = min(heights.max(), height[-1] + 0.99 / (ROWS - 1), 1.0)
    slant = np.ones(ROWS)
    slant[rows] = np.hypot(1, np.gradient(x, height) / aspect)
    theta = np.arctan2(aspect * (height[1:] - height[0]), x[1:] - x[0]).mean() / np.pi
    seen = np.full(ROWS, float(UNKNOWN))
    if hidden is not None:
        columns, hidden_rows = (
            View(*hidden.shape[::-1]).to_pixels(np.column_stack([x, height])).round().astype(int).T
        )
        seen[rows] = 1 - hidden[hidden_rows, columns] / 255
    return Target(
        start_y=height[0],
        start_x=x[0],
        theta=theta,
        length=end - height[0],
        xs=np.where(labelled, xs, 0),
        labelled=labelled,
        slant=slant,
        type=lane.type,
        yellow=float(lane.colour == LaneColour.YELLOW if lane.colour else UNKNOWN),
        double=float(UNKNOWN if lane.double is None else lane.double),
        seen=seen,
    )


def round_trip(lanes: Sequence[Lane], width: int, height: int) -> list[Lane]:
    """What a perfect model would return for these labels, seeing the whole frame."""
    view, aspect = View(width, height), ModelConfig().aspect
    decoded = []
    for target in encode(lanes, view, aspect):
        summary = [1.0, 0.5, target.start_y, target.start_y + target.length]
        packed = np.concatenate([summary, np.where(target.labelled, target.xs, -1)])
        (lane,) = decode(Proposals.unpack(packed[None]), view, DecodeConfig(), aspect)
        decoded.append(replace(lane, type=target.type))
    return decoded
