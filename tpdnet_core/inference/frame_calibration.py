"""What the user, CameraInfo, TF and odometry say of the camera, as it holds for one frame."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.pipeline_config import PipelineConfig
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.odometry import Motion
from tpdnet_core.road.rectification import camera_of_images
from tpdnet_core.tracking.positions import near_slope

NO_MOUNTING = "the camera's mounting is unknown"
_NO_ROAD_IN_VIEW = "by its calibration and mounting, the camera sees no road: the horizon is at the bottom"


@dataclass(frozen=True)
class FrameCalibration:
    """It travels with its frame through both stages of the pipeline."""

    camera: Camera | None
    """At the frame's size."""
    mounting: Mounting | None
    no_road_reason: str
    """Empty where the camera is known, and a mounting or a lane width gives the scale."""
    horizon_px: float | None = None
    """The horizon's row. None where the mounting is unknown, or puts it at the bottom."""
    centre_slope: float = 0.0
    """The slope in the image of the vehicle's centre line."""
    motion: Motion | None = None
    """None without odometry."""
    images: str = ""
    """Whether they are taken as raw or rectified, and why. Empty without a CameraInfo."""


class GivenCalibration:
    """The newest camera and mounting, or why there are none."""

    def __init__(self, config: PipelineConfig) -> None:
        self.motion: Motion | None = None
        self._config, self._images = config, ""
        self._camera: Camera | None = None
        self._no_camera_reason = "no CameraInfo has arrived"
        self._mounting: Mounting | None = None
        self._no_mounting_reason = NO_MOUNTING

    def set_camera_info(self, msg: Any, image_topic: str) -> None:
        """Take an object with CameraInfo's fields. An unusable one ends metric output, with the reason."""
        try:
            camera, self._images = camera_of_images(msg, image_topic, self._config.rectified)
            self.set_camera(camera)
        except TpdnetError as error:
            self._camera, self._no_camera_reason = None, str(error)

    def set_camera(self, camera: Camera) -> None:
        """Take a calibration that does not come from a CameraInfo."""
        if camera != self._camera:  # an equal one would only have to tabulate its lens again
            self._camera = camera

    def set_mounting(self, mounting: Mounting | None, reason: str) -> None:
        """Take the camera's mounting, or None and the reason why there is none."""
        self._mounting, self._no_mounting_reason = mounting, reason

    def for_size(self, width: int, height: int) -> FrameCalibration:
        """The calibration of an image of this size."""
        camera, reasons = None, []
        if self._camera is None:
            reasons.append(self._no_camera_reason)
        else:
            try:
                camera = self._camera.resized(width, height)
            except TpdnetError as error:
                reasons.append(str(error))
        if self._mounting is None and not self._config.lane_width_m:
            reasons.append(self._no_mounting_reason)
        horizon_px, centre_slope = (
            _bearings(camera, self._mounting) if camera and self._mounting else (None, 0.0)
        )
        if horizon_px is not None and horizon_px > 0.9 * height:
            horizon_px, centre_slope = None, 0.0
            if not self._config.refine_pitch:
                reasons.append(_NO_ROAD_IN_VIEW)
        reason, motion = "; ".join(reasons), self.motion if self._config.use_odometry else None
        return FrameCalibration(
            camera, self._mounting, reason, horizon_px, centre_slope, motion, self._images
        )


@lru_cache(maxsize=16)
def _bearings(camera: Camera, mounting: Mounting) -> tuple[float, float]:
    """The horizon's row, and the slope in the image of the vehicle's centre line."""
    ahead_m = mounting.x_m + mounting.height_m * np.array([3.0, 6.0])
    centre_line = camera.to_pixels(np.stack([ahead_m, np.zeros(2)], axis=1), mounting)
    return camera.horizon_px(mounting), near_slope(centre_line) if np.isfinite(centre_line).all() else 0.0
