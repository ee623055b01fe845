"""Where the road lies in a camera's image."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tpdnet_core.geometry import x_extended
from tpdnet_core.lane import Lane

_LEAST_SLOPE = 0.2


class Framing(NamedTuple):
    """In source pixels. The vanishing point may lie outside the image."""

    ahead_px: float
    """The column of the vanishing point, where the road beside the vehicle points."""
    horizon_px: float
    """Its row."""
    near_px: float
    """The lowest row that shows road: the top of the bonnet, or the image's edge."""

    @property
    def depth_px(self) -> float:
        """The rows that the road spans. It is the one scale of a flat road's picture."""
        return self.near_px - self.horizon_px

    @classmethod
    def of_lanes(cls, lanes: Sequence[Lane]) -> "Framing | None":
        """What labels suggest, if a line lies on each side of the vehicle. They do not show a bonnet."""
        pair = innermost_pair(lanes)
        if pair is None:
            return None
        (left_x, left_slope), (right_x, right_slope) = map(straight_line, pair)
        horizon = (left_x - right_x) / (right_slope - left_slope)
        ys = np.concatenate([lane.points[:, 1] for lane in lanes])
        plausible = ys.min() - 2 * np.ptp(ys) < horizon < ys.min() + 0.3 * np.ptp(ys)
        return cls(left_x + left_slope * horizon, horizon, float(ys.max())) if plausible else None


def straight_line(lane: Lane) -> tuple[float, float]:
    """x at row 0, and dx/dy, of the straight line through a lane's near part."""
    at_zero, at_one = x_extended(lane.points, np.array([0.0, 1.0])).tolist()
    return at_zero, at_one - at_zero


def innermost_pair(lanes: Sequence[Lane]) -> tuple[Lane, Lane] | None:
    """The nearest line that is clearly on the vehicle's left, and the one on its right."""
    slopes = {lane: straight_line(lane)[1] for lane in lanes}
    left = [lane for lane in lanes if slopes[lane] < -_LEAST_SLOPE]
    right = [lane for lane in lanes if slopes[lane] > _LEAST_SLOPE]
    if not (left and right):
        return None
    return max(left, key=slopes.__getitem__), min(right, key=slopes.__getitem__)
