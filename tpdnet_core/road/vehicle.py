"""Where the camera sits on the vehicle, as a user states it. The names are the node's parameters."""

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from tpdnet_core.errors import TpdnetError

if TYPE_CHECKING:
    from tpdnet_core.road.mounting import Mounting


@dataclass(frozen=True)
class Vehicle:
    """For lanes in metres, which also need a bag with CameraInfo."""

    vehicle_frame: str = "base_link"
    """The frame of metric output: x forward, y left, z up."""
    ground_z_m: float = 0.0
    """z of the road in that frame."""
    camera_height_m: float = 0.0
    """Above the road. 0: take the whole mounting from the bag's transforms."""
    camera_roll_deg: float = 0.0
    """Positive: the right side is lower."""
    camera_pitch_deg: float = 0.0
    """Positive: it looks down."""
    camera_yaw_deg: float = 0.0
    """Positive: it looks left."""
    camera_x_m: float = 0.0
    """Ahead of the vehicle frame's origin."""
    camera_y_m: float = 0.0
    """Left of the vehicle frame's origin."""

    def mounting(self) -> "Mounting | None":
        """None where it comes from transforms. Raises TpdnetError for a pose that makes no sense."""
        from tpdnet_core.road.mounting import Mounting  # it imports scipy, which `--help` should not wait for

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
