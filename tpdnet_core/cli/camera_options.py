"""The options that give metres to footage without a calibration of its own. `replay` takes them too."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tpdnet_core.road.vehicle import Vehicle

if TYPE_CHECKING:
    from tpdnet_core.road.intrinsics import Intrinsics


@dataclass(frozen=True)
class CameraOptions:
    """The camera and the vehicle's motion. Each overrides what a bag holds."""

    camera_info: Path | None = None
    """The intrinsics, as ROS's camera_calibration writes them (ost.yaml)."""
    fov_deg: float | None = None
    """Without such a file: the horizontal field of view of a lens that does not distort."""
    mounting: Path | None = None
    """A parameter file with the camera's mounting, as `tpdnet calibrate` writes it."""
    odometry_topic: str | None = None
    """A bag's nav_msgs/Odometry topic. Default: its only one whose child frame is the vehicle's."""

    def intrinsics(self) -> "Intrinsics | None":
        from tpdnet_core.road.intrinsics import Intrinsics

        return Intrinsics.given(self.camera_info, self.fov_deg)

    def mounted(self, vehicle: Vehicle) -> Vehicle:
        """`vehicle`, with the file's values where it has only defaults."""
        from tpdnet_core.road.mounting_file import read_mounting

        return read_mounting(self.mounting, vehicle) if self.mounting else vehicle
