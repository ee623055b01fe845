"""The ego lane in metres: its numbers, and the stretch that is measured."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from tpdnet_core.road.belief import CENTRE, CURVATURE, DRIFT, HEADING, SHAPE, WIDTH, Belief
from tpdnet_core.road.departure import Approach, DepartureWatch
from tpdnet_core.road.ground_lanes import LEAST_STD
from tpdnet_core.road.result import EgoLane, EgoState, GroundLane, Side
from tpdnet_core.road.settings import RoadSettings
from tpdnet_core.road.spine import Spine

_CENTERLINE_SHARES = np.linspace(0, 1, 30)
_ALONG = np.linspace(-1, 7, 64) * np.abs(np.linspace(-1, 7, 64))
_STEEPEST = 3.0
"""The centre line ends where it runs this many metres sideways for each metre ahead."""
_OFFSET_STD_SHARE, _TROUBLED_STD_SHARE = 0.6, 1.0
"""Of the filter's own standard deviation. benchmarks/road_trials.py shows whether its interval holds."""
_DOUBT_PER_S = 0.05
"""How fast a side that was sure stops vouching for the lane."""
_STATES = (EgoState.CARRIED, EgoState.ONE_SIDE, EgoState.BOTH_SIDES)


class EgoStretch:
    """The x over which the lane is measured. With odometry, what was seen moves towards the vehicle."""

    def __init__(self) -> None:
        self.near_m = self.far_m = math.nan
        self.lasting_std = math.inf
        """In camera heights: the error of the surest side of late, which further frames only repeat."""
        self._unseen_s, self._has_odometry = 0.0, False

    def advance(self, step_s: float, speed_m_per_s: float | None) -> None:
        """Drive on."""
        self._unseen_s, self._has_odometry = self._unseen_s + step_s, speed_m_per_s is not None
        moved_m = step_s * (speed_m_per_s or 0.0)
        self.near_m, self.far_m = max(self.near_m - moved_m, min(self.near_m, 0.0)), self.far_m - moved_m

    def see(self, sides: Sequence[GroundLane], best_std: float, height_m: float) -> None:
        """Take the stretch that the sides share or, if they share too little, the nearer one's.

        `best_std` is that of their surest point.
        """
        spans = sorted((side.near_m, side.far_m) for side in sides if side.far_m > side.near_m)
        if not spans:
            return
        near_m, far_m = spans[-1][0], min(span[1] for span in spans)
        if far_m - near_m < height_m:
            near_m, far_m = spans[0]
        if self._has_odometry and self.far_m >= near_m:
            near_m = min(near_m, self.near_m)
        self.lasting_std = min(best_std, self.lasting_std + _DOUBT_PER_S * min(self._unseen_s, 0.2))
        self.near_m, self.far_m, self._unseen_s = near_m, far_m, 0.0

    def holds(self, height_m: float, max_gap_s: float) -> bool:
        """Whether measured road is left ahead."""
        is_recent = self._has_odometry or self._unseen_s <= max_gap_s + 1e-6
        return is_recent and self.far_m - self.near_m > height_m / 4 and self.far_m > height_m / 2


def ego_lane(
    belief: Belief,
    stretch: EgoStretch,
    lines: Mapping[Side, int],
    height_m: float,
    settings: RoadSettings,
    is_calm: bool,
    departures: DepartureWatch,
) -> EgoLane:
    """`lines` are the indices in the road's lanes of the sides that are seen.

    `is_calm`: no line has lately contradicted the lane.
    """
    centre, drift, width, heading_rad, curvature = map(
        belief.mean.item, (CENTRE, DRIFT, WIDTH, HEADING, CURVATURE)
    )
    centerline_m = _centerline_m(Spine(belief.mean[SHAPE]).parallel(centre, _ALONG) * height_m, stretch)
    share = _OFFSET_STD_SHARE if is_calm else _TROUBLED_STD_SHARE
    offset_m, width_m, speed = centre * height_m, width * height_m, -drift * height_m
    curvature_per_m = curvature / max(1 - curvature * centre, 0.1) / height_m
    offset_std_m, speed_std = (
        math.hypot(share * belief.std(CENTRE), max(stretch.lasting_std, LEAST_STD / 2)) * height_m,
        belief.std(DRIFT) * height_m,
    )

    axle_m, heading_std_rad = settings.front_axle_x_m, belief.std(HEADING)
    at_axle_m = offset_m + axle_m * math.tan(heading_rad) + curvature_per_m * axle_m * axle_m / 2
    heading_stds = heading_rad / (heading_std_rad + 1e-9)
    approach = Approach(at_axle_m, width_m, speed, speed_std, heading_stds, len(lines), is_calm)
    time_s, side = departures.update(approach, settings.track_width_m(height_m))
    return EgoLane(
        offset_m=offset_m,
        heading_rad=heading_rad,
        curvature_per_m=curvature_per_m,
        width_m=width_m,
        centerline_m=centerline_m,
        near_m=float(centerline_m[0, 0]),
        far_m=float(centerline_m[-1, 0]),
        predicted=len(lines) < 2,
        state=_STATES[len(lines)],
        offset_std_m=offset_std_m,
        heading_std_rad=heading_std_rad,
        curvature_std_per_m=belief.std(CURVATURE) / height_m,
        width_std_m=math.hypot(belief.std(WIDTH), LEAST_STD) * height_m,
        lateral_speed_m_per_s=speed,
        lateral_speed_std_m_per_s=speed_std,
        time_to_crossing_s=time_s,
        departure=side,
        left_line=lines.get(Side.LEFT, -1),
        right_line=lines.get(Side.RIGHT, -1),
    )


def _centerline_m(places_m: np.ndarray, stretch: EgoStretch) -> np.ndarray:
    steps = places_m[1:] - places_m[:-1]
    is_steep = np.abs(steps.imag) > _STEEPEST * steps.real
    places_m = places_m[: max(is_steep.argmax() + 1, 2)] if is_steep.any() else places_m
    far_m = min(stretch.far_m, places_m[-1].real)
    near_m = min(stretch.near_m, far_m - 0.1 * abs(far_m))
    xs_m = near_m + (far_m - near_m) * _CENTERLINE_SHARES
    return np.array([xs_m, np.interp(xs_m, places_m.real, places_m.imag)]).T
