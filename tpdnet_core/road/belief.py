"""What is known of the road, as a mean and a covariance, and how that ages as the vehicle drives on.

Lengths are in camera heights. A car's camera is about 1.4 m up, and its lane about 2.5 heights wide.
"""

import math

import numpy as np

from tpdnet_core.lane import FloatArray
from tpdnet_core.road.spine import KNOTS, knot_shares

BIAS, SWING, HILL, HEADING, CURVATURE = range(5)
"""The error of the stated pitch; the nodding about it; the pitch that the road adds with each height ahead;
and the spine's shape, whose curvatures start at CURVATURE."""
CENTRE, DRIFT, WIDTH, LINES = range(CURVATURE + len(KNOTS), CURVATURE + len(KNOTS) + 4)
"""How far left the ego lane's centre lies, how fast that grows, and the lane's width. From LINES on follows
how far left each line of the current frame lies."""
SHAPE, BENDS = slice(HEADING, CENTRE), slice(CURVATURE, CENTRE)
UNKNOWN = 30.0
"""The standard deviation of a distance of which nothing is known."""
ANY_PITCH_RAD = math.radians(20)

# Each of these wanders about zero, with a standard deviation and a time constant.
_SWING_RAD, _SWING_S = math.radians(0.8), 1.0
_HILL, _HILL_S = 1.2e-4, 2.0
_HEADING_RAD, _HEADING_S = 0.035, 0.7
_DRIFT, _DRIFT_S = 0.3, 3.0
_DRIFT_IN_BEND, _DRIFT_IN_BEND_S = 0.1, 0.3
_LEAST_DRIFT, _SLIP_RAD = 0.02, 0.006
"""With odometry, the drift that the heading does not explain: this much, and this share of the speed."""
_WANDER_PER_SQRT_S = {BIAS: math.radians(0.02), CENTRE: 0.03, WIDTH: 0.025}
_WIDTH_IN_BEND, _TIGHT_BEND = 20.0, 0.025
"""The width's variance grows so many times faster in a tight bend: lanes widen there, and ramps merge."""
_ODOMETRY_RAD_PER_SQRT_S, _YAW_RATE_SHARE = 0.008, 0.05
_USUAL_SPEED, _USUAL_SIDEWAYS_ACCELERATION, _CLEAR_BEND = 10.0, 1.0, 0.018
_LEAST_BEND, _BEND_SHARE = 0.002, 0.8
"""The curvature varies along the road by this much, plus this share of the tightest bend in view."""
_RENEWAL_S, _RENEWAL_HEIGHTS = 0.7, 7.0
"""The curvatures are uncertain anew after this time or, with odometry, this distance."""
_GAPS = np.abs(KNOTS[:, None] - KNOTS)
_BEND_COVARIANCE = 0.3 + np.exp(-((_GAPS / 9) ** 2) / 2) + 0.03 * np.exp(-((_GAPS / 3) ** 2) / 2)
_IDENTITY = np.eye(LINES)


