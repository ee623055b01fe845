"""Notices odometry that the lanes keep correcting one way: a wrong sign or unit, or a stuck value."""

import math

from tpdnet_core.lane import FloatArray
from tpdnet_core.road.belief import CENTRE, CURVATURE, DRIFT, SHAPE
from tpdnet_core.road.spine import direction_terms

_CHECK_S, _IGNORED_S = 1.0, 10.0
_MOST_TURN_RAD, _MOST_SHIFT = 0.06, 0.3
_BEND_SHARE = 0.3
"""Of the angle by which the road has turned, this much more may be corrected."""
_SEEN_DIRECTION = direction_terms(6.5)
"""Unlike the heading under the vehicle, this is seen, so no bend in between can hide a wrong turn."""


class OdometryCheck:
    """Sums up the corrections of about the last second. Lengths are in camera heights."""

    def __init__(self) -> None:
        self._turn_rad = self._shift = self._bend_rad = self._ignored_s = 0.0

    @property
    def fails(self) -> bool:
        return self._ignored_s > 0

    def wait(self, step_s: float) -> None:
        """Let time pass."""
        kept = math.exp(-step_s / _CHECK_S)
        self._turn_rad, self._shift = kept * self._turn_rad, kept * self._shift
        self._bend_rad, self._ignored_s = kept * self._bend_rad, max(self._ignored_s - step_s, 0.0)

    def compare(self, predicted: FloatArray, corrected: FloatArray, driven: float, has_lane: bool) -> None:
        """Take a frame's belief before and after its lines. Without `has_lane`, its centre says nothing."""
        change = corrected - predicted
        self._turn_rad += float(change[SHAPE].dot(_SEEN_DIRECTION))
        self._shift += has_lane * (change.item(CENTRE) + change.item(DRIFT))
        self._bend_rad += abs(driven * corrected.item(CURVATURE + 2))
        most_turn_rad = _MOST_TURN_RAD + _BEND_SHARE * self._bend_rad
        if abs(self._turn_rad) > most_turn_rad or abs(self._shift) > _MOST_SHIFT:
            self._turn_rad = self._shift = self._bend_rad = 0.0
            self._ignored_s = _IGNORED_S
