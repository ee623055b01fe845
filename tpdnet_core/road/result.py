"""The road in metres. The vehicle frame follows REP 103: x forward, y left, z up."""

from dataclasses import dataclass

from tpdnet_core.lane import FloatArray, LaneType


@dataclass(frozen=True, eq=False)
class GroundLane:
    """One line on the ground. Its other fields are those of the `Lane` that it was projected from."""

    points_m: FloatArray
    """(n, 2) x and y in the vehicle frame, nearest first."""
    confidence: float
    type: LaneType
    track_id: int
    position: int
    predicted: bool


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
    """The x from which both lines are measured."""
    far_m: float
    """The x up to which both lines are measured."""
    predicted: bool
    """One of its lines, or both, is not seen in this frame."""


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
