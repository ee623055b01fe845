"""The ego lane, from its two lines on the ground."""

import math

import numpy as np

from tpdnet_core.road.result import EgoLane, GroundLane
from tpdnet_core.road.shape import Circle

_CENTERLINE_SHARES = np.linspace(0, 1, 30)


def ego_lane(left: GroundLane, right: GroundLane, left_circle: Circle, right_circle: Circle) -> EgoLane:
    """The circles are concentric. Where the lines share no stretch of road, `far_m` is less than `near_m`."""
    near_m = float(max(left.points_m[0, 0], right.points_m[0, 0]))
    far_m = float(min(left.points_m[-1, 0], right.points_m[-1, 0]))
    xs_m = near_m * (1 - _CENTERLINE_SHARES) + far_m * _CENTERLINE_SHARES
    left_ys_m, right_ys_m = (np.interp(xs_m, *line.points_m.T) for line in (left, right))
    left_m, right_m = _distance_m(left_circle), _distance_m(right_circle)
    offset_m, (_, b, c) = (left_m + right_m) / 2, left_circle
    return EgoLane(
        offset_m=offset_m,
        heading_rad=math.atan(b),
        curvature_per_m=c / max(math.hypot(1, b) - c * offset_m, 1e-3),
        width_m=left_m - right_m,
        centerline_m=np.stack([xs_m, (left_ys_m + right_ys_m) / 2], axis=1),
        near_m=near_m,
        far_m=far_m,
        predicted=left.predicted or right.predicted,
    )


def _distance_m(circle: Circle) -> float:
    """From the origin to the nearest point of the circle; positive to the left."""
    a, b, c = circle
    return 2 * a / (math.hypot(1, b) + math.sqrt(max(1 + b * b - 2 * a * c, 0)))
