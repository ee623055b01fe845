"""Detecting the next frames on one thread, while another tracks and scores the last."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from tpdnet_core.lane import Image, Lane

Detector = Callable[[Image, float | None], list[Lane]]
"""A LaneDetector, or any function of an image and its horizon's row."""


@dataclass(frozen=True, eq=False)
class Detection:
    """One call of a detector."""

    horizon_px: float | None
    lanes: list[Lane]
    duration_s: float


class LookAhead:
    """The pipeline names a frame's horizon only when it gets there, so the latest one is assumed.

    Where that was wrong the frame is detected again, so results never depend on the threads' timing.
    """

    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._latest: Detection | None = None

    def guess(self, image: Image) -> Detection | None:
        """Detect early. A failure is left to `settle`, which meets it again at the frame's turn."""
        with suppress(Exception):
            if latest := self._latest:
                return self._detect(image, latest.horizon_px)
        return None

    def settle(self, image: Image, horizon_px: float | None, guess: Detection | None) -> Detection:
        """The detection for this horizon."""
        self._latest = guess if guess and guess.horizon_px == horizon_px else self._detect(image, horizon_px)
        return self._latest

    def _detect(self, image: Image, horizon_px: float | None) -> Detection:
        start_s = time.perf_counter()
        lanes = self._detector(image, horizon_px)
        return Detection(horizon_px, lanes, time.perf_counter() - start_s)
