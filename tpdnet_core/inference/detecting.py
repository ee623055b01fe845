"""The first stage: a frame's detections. It needs nothing from the second, and can run ahead."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import cast

from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.frame_calibration import FrameCalibration
from tpdnet_core.inference.steady_view import SteadyView
from tpdnet_core.lane import Image, Lane

Detector = Callable[[Image, float | None], list[Lane]]
"""A LaneDetector, or any function of an image and its horizon's row."""

MAX_STEP_S = 1.0
"""After a longer gap between stamps, nothing is carried over."""
_NOMINAL_STEP_S = 1 / 30
_MIN_STEP_S = 1 / 250


@dataclass(frozen=True, eq=False)
class DetectedFrame:
    """All that the first stage hands to the second."""

    image: Image
    calibration: FrameCalibration
    lanes: list[Lane]
    """As the detector gave them."""
    restarted: bool
    """It does not follow from the last frame: the first one, a reset, a new size, or a jump of the stamps."""
    step_s: float
    """Since the last frame, and always positive."""
    time_s: float
    """Since the last restart."""


class DetectingStage:
    """Calls the detector on one camera's frames, in their order, and keeps the time."""

    def __init__(self, detector: Detector, learns_view: bool) -> None:
        """Without `learns_view`, each frame is searched afresh, as it is by any other function."""
        self._detector = detector
        # A subclass has a `__call__` of its own, which a SteadyView would pass by.
        finds_road = learns_view and type(detector) is LaneDetector and detector.config.finds_road
        self._road_finder = cast(LaneDetector, detector) if finds_road else None
        self._steady_view: SteadyView | None = None
        self._size = (0, 0)
        self.reset()

    def reset(self) -> None:
        """Make the next frame a restart."""
        self._stamp_s = math.nan
        self._time_s = 0.0

    def detect(self, image: Image, stamp_s: float, calibration: FrameCalibration) -> DetectedFrame:
        """If the detector raises, so does this, and nothing has changed."""
        size, step_s = (image.shape[1], image.shape[0]), stamp_s - self._stamp_s
        restarted = size != self._size or not 0 <= step_s <= MAX_STEP_S
        # Stamps stand still where a driver leaves them zero, or where simulated time is paused.
        step_s = _NOMINAL_STEP_S if restarted or not step_s else max(step_s, _MIN_STEP_S)
        steady_view = SteadyView(self._road_finder) if restarted and self._road_finder else self._steady_view
        horizon_px = calibration.horizon_px
        lanes = steady_view(image, step_s, horizon_px) if steady_view else self._detector(image, horizon_px)
        self._stamp_s, self._size, self._steady_view = stamp_s, size, steady_view
        self._time_s = 0.0 if restarted else self._time_s + step_s
        return DetectedFrame(image, calibration, lanes, restarted, step_s, self._time_s)
