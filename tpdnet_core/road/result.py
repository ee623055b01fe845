"""The road in metres. The vehicle frame follows REP 103: x forward, y left, z up."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

from tpdnet_core.lane import FloatArray, LaneColour, LaneType


class EgoState(IntEnum):
    """What the ego lane rests on."""

    WITHHELD = 0
    BOTH_SIDES = 1
    """A line or an edge is seen on each side."""
    ONE_SIDE = 2
    """One side is seen, and the width is remembered or stated."""
    CARRIED = 3
    """Neither side is seen, and the lane is carried on from earlier frames."""


class Side(IntEnum):
    """Of the vehicle. The signs are those of a line's position."""

    LEFT = -1
    NONE = 0
    RIGHT = 1


@dataclass(frozen=True, eq=False)
class GroundLane:
    """One line on the ground. Fields without a comment are those of the `Lane` that it was projected from."""

    points_m: FloatArray
    """(n, 2) x and y in the vehicle frame, nearest first, along the stretch that is seen."""
    confidence: float
    type: LaneType
    track_id: int
    position: int
    predicted: bool
    colour: LaneColour = LaneColour.UNKNOWN
    double: bool | None = None
    cubic: tuple[float, ...] = (math.nan,) * 4
    """y = c0 + c1 x + c2 x^2 + c3 x^3 in metres, from the vehicle to the line's last point."""
    offset_std_m: float = math.nan
    """The standard deviation across the line, beside the vehicle."""
    near_m: float = math.nan
    """The x from which it is seen. NaN: it is predicted, or wholly hidden."""
    near_std_m: float = math.nan
    far_m: float = math.nan
    """The x up to which it is seen."""
    far_std_m: float = math.nan
    age_s: float = 0.0
    """How long it has been tracked."""


@dataclass(frozen=True, eq=False)
class EgoLane:
    """The lane that the vehicle is in, described at the vehicle frame's origin.

    Near the vehicle its centre is y = offset_m + x tan(heading_rad) + curvature_per_m x^2 / 2.
    """

    offset_m: float
    """From the vehicle to the lane's centre. Positive: the centre is to the left."""
    heading_rad: float
    """The lane's direction in the vehicle frame. Positive: it points to the left."""
    curvature_per_m: float
    """1 / radius. Positive: it bends to the left."""
    width_m: float
    """Between the centres of its two lines."""
    centerline_m: FloatArray
    """(n, 2) x and y from `near_m` to `far_m`."""
    near_m: float
    """The x from which the lane is measured. With odometry, that includes road seen in earlier frames."""
    far_m: float
    """The x up to which the lane is measured."""
    predicted: bool
    """One of its sides, or both, is not seen in this frame."""
    state: EgoState = EgoState.BOTH_SIDES
    reason: str = ""
    """Why the state is not BOTH_SIDES."""
    offset_std_m: float = 0.0
    heading_std_rad: float = 0.0
    curvature_std_per_m: float = 0.0
    width_std_m: float = 0.0
    lateral_speed_m_per_s: float = 0.0
    """Of the vehicle across the lane. Positive: it moves to the left."""
    lateral_speed_std_m_per_s: float = 0.0
    time_to_crossing_s: float = math.inf
    """Until a wheel reaches a line's centre. 0: it is there. Infinite: it does not clearly approach one."""
    departure: Side = Side.NONE
    """Where a wheel is on a line, or will be within the warning time."""
    left_line: int = -1
    """The index in `Road.lanes` of its left side. -1: that side is not seen."""
    right_line: int = -1


@dataclass(frozen=True)
class MountingEstimate:
    """The camera's mounting as the lanes show it, over many frames. NaN: they have not shown it yet."""

    pitch_rad: float = math.nan
    pitch_std_rad: float = math.nan
    yaw_rad: float = math.nan
    yaw_std_rad: float = math.nan
    height_m: float = math.nan
    """Known only where a lane width is stated."""
    contradiction: str = ""
    """How it contradicts the stated mounting. Empty where it does not."""


@dataclass(frozen=True, eq=False)
class Road:
    """What one frame says about the road."""

    lanes: list[GroundLane]
    """Left to right. Empty: looked, and found none."""
    ego: EgoLane | None
    no_ego_reason: str
    """Empty where there is an ego lane."""
    pitch_rad: float
    """The camera's pitch against the road, as used for this frame. Positive: it looks down."""
    ground_z_m: float
    """z of every point in the vehicle frame."""
    pitch_std_rad: float = 0.0
    lane_change: Side = Side.NONE
    """Set in the one frame in which the vehicle's centre has crossed a line to that side."""
    ignores_odometry: bool = False
    """The lanes have lately contradicted it."""
    mounting: MountingEstimate = MountingEstimate()
    to_pixels: Callable[[FloatArray], FloatArray] | None = None
    """Where there is an ego lane: from (n, 2) metres on the ground to this frame's pixels, or NaN."""

    @property
    def state(self) -> EgoState:
        return self.ego.state if self.ego else EgoState.WITHHELD

    @property
    def reason(self) -> str:
        """Why the state is not BOTH_SIDES."""
        return self.ego.reason if self.ego else self.no_ego_reason
