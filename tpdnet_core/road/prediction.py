"""How the belief ages as the vehicle drives on: the Kalman filter's prediction.

The camera does not see the road under the vehicle, so a road that points aside further ahead has either bent
in between, or the vehicle stands at an angle to it. In a bend, and just after one, the vehicle is taken to
point along its lane. Where the seen road is straight, it may point anywhere. Lengths are in camera heights.
"""

import math
from functools import lru_cache

import numpy as np

from tpdnet_core.lane import FloatArray
from tpdnet_core.road.belief import (
    BEND_COVARIANCE,
    BENDS,
    BIAS,
    CENTRE,
    CURVATURE,
    DRIFT,
    HEADING,
    HILL,
    LINES,
    SWING,
    USUAL,
    WIDTH,
    Belief,
    bend_spread,
)
from tpdnet_core.road.spine import KNOTS, knot_shares

# These wander about zero by their USUAL spread, with a time constant.
_SWING_S, _HILL_S, _HEADING_S, _DRIFT_S = 1.0, 2.0, 0.7, 3.0
_DRIFT_IN_BEND, _DRIFT_IN_BEND_S = 0.1, 0.3
_FAST_DRIFT_SHARE = 0.6
"""A fast drift, as in a lane change, also changes faster."""
_LEAST_DRIFT, _SLIP_RAD = 0.02, 0.006
"""With odometry, the drift that the heading does not explain: this much, and this share of the speed."""
_BIAS_PER_SQRT_S, _CENTRE_PER_SQRT_S, _WIDTH_PER_SQRT_S = math.radians(0.02), 0.03, 0.025
_WIDTH_IN_BEND, _TIGHT_BEND = 20.0, 0.025
"""The width's variance grows so many times faster in a tight bend: lanes widen there, and ramps merge."""
_ODOMETRY_RAD_PER_SQRT_S, _YAW_RATE_SHARE = 0.008, 0.05
_CREEPING, _TURNING_RAD_PER_S = 0.5, 0.05
_USUAL_SPEED, _USUAL_SIDEWAYS_ACCELERATION, _CLEAR_BEND = 10.0, 1.0, 0.018
_RENEWAL_S, _RENEWAL_HEIGHTS = 0.7, 7.0
"""The curvatures are uncertain anew after this time or, with odometry, this distance."""
_BEND_MEMORY_S = 1.5
_TURN_MEMORY_S, _TURN_LASTS_S = 0.1, 0.4
"""A vehicle that has just turned across a straight lane may go on turning."""
_IDENTITY = np.eye(LINES)
_BENDS_STAY = _IDENTITY[0, : len(KNOTS)]


