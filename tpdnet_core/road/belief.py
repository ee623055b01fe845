"""What is known of the road, as a mean and a covariance.

Lengths are in camera heights. A car's camera is about 1.4 m up, and its lane about 2.5 heights wide.
"""

import math
from collections.abc import Sequence

import numpy as np

from tpdnet_core.lane import FloatArray
from tpdnet_core.road.spine import KNOTS

BIAS, SWING, HILL, HEADING, CURVATURE = range(5)
"""The error of the stated pitch; the nodding about it; the pitch that the road adds with each height ahead;
and the spine's shape, whose curvatures start at CURVATURE."""
CENTRE, DRIFT, WIDTH, LINES = range(CURVATURE + len(KNOTS), CURVATURE + len(KNOTS) + 4)
"""How far left the ego lane's centre lies, how fast that grows, and the lane's width. From LINES on follows
how far left each line of the current frame lies."""
SHAPE, BENDS = slice(HEADING, CENTRE), slice(CURVATURE, CENTRE)
UNKNOWN = 30.0
"""The standard deviation of a distance of which nothing is known."""
ANY_PITCH_RAD, _ANY_HEADING_RAD = math.radians(20), math.radians(10)
USUAL = {SWING: math.radians(0.8), HILL: 1.2e-4, HEADING: 0.035, DRIFT: 0.3}
"""The standard deviations of the values that wander about zero."""

_LEAST_BEND, _BEND_SHARE = 0.0014, 0.8
"""The curvature varies along the road by this much, plus this share of the tightest bend in view."""
_SUDDEN_BEND = 0.004
_GAPS = np.abs(KNOTS[:, None] - KNOTS)
BEND_COVARIANCE = 0.3 + np.exp(-((_GAPS / 9) ** 2) / 2) + 0.03 * np.exp(-((_GAPS / 3) ** 2) / 2)


class Belief:
    """The state of a Kalman filter."""

    def __init__(self, refine_pitch: bool) -> None:
        self.refines_pitch = refine_pitch
        spreads = np.full(LINES, UNKNOWN)
        spreads[:HILL] = (ANY_PITCH_RAD, USUAL[SWING]) if refine_pitch else 1e-6
        spreads[HILL], spreads[DRIFT] = USUAL[HILL], USUAL[DRIFT]
        self.mean: FloatArray = np.zeros(LINES)
        self.covariance: FloatArray = np.diag(spreads**2)
        self.forget_shape()

    @property
    def pitch_rad(self) -> float:
        """To be added to the mounting's."""
        return self.mean.item(BIAS) + self.mean.item(SWING)

    @property
    def pitch_std_rad(self) -> float:
        at = self.covariance.item
        return math.sqrt(max(at(BIAS, BIAS) + 2 * at(BIAS, SWING) + at(SWING, SWING), 0))

    def std(self, index: int) -> float:
        """The standard deviation of one value."""
        return math.sqrt(max(self.covariance.item(index, index), 0))

    def forget(self, index: int, value: float, std: float) -> None:
        """Start one value afresh."""
        self.covariance[index] = self.covariance[:, index] = 0
        self.mean[index], self.covariance[index, index] = value, std**2

    def forget_shape(self, like: FloatArray | None = None) -> None:
        """Know nothing of the road's course, but that it bends about as much as the mean `like`."""
        self.covariance[SHAPE] = self.covariance[:, SHAPE] = self.mean[SHAPE] = 0
        self.covariance[HEADING, HEADING] = _ANY_HEADING_RAD**2
        bend = 0.05 if like is None else bend_spread(like.tolist())
        self.covariance[BENDS, BENDS] = 0.01**2 + (3 * bend) ** 2 + bend**2 * BEND_COVARIANCE

    def loosen(self) -> None:
        """Allow for a jolt: a sudden nod, turn or bend."""
        for index in (SWING, HEADING) if self.refines_pitch else (HEADING,):
            self.covariance[index, index] += USUAL[index] ** 2
        self.covariance[BENDS, BENDS] += _SUDDEN_BEND**2 * BEND_COVARIANCE

    def start_frame(self, mean: FloatArray, covariance: FloatArray, lines: int) -> None:
        """Take what is predicted of the road, and know nothing of so many lines."""
        size = LINES + lines
        self.mean, self.covariance = np.zeros(size), np.zeros((size, size))
        self.covariance.ravel()[:: size + 1] = UNKNOWN**2
        self.mean[:LINES], self.covariance[:LINES, :LINES] = mean, covariance

    def side_variance(self, line: int, side: int) -> float:
        """Of the gap between a line and the lane's `side`, which is -1 or 1."""
        index, half, at = LINES + line, side / 2, self.covariance.item
        own = at(index, index) + at(CENTRE, CENTRE) + at(WIDTH, WIDTH) / 4
        return max(own + 2 * (half * (at(index, WIDTH) - at(CENTRE, WIDTH)) - at(index, CENTRE)), 0.0)

    def bound_by(self, line: int, side: int) -> None:
        """Learn that a line is that side of the lane."""
        gap = np.zeros(len(self.mean))
        gap[LINES + line], gap[CENTRE], gap[WIDTH] = 1, -1, side / 2
        shared = self.covariance.dot(gap)
        gain = shared / (max(gap.dot(shared), 0) + 1e-6)
        self.mean = self.mean - gain * gap.dot(self.mean)
        self.covariance = self.covariance - gain[:, None].dot(shared[None])


def bend_spread(mean: Sequence[float]) -> float:
    """By how much the curvature may vary along a road like this."""
    return _LEAST_BEND + _BEND_SHARE * min(max(map(abs, mean[CURVATURE : CENTRE - 1])), 0.3)