class Belief:
    """The state of a Kalman filter."""

    def __init__(self, refine_pitch: bool) -> None:
        self._swing_rad = _SWING_RAD if refine_pitch else 1e-6
        spreads = np.full(LINES, UNKNOWN)
        spreads[:HEADING] = ANY_PITCH_RAD if refine_pitch else 1e-6, self._swing_rad, _HILL
        spreads[DRIFT] = _DRIFT
        self.mean: FloatArray = np.zeros(LINES)
        self.covariance: FloatArray = np.diag(spreads**2)
        self._wander = np.zeros(LINES)
        self._wander[list(_WANDER_PER_SQRT_S)] = np.square(list(_WANDER_PER_SQRT_S.values()))
        self._wander[BIAS] *= refine_pitch
        self.forget_shape()

    @property
    def pitch_rad(self) -> float:
        """To be added to the mounting's."""
        return float(self.mean[BIAS] + self.mean[SWING])

    @property
    def pitch_std_rad(self) -> float:
        return math.sqrt(max(self.covariance[:HILL, :HILL].sum(), 0))

    def std(self, index: int) -> float:
        """The standard deviation of one value."""
        return math.sqrt(max(self.covariance[index, index], 0))

    def forget(self, index: int, value: float, std: float) -> None:
        """Start one value afresh."""
        self.covariance[index] = self.covariance[:, index] = 0
        self.mean[index], self.covariance[index, index] = value, std**2

    def forget_shape(self, like: FloatArray | None = None) -> None:
        """Know nothing of the road's course, but that it bends about as much as the mean `like`."""
        self.covariance[SHAPE] = self.covariance[:, SHAPE] = self.mean[SHAPE] = 0
        self.covariance[HEADING, HEADING] = (2 * _HEADING_RAD) ** 2
        bend = 0.05 if like is None else _bend_spread(like)
        self.covariance[BENDS, BENDS] = 0.01**2 + (3 * bend) ** 2 + bend**2 * _BEND_COVARIANCE

    def advance(self, step_s: float, motion: tuple[float, float] | None, lever: float) -> None:
        """Age by `step_s`, and drop the lines. `motion` is the speed in heights and the yaw rate.

        The lane drifts aside at the speed times its heading, plus a rest. In a bend that link tells how the
        unseen road under the vehicle runs, so there a usual speed stands in for odometry. An origin that
        is `lever` ahead of the rear axle sees the lane turned by the bend in between, without any drift.
        """
        mean, change, noise = self.mean[:LINES], _IDENTITY.copy(), self._wander * step_s
        bend = abs(mean[CURVATURE + 1])
        link = min(bend / _CLEAR_BEND, 1.0) ** 2
        noise[WIDTH] *= 1 + _WIDTH_IN_BEND * min(bend / _TIGHT_BEND, 1.0) ** 4
        if motion is None:
            speed = min(_USUAL_SPEED, math.sqrt(_USUAL_SIDEWAYS_ACCELERATION / (bend + 1e-9)))
            linked_speed, renewal = link * speed, step_s / _RENEWAL_S
            rest = _DRIFT + link * (_DRIFT_IN_BEND - _DRIFT)
            rest_s = 1 / ((1 - link) / _DRIFT_S + link / _DRIFT_IN_BEND_S)
        else:
            speed = linked_speed = motion[0]
            rest, rest_s = _LEAST_DRIFT + _SLIP_RAD * abs(speed), _DRIFT_S
            renewal = step_s * (0.1 / _RENEWAL_S + abs(speed) / _RENEWAL_HEIGHTS)
        for index, spread, memory_s in (
            (SWING, self._swing_rad, _SWING_S),
            (HILL, _HILL, _HILL_S),
            (DRIFT, rest, rest_s),
            (HEADING, _HEADING_RAD, math.inf if motion else _HEADING_S),
        ):
            change[index, index] = kept = math.exp(-step_s / memory_s)
            noise[index] = spread**2 * (1 - kept**2)
        change[BENDS, BENDS] = knot_shares(KNOTS + speed * step_s)
        turn_rad = 0.0
        if motion:
            change[HEADING, BENDS] = (
                speed * step_s / 2 * (change[CURVATURE, BENDS] + _IDENTITY[0, : len(KNOTS)])
            )
            noise[HEADING] = (_ODOMETRY_RAD_PER_SQRT_S**2 + (_YAW_RATE_SHARE * motion[1]) ** 2) * step_s
            turn_rad = motion[1] * step_s
        # Whatever turns the lane also changes its drift, and the drift moves its centre.
        spill = _IDENTITY.copy()
        spill[DRIFT, HEADING], spill[CENTRE, HEADING] = linked_speed, linked_speed * step_s / 2
        spill[CENTRE, DRIFT] = change[CENTRE, DRIFT] = step_s / 2
        change[DRIFT, HEADING] = -linked_speed * change[DRIFT, DRIFT]
        change[HEADING, CURVATURE] += lever * (1 - change[HEADING, HEADING])
        change[DRIFT, CURVATURE] = -linked_speed * lever * (1 - change[DRIFT, DRIFT])
        change = spill @ change
        covariance = change @ self.covariance[:LINES, :LINES] @ change.T + spill * noise @ spill.T
        covariance[BENDS, BENDS] += renewal * _bend_spread(mean) ** 2 * _BEND_COVARIANCE
        self.mean, self.covariance = change @ mean - turn_rad * spill[:, HEADING], covariance

    def add_lines(self, count: int) -> None:
        """Make room for this frame's lines."""
        covariance = np.diag(np.full(LINES + count, UNKNOWN**2))
        covariance[:LINES, :LINES] = self.covariance[:LINES, :LINES]
        self.mean, self.covariance = np.concatenate([self.mean[:LINES], np.zeros(count)]), covariance

    def side_gap(self, line: int, side: int) -> tuple[float, FloatArray, float]:
        """How far a line lies left of the lane's `side`, -1 or 1, and that gap's covariances and variance."""
        index, mean, covariance = LINES + line, self.mean, self.covariance
        shared = covariance[index] - covariance[CENTRE] + side / 2 * covariance[WIDTH]
        gap, variance = (each[index] - each[CENTRE] + side / 2 * each[WIDTH] for each in (mean, shared))
        return float(gap), shared, max(float(variance), 0.0)

    def bound_by(self, line: int, side: int) -> None:
        """Learn that a line is that side of the lane."""
        gap, shared, variance = self.side_gap(line, side)
        gain = shared / (variance + 1e-6)
        self.mean, self.covariance = self.mean - gain * gap, self.covariance - gain[:, None] * shared


def _bend_spread(mean: FloatArray) -> float:
    return _LEAST_BEND + _BEND_SHARE * min(float(np.abs(mean[CURVATURE : CENTRE - 1]).max()), 0.3)
