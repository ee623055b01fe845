"""What a driver cares about: are the two lines of the ego lane right, wrong or withheld?"""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from tpdnet_core.geometry import left_to_right, xs_at
from tpdnet_core.lane import FloatArray, Lane
from tpdnet_core.tracking.positions import with_positions

LANE_M = 3.5
"""Errors are shares of the labelled lane's width on their row, stated for a lane this wide."""
RIGHT_M = 0.3
WRONG_M = 1.0
_ROWS = 32
_NARROWEST = 0.2
"""Of the lane's width at its near end. Further off, a pixel of the label's own error counts for too much."""


@dataclass(frozen=True)
class EgoCounts:
    """Addable. A frame that is none of the three has both lines, and one is 0.3 to 1 m off."""

    frames: int = 0
    """Those whose labels have both ego lines."""
    right: int = 0
    wrong: int = 0
    """A line is a metre off, whatever the other is."""
    withheld: int = 0
    """A line is missing, and none is wrong."""

    def __add__(self, other: "EgoCounts") -> "EgoCounts":
        return EgoCounts(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    def shares(self) -> dict[str, float]:
        """NaN without a frame."""
        counts = {"ego_right": self.right, "ego_wrong": self.wrong, "ego_withheld": self.withheld}
        return {name: count / self.frames if self.frames else math.nan for name, count in counts.items()}


def ego_counts(true: Sequence[Lane], predicted: Sequence[Lane]) -> EgoCounts:
    """Of one frame. Lanes without positions get them as the pipeline gives them."""
    labels, lines = _ego_lines(true), _ego_lines(predicted)
    if len(labels) < 2 or not len(ys := _judged_rows(labels[-1], labels[1])):
        return EgoCounts()
    # Labels may run over a bonnet. Only the lines can say so, and they are believed for half of the rows.
    seen_ys = [lane.points[lane.seen, 1].max() for lane in lines.values() if lane.seen.any()]
    ys = ys[ys <= max(max(seen_ys, default=np.inf), np.median(ys))]
    left, right = (xs_at(labels[side].points, ys) for side in (-1, 1))
    errors_m = []
    for side, lane in lines.items():
        off_m = LANE_M * np.abs(xs_at(lane.points, ys) - (left if side < 0 else right)) / (right - left)
        known = np.isfinite(off_m)
        error_m = off_m[known].mean() if known.any() else 0.0
        if known.mean() >= 0.5 or error_m >= WRONG_M:  # A stub is no answer, but it can be a wrong one.
            errors_m.append(error_m)
    wrong = any(error_m >= WRONG_M for error_m in errors_m)
    both = len(errors_m) == 2
    return EgoCounts(1, int(both and max(errors_m) <= RIGHT_M), int(wrong), int(not both and not wrong))


def _ego_lines(lanes: Sequence[Lane]) -> dict[int, Lane]:
    rising = [
        replace(lane, points=lane.points[np.argsort(-lane.points[:, 1], kind="stable")])
        for lane in lanes
        if len(lane.points) > 1
    ]
    if not any(lane.position for lane in rising):
        rising = with_positions(left_to_right(rising))
    return {lane.position: lane for lane in rising if abs(lane.position) == 1}


def _judged_rows(left: Lane, right: Lane) -> FloatArray:
    far, near = max(left.points[-1, 1], right.points[-1, 1]), min(left.points[0, 1], right.points[0, 1])
    ys = np.linspace(far, near, _ROWS if near > far else 0)
    widths = xs_at(right.points, ys) - xs_at(left.points, ys)
    return ys[widths > _NARROWEST * widths.max(initial=0)]