class Predictor:
    """Follows one belief."""

    def __init__(self) -> None:
        self.recent_bend = 0.0
        """The curvature of the road that is best seen. It fades slowly, as that road is yet to be driven."""
        self._heading_rad = self._turn_rad_per_s = 0.0

    def advance(
        self, belief: Belief, step_s: float, motion: tuple[float, float] | None, lever: float, lines: int
    ) -> None:
        """Age by `step_s`, and make room for a new frame's `lines`. `motion` is the speed and the yaw rate.

        The lane drifts aside at the speed times its heading, plus a rest. In a bend that link tells how the
        unseen road under the vehicle runs, so there a usual speed stands in for odometry. An origin that
        is `lever` ahead of the rear axle sees the lane turned by the bend in between, without any drift.
        """
        values = belief.mean.tolist()
        bend = abs(values[CURVATURE + 1])
        link = min(bend / _CLEAR_BEND, 1.0) ** 2
        kept_heading, heading_noise = self._heading_change(values, step_s, motion)
        if motion is None:
            speed = min(_USUAL_SPEED, math.sqrt(_USUAL_SIDEWAYS_ACCELERATION / (bend + 1e-9)))
            linked_speed, renewal = link * speed, step_s / _RENEWAL_S
            usual = math.hypot(USUAL[DRIFT], _FAST_DRIFT_SHARE * values[DRIFT])
            rest = usual + link * (_DRIFT_IN_BEND - usual)
            rest_s = 1 / ((1 - link) / _DRIFT_S + link / _DRIFT_IN_BEND_S)
        else:
            speed = linked_speed = motion[0]
            rest, rest_s = _LEAST_DRIFT + _SLIP_RAD * abs(speed), _DRIFT_S
            renewal = step_s * abs(speed) / _RENEWAL_HEIGHTS

        change, noise = _IDENTITY.copy(), np.zeros(LINES)
        change[SWING, SWING], noise[SWING] = _wander(belief.refines_pitch * USUAL[SWING], step_s / _SWING_S)
        change[HILL, HILL], noise[HILL] = _wander(USUAL[HILL], step_s / _HILL_S)
        kept_drift, noise[DRIFT] = _wander(rest, step_s / rest_s)
        noise[BIAS] = belief.refines_pitch * _BIAS_PER_SQRT_S**2 * step_s
        noise[HEADING], noise[CENTRE] = heading_noise, _CENTRE_PER_SQRT_S**2 * step_s
        noise[WIDTH] = _WIDTH_PER_SQRT_S**2 * step_s * (1 + _WIDTH_IN_BEND * min(bend / _TIGHT_BEND, 1) ** 4)
        change[BENDS, BENDS] = moved = _moved_knots(round(speed * step_s, 3))
        change[HEADING, HEADING], change[HEADING, CURVATURE] = kept_heading, lever * (1 - kept_heading)
        if motion:
            change[HEADING, BENDS] = speed * step_s / 2 * (moved[0] + _BENDS_STAY)
        change[DRIFT, DRIFT], change[DRIFT, HEADING] = kept_drift, -linked_speed * kept_drift
        change[DRIFT, CURVATURE] = -linked_speed * lever * (1 - kept_drift)
        # Whatever turns the lane also changes its drift, and the drift moves its centre.
        spill = _IDENTITY.copy()
        spill[DRIFT, HEADING], spill[CENTRE, HEADING] = linked_speed, linked_speed * step_s / 2
        spill[CENTRE, DRIFT] = change[CENTRE, DRIFT] = step_s / 2

        mean = change.dot(belief.mean[:LINES])
        covariance = change.dot(belief.covariance[:LINES, :LINES]).dot(change.T)
        covariance.ravel()[:: LINES + 1] += noise
        covariance[BENDS, BENDS] += renewal * bend_spread(values) ** 2 * BEND_COVARIANCE
        if motion:
            mean[HEADING] -= _moving(motion) * motion[1] * step_s
        belief.start_frame(spill.dot(mean), spill.dot(covariance).dot(spill.T), lines)

    def _heading_change(
        self, values: list[float], step_s: float, motion: tuple[float, float] | None
    ) -> tuple[float, float]:
        """The share of the heading that stays, and the variance that it gains."""
        seen_bend = abs(sum(values[CURVATURE + 2 : CURVATURE + 5])) / 3
        self.recent_bend = max(seen_bend, self.recent_bend * math.exp(-step_s / _BEND_MEMORY_S))
        straight = 1 - min(self.recent_bend / _CLEAR_BEND, 1.0) ** 2
        turn_rad_per_s, self._heading_rad = (values[HEADING] - self._heading_rad) / step_s, values[HEADING]
        self._turn_rad_per_s += (turn_rad_per_s - self._turn_rad_per_s) * min(step_s / _TURN_MEMORY_S, 1.0)
        turning = straight * self._turn_rad_per_s**2 * _TURN_LASTS_S * step_s
        if motion:
            noise = (_ODOMETRY_RAD_PER_SQRT_S**2 + (_YAW_RATE_SHARE * motion[1]) ** 2) * step_s
            return 1.0, _moving(motion) * (turning + noise)
        # Only a slow vehicle can cross its lane at a steep angle, and it takes long to straighten up.
        slowness = 1 + straight * (values[HEADING] / USUAL[HEADING]) ** 2
        kept, noise = _wander(USUAL[HEADING] * math.sqrt(slowness), step_s / _HEADING_S / slowness)
        return kept, turning + noise


def _moving(motion: tuple[float, float]) -> float:
    """From 0 to 1. While the vehicle stands, its view of the road stays, whatever its gyroscope's bias."""
    return min((motion[0] / _CREEPING) ** 2 + (motion[1] / _TURNING_RAD_PER_S) ** 2, 1.0)


def _wander(spread: float, time_constants: float) -> tuple[float, float]:
    """The share that stays of a value that wanders about zero, and the variance that it gains."""
    kept = math.exp(-time_constants)
    return kept, spread**2 * (1 - kept**2)


@lru_cache(maxsize=8)
def _moved_knots(driven: float) -> FloatArray:
    return knot_shares(KNOTS + driven)
