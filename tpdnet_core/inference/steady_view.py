"""The view of one camera's stream: learnt from its frames, and kept steady."""

import math

import numpy as np

from tpdnet_core.framing import Framing
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.preprocess import View
from tpdnet_core.lane import Image, Lane

_MEMORY_S = 1.5
_SLACK = 0.05
"""The view stays until the framing has moved by this share of the road's depth."""
_SEARCH_EVERY_S = 0.3
"""While the view shows no line, the whole frame is searched again so often."""


class SteadyView:
    """Pays for one pass of the network a frame, and for a second one only to find the road."""

    def __init__(self, detector: LaneDetector) -> None:
        self._detector = detector
        self._mean, self._held = np.zeros(3), np.zeros(3)
        self._frames = 0
        """How many with lines the mean is of."""
        self._lost_s = math.inf

    def __call__(self, image: Image, step_s: float, horizon_px: float | None) -> list[Lane]:
        """The next frame's lanes. If the detector raises, nothing has changed.

        `horizon_px`, from a calibration, only guides the very first look, since it may be wrong.
        """
        is_first, searches = math.isinf(self._lost_s), self._lost_s >= _SEARCH_EVERY_S
        if searches:
            (sighting,) = self._detector.search([image], horizon_px if is_first else None)
        else:
            (sighting,) = self._detector.look([image], [View.on_road(image, Framing(*self._held.tolist()))])
        self._lost_s = 0.0 if sighting.lanes or searches else self._lost_s + step_s
        if sighting.framing and (sighting.lanes or not self._frames):
            # After a loss, what was learnt counts as one frame: the camera may have moved.
            self._frames = (min(self._frames, 1) if searches else self._frames) + bool(sighting.lanes)
            gain = max(1 / max(self._frames, 1), step_s / _MEMORY_S)
            self._mean += gain * (np.array(sighting.framing) - self._mean)
            if np.abs(self._mean - self._held).max() > _SLACK * (self._mean[2] - self._mean[1]):
                self._held = self._mean.copy()
        return sighting.lanes
