"""The ego lane, from its two lines on the ground.

The lines are fitted as concentric circles, y = a + b x + c (x^2 + y^2) / 2, which differ only in a. That is
linear in a, b and c, and exact from a straight road to a hairpin. A restrained cubic term takes up a change
of curvature ahead, so that it does not bias the values at the vehicle.
"""

import math

import numpy as np

from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.result import EgoLane, GroundLane

_CENTERLINE_POINTS = 30
_FIT_RANGE_HEIGHTS = 30.0
_CUBIC_RESTRAINT = 10.0


def fit_ego_lane(left: GroundLane, right: GroundLane, mounting: Mounting) -> EgoLane | None:
    """None where the lines share no stretch of road."""
    near_m = float(max(left.points_m[0, 0], right.points_m[0, 0]))
    far_m = float(min(left.points_m[-1, 0], right.points_m[-1, 0]))
    if far_m - near_m < mounting.height_m:
        return None
    # In camera heights, so that one restraint suits a lorry and a toy car.
    scale_m = mounting.height_m
    x, y = np.concatenate([left.points_m, right.points_m]).T / scale_m
    is_left = np.arange(len(x)) < len(left.points_m)
    distance = np.maximum(x - mounting.x_m / scale_m, 1)
    weights = 1 / (distance * (1 + (distance / _FIT_RANGE_HEIGHTS) ** 4))
    terms = np.stack([is_left, ~is_left, x, (x * x + y * y) / 2, x**3 / 6], axis=1)
    weighted = terms.T * weights**2
    restraint = np.diag([0, 0, 1e-9, 1e-3, _CUBIC_RESTRAINT**2])
    fit = np.linalg.solve(weighted @ terms + restraint, weighted @ y)
    a_left, a_right, b, c, _ = fit.tolist()

    def to_circle(a: float) -> float:
        return 2 * a / (math.hypot(1, b) + math.sqrt(max(1 + b * b - 2 * a * c, 0)))

    offset = (to_circle(a_left) + to_circle(a_right)) / 2
    xs_m = np.linspace(near_m, far_m, _CENTERLINE_POINTS)
    left_y, right_y = (np.interp(xs_m, *line.points_m.T) for line in (left, right))
    return EgoLane(
        offset_m=offset * scale_m,
        heading_rad=math.atan(b),
        curvature_per_m=c / max(math.hypot(1, b) - c * offset, 1e-3) / scale_m,
        width_m=(to_circle(a_left) - to_circle(a_right)) * scale_m,
        centerline_m=np.stack([xs_m, (left_y + right_y) / 2], axis=1),
        near_m=near_m,
        far_m=far_m,
        predicted=left.predicted or right.predicted,
    )
