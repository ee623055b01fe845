"""Everything that happens to one frame. The node and the commands all run this object."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.pipeline_config import PipelineConfig
from tpdnet_core.lane import Image, Lane
from tpdnet_core.metrics.crossing import lanes_cross
from tpdnet_core.metrics.topology import TopologyCounts, topology_counts
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.estimator import RoadEstimator
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.paint import snap_to_paint
from tpdnet_core.road.result import Road
from tpdnet_core.tracking.positions import near_slope, with_positions
from tpdnet_core.tracking.tracker import LaneTracker

MAX_STEP_S = 1.0
"""After a longer gap between stamps, nothing is carried over."""
_NOMINAL_STEP_S = 1 / 30
_MIN_STEP_S = 1 / 250
_NO_MOUNTING = "the camera's mounting is unknown"
_NO_ROAD_IN_VIEW = "by its calibration and mounting, the camera sees no road: the horizon is at the bottom"


@dataclass(frozen=True, eq=False)
class FrameResult:
    """What the pipeline makes of one image."""

    width: int
    height: int
    detections: list[Lane]
    """As the detector gave them."""
    lanes: list[Lane]
    """Tracked, left to right."""
    topology: TopologyCounts
    """Of the detections, so that tracking hides no fault."""
    road: Road | None
    """None without a usable calibration and mounting."""
    no_road_reason: str
    """Empty where there is a road."""
    crossing: bool = False
    """Two detections pass through each other. A fork or merge does not count."""
    time_s: float = 0.0
    """Since the last restart: the first frame, a reset, a new image size, or a jump of the stamps."""


class LanePipeline:
    """Detects, tracks and measures the lanes of one camera. Not thread-safe."""

    def __init__(
        self, detector: Callable[[Image, float | None], list[Lane]], config: PipelineConfig | None = None
    ) -> None:
        """`detector` is a LaneDetector, or any function of an image and its horizon's row."""
        self._config = config or PipelineConfig()
        self._detector = detector
        self._tracker = LaneTracker(self._config.smoothing_s, self._config.max_gap_s)
        self._estimator = RoadEstimator(self._config.refine_pitch, self._config.max_lane_width_m)
        self._camera: Camera | None = None
        self._no_camera_reason = "no CameraInfo has arrived"
        self._mounting: Mounting | None = None
        self._no_mounting_reason = _NO_MOUNTING
        self._size = (0, 0)
        self.reset()

    def set_camera_info(self, msg: Any) -> None:
        """Take an object with CameraInfo's fields. An unusable one ends metric output, with the reason."""
        try:
            self.set_camera(Camera.from_info(msg, self._config.rectified))
        except TpdnetError as error:
            self._camera, self._no_camera_reason = None, str(error)

    def set_camera(self, camera: Camera) -> None:
        """Take a calibration that does not come from a CameraInfo."""
        if camera != self._camera:  # an equal one would only have to tabulate its lens again
            self._camera = camera

    def set_mounting(self, mounting: Mounting | None, reason: str = _NO_MOUNTING) -> None:
        """Take the camera's mounting, or None and the reason why there is none."""
        if mounting != self._mounting:
            self._mounting = mounting
            self._estimator.reset()
        self._no_mounting_reason = reason

    def reset(self) -> None:
        """Forget earlier frames. Calibration stays, and ids are not reused."""
        self._tracker.reset()
        self._estimator.reset()
        self._stamp_s: float | None = None
        self._time_s = 0.0

    def process(
        self, image: Image, stamp_s: float, on_lanes: Callable[[list[Lane]], None] | None = None
    ) -> FrameResult:
        """Run on a BGR image. If the detector raises, so does this, and nothing has changed.

        `on_lanes` gets the result's `lanes` ahead of the topology and the metres.
        """
        height, width = image.shape[:2]
        view, no_road_reason = self._view(width, height)
        horizon_px, centre_slope = _bearings(*view) if view else (None, 0.0)
        detections = self._detector(image, horizon_px)
        step_s = self._advance(stamp_s, (width, height))
        if self._config.tracking:
            lanes = self._tracker.update(detections, step_s, width, height, centre_slope)
        else:
            lanes = with_positions(detections, centre_slope)
            self._estimator.reset()
        if on_lanes:
            on_lanes(lanes)
        topology, road = topology_counts(detections, width, height), None
        if view:
            measured = snap_to_paint(image, lanes) if self._config.snap and self._config.tracking else lanes
            road = self._estimator.update(measured, *view, step_s)
        return FrameResult(
            width=width,
            height=height,
            detections=detections,
            lanes=lanes,
            topology=topology,
            road=road,
            no_road_reason=no_road_reason,
            crossing=topology.ordered_pairs < topology.pairs and lanes_cross(detections, width),
            time_s=self._time_s,
        )

    def _view(self, width: int, height: int) -> tuple[tuple[Camera, Mounting] | None, str]:
        """The calibration of an image of this size, or why there is none."""
        camera, reasons = None, []
        if self._camera is None:
            reasons.append(self._no_camera_reason)
        else:
            try:
                camera = self._camera.resized(width, height)
            except TpdnetError as error:
                reasons.append(str(error))
        if self._mounting is None:
            reasons.append(self._no_mounting_reason)
        if camera is None or self._mounting is None:
            return None, "; ".join(reasons)
        if _bearings(camera, self._mounting)[0] > 0.9 * height:
            return None, _NO_ROAD_IN_VIEW
        return (camera, self._mounting), ""

    def _advance(self, stamp_s: float, size: tuple[int, int]) -> float:
        """The time since the last frame. Restarts where this frame does not follow from it."""
        step_s = math.nan if self._stamp_s is None else stamp_s - self._stamp_s
        if size != self._size or not 0 <= step_s <= MAX_STEP_S:
            self.reset()
            step_s = _NOMINAL_STEP_S
        else:
            # Stamps stand still where a driver leaves them zero, or where simulated time is paused.
            step_s = max(step_s or _NOMINAL_STEP_S, _MIN_STEP_S)
            self._time_s += step_s
        self._stamp_s, self._size = stamp_s, size
        return step_s


@lru_cache(maxsize=16)
def _bearings(camera: Camera, mounting: Mounting) -> tuple[float, float]:
    """The horizon's row, and the slope in the image of the vehicle's centre line."""
    ahead_m = mounting.x_m + mounting.height_m * np.array([3.0, 6.0])
    centre_line = camera.to_pixels(np.stack([ahead_m, np.zeros(2)], axis=1), mounting)
    return camera.horizon_px(mounting), near_slope(centre_line) if np.isfinite(centre_line).all() else 0.0
