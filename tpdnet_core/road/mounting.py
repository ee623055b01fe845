"""Where the camera sits on the vehicle. Axes follow REP 103: x forward, y left, z up."""

import math
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
import scipy

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray
from tpdnet_core.road.pose_limits import ANGLE_RANGES_DEG, HEIGHT_RANGE_M

BODY_FROM_OPTICAL = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, -1.0, 0.0]])
"""An optical frame has x right, y down and z forward."""


@dataclass(frozen=True)
class Mounting:
    """The camera's pose in the vehicle frame. With all angles zero it is level and looks ahead.

    Raises TpdnetError for a pose from which the road ahead cannot be measured.
    """

    height_m: float
    """Of the optical centre above the ground."""
    roll_rad: float = 0.0
    """Positive: the camera's right side is lower."""
    pitch_rad: float = 0.0
    """Positive: it looks down."""
    yaw_rad: float = 0.0
    """Positive: it looks to the left."""
    x_m: float = 0.0
    y_m: float = 0.0
    ground_z_m: float = 0.0
    """z of the ground in the vehicle frame: negative where base_link is above it, as on an axle."""

    def __post_init__(self) -> None:
        if not all(map(math.isfinite, astuple(self))):
            raise TpdnetError("the camera's mounting holds a value that is not finite")
        if not HEIGHT_RANGE_M[0] <= self.height_m <= HEIGHT_RANGE_M[1]:
            raise TpdnetError(
                f"the camera's height above the ground is {self.height_m:.2f} m, "
                f"not {HEIGHT_RANGE_M[0]:g} to {HEIGHT_RANGE_M[1]:g} m; check the unit, "
                f"and that the ground is at z = {self.ground_z_m:g} m in the vehicle frame"
            )
        for name, (low, high) in ANGLE_RANGES_DEG.items():
            angle_deg = math.degrees(math.remainder(getattr(self, f"{name}_rad"), math.tau))
            if not low <= angle_deg <= high:
                raise TpdnetError(
                    f"the camera does not look upright at the road ahead: its {name} is {angle_deg:.0f} "
                    f"degrees, not {low} to {high}"
                )

    @classmethod
    def from_matrix(cls, pose: FloatArray, ground_z_m: float = 0.0) -> "Mounting":
        """From the camera frame's (4, 4) pose in the vehicle frame.

        Images should name an optical frame, but many drivers name the camera's body frame. The axes tell
        them apart: only a body frame has z nearer to up than -y is.
        """
        rotation = pose[:3, :3]
        if rotation[2, 2] < abs(rotation[2, 1]):
            rotation = rotation @ BODY_FROM_OPTICAL.T
        x_m, y_m, z_m = pose[:3, 3].tolist()
        return cls(
            height_m=z_m - ground_z_m,
            roll_rad=math.atan2(rotation[2, 1], rotation[2, 2]),
            pitch_rad=math.atan2(-rotation[2, 0], math.hypot(rotation[0, 0], rotation[1, 0])),
            yaw_rad=math.atan2(rotation[1, 0], rotation[0, 0]),
            x_m=x_m,
            y_m=y_m,
            ground_z_m=ground_z_m,
        )

    @cached_property
    def rotation(self) -> FloatArray:
        """(3, 3): takes directions from the optical frame to the vehicle frame."""
        body = scipy.spatial.transform.Rotation.from_euler(
            "xyz", [self.roll_rad, self.pitch_rad, self.yaw_rad]
        )
        return body.as_matrix() @ BODY_FROM_OPTICAL

    @property
    def position_m(self) -> FloatArray:
        """(3,): the optical centre in the vehicle frame."""
        return np.array([self.x_m, self.y_m, self.ground_z_m + self.height_m])

    def meet_ground(self, rays: FloatArray) -> FloatArray:
        """(..., 3) directions in the vehicle frame to the (..., 2) x and y that they hit; NaN if none."""
        down = np.where(rays[..., 2:] < -1e-9, -rays[..., 2:], np.nan)
        return rays[..., :2] * (self.height_m / down) + (self.x_m, self.y_m)
