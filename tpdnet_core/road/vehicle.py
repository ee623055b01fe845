"""Where the camera sits on the vehicle, as a user states it. The names are the node's parameters."""

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from tpdnet_core.errors import TpdnetError
from tpdnet_core.road.pose_limits import ANGLE_RANGES_DEG, HEIGHT_RANGE_M
from tpdnet_core.setting import check_limits, setting

if TYPE_CHECKING:
    from tpdnet_core.road.mounting import Mounting


@dataclass(frozen=True)
class Vehicle:
    """For lanes in metres, which also need the camera's intrinsics."""

    vehicle_frame: str = setting("base_link", "The frame of metric output: x forward, y left, z up")
    ground_z_m: float = setting(
        0.0,
        "z of the road in the vehicle frame; 0: that of TF's base_footprint, if any",
        (-10, 10),
        live=True,
    )
    camera_height_m: float = setting(
        0.0, "Above the road; 0: take the whole mounting from TF", (0, HEIGHT_RANGE_M[1]), live=True
    )
    camera_roll_deg: float = setting(0.0, "Positive: right side lower", ANGLE_RANGES_DEG["roll"], live=True)
    camera_pitch_deg: float = setting(0.0, "Positive: looks down", ANGLE_RANGES_DEG["pitch"], live=True)
    camera_yaw_deg: float = setting(0.0, "Positive: looks left", ANGLE_RANGES_DEG["yaw"], live=True)
    camera_x_m: float = setting(0.0, "Ahead of the vehicle frame's origin", (-30, 30), live=True)
    camera_y_m: float = setting(0.0, "Left of the vehicle frame's origin", (-30, 30), live=True)

    def __post_init__(self) -> None:
        check_limits(self)

    def mounting(self) -> "Mounting | None":
        """None where it comes from transforms. Raises TpdnetError for a pose that makes no sense."""
        from tpdnet_core.road.mounting import Mounting  # it imports numpy, which `--help` should not wait for

        if not self.camera_height_m:
            if given := [
                name for name, value in asdict(self).items() if name.startswith("camera_") and value
            ]:
                raise TpdnetError(f"{given[0]} has no effect while camera_height_m is 0")
            return None
        return Mounting(
            height_m=self.camera_height_m,
            roll_rad=math.radians(self.camera_roll_deg),
            pitch_rad=math.radians(self.camera_pitch_deg),
            yaw_rad=math.radians(self.camera_yaw_deg),
            x_m=self.camera_x_m,
            y_m=self.camera_y_m,
            ground_z_m=self.ground_z_m,
        )
