"""One shape for all lines of the road, and the pitch at which they fit it: an iterated Kalman filter.

Lengths are in camera heights, so that the same constants suit a lorry and a toy car. Line i is

    y = a_i + b x + c (x^2 + y^2) / 2 + d x^3 / 6

in the vehicle frame. Without d these are concentric circles, exact from a straight road to a hairpin; d is a
change of curvature ahead. A wrong pitch makes the lines fan out or close in, which no a_i can explain. The
gaps between the a_i change slowly, so the filter remembers them, while the rest may move with every frame.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tpdnet_core.lane import FloatArray
from tpdnet_core.road.mounting import Mounting

MAX_CORRECTION_RAD = math.radians(5)
MAX_RANGE_HEIGHTS = 45.0
"""Here a tenth of a degree of pitch moves a point by 8 % of its distance."""

_PITCH, _B, _C, _D, _LINES = range(5)
"""The state: these four, then the a of each line."""
_SPREADS = np.array([math.radians(2), 0.5, 0.05, 1e-4])
_MEMORIES_S = np.array([10.0, 200.0, 500.0, 1.0])
"""Each of the four wanders about zero with that spread and this time constant."""
_SIDEWAYS_PER_SQRT_S = 1.0
_GAP_PER_SQRT_S = 0.02
_JUMP_HEIGHTS = 0.3
_NEW_LINE_SPREAD = 10.0
_FIT_RANGE_HEIGHTS = 30.0
"""Further points hardly count: hills and S-bends do not fit the shape."""
_NOISE_RAD = 0.002
"""Of a tracked line, across it."""
_SAMPLES_PER_LINE, _SAMPLES_PER_LINE_S = 3.0, 30.0
"""A line's errors are alike from point to point and from frame to frame. It is worth this many samples."""
_MISFIT_WEIGHT = 9.0
_PULL_SHARE = 0.018
"""A point is drawn onto the shape from up to about this share of its distance."""
_MAX_ITERATIONS = 10
_HOLD_S = 1.0
_BIAS_S = 10.0


class Circle(NamedTuple):
    """y = a + b x + c (x^2 + y^2) / 2, in metres."""

    a: float
    b: float
    c: float


class _Comparison(NamedTuple):
    """Of each (line, point) with the shape. Errors and terms are zero where it is out of range."""

    points: FloatArray
    errors: FloatArray
    """In y."""
    weights: FloatArray
    """Turn squared errors into a line's mean squared error across it in the image, in radians."""
    terms: FloatArray
    """The derivatives of y by the state."""


class RoadShape:
    """Follows the road of one mounting."""

    def __init__(self, mounting: Mounting, refine_pitch: bool) -> None:
        self._mounting = mounting
        self._spreads = _SPREADS * (1 if refine_pitch else 1e-9, 1, 1, 1)
        self._state = np.zeros(_LINES)
        self._covariance = np.diag(self._spreads**2)
        self._ids: list[int] = []
        self._bias_rad = 0.0
        self._measured_s = 0.0

    @property
    def pitch_correction_rad(self) -> float:
        """To be added to the mounting's pitch."""
        return float(self._state[_PITCH])

    def circle(self, index: int) -> Circle:
        """The last update's line `index`, near the vehicle."""
        a, b, c = self._state[[_LINES + index, _B, _C]].tolist()
        return Circle(a * self._mounting.height_m, b, c / self._mounting.height_m)

    def update(
        self, rays: FloatArray, ids: Sequence[int], trust: Sequence[float], step_s: float
    ) -> FloatArray:
        """Take the (lines, points, 3) rays of each line, in the vehicle frame at the mounting's pitch.

        `trust` is from 0, for a predicted line, to 1.
        Returns their (lines, points, 2) places on the ground in metres, NaN where out of range. A point that
        is only a little off the shape is drawn onto it; a fork keeps its own course.
        """
        has_pair = sum(share > 0 for share in trust) > 1
        is_new = self._predict(ids, has_pair, step_s)
        samples = min(_SAMPLES_PER_LINE_S * step_s, _SAMPLES_PER_LINE)
        fit = self._correct(rays, np.reshape(trust, (-1, 1)), samples, tolerance=27.0 if is_new else 1.0)
        if has_pair:
            self._measured_s = min(self._measured_s + step_s, _BIAS_S)
            self._bias_rad += (self.pitch_correction_rad - self._bias_rad) * step_s / self._measured_s
        reach = _PULL_SHARE * np.hypot(1, fit.points[..., 0] - self._mounting.x_m / self._mounting.height_m)
        fit.points[..., 1] -= fit.errors / (1 + (fit.errors / reach) ** 4)
        return fit.points * self._mounting.height_m

    def _predict(self, ids: Sequence[int], has_pair: bool, step_s: float) -> bool:
        """Carry the state over to these lines, `step_s` later. Returns whether any of them is new."""
        places = {track_id: _LINES + i for i, track_id in enumerate(self._ids) if track_id}
        index = np.array([*range(_LINES), *(places.get(track_id, -1) for track_id in ids)])
        self._ids = list(ids)
        is_known = index[_LINES:] >= 0
        kept = np.exp(-step_s / _MEMORIES_S)
        carried = np.concatenate([kept, is_known])
        # One line says nothing of pitch. It then returns to its long-term mean: the mounting's error.
        swing_rad = (self._state[_PITCH] - self._bias_rad) * (1 if has_pair else math.exp(-step_s / _HOLD_S))
        self._state = self._state[index] * carried
        self._state[_PITCH] = self._bias_rad + swing_rad
        gaps = np.where(is_known, _GAP_PER_SQRT_S**2 * step_s, _NEW_LINE_SPREAD**2)
        self._covariance = self._covariance[index][:, index] * carried * carried[:, None]
        self._covariance += np.diag(np.concatenate([self._spreads**2 * (1 - kept**2), gaps]))
        self._covariance[_LINES:, _LINES:] += _SIDEWAYS_PER_SQRT_S**2 * step_s
        return not is_known.all()

    def _correct(self, rays: FloatArray, trust: FloatArray, samples: float, tolerance: float) -> _Comparison:
        """Gauss-Newton, in which a line that misfits counts for less as `tolerance` narrows to 1."""
        fit = self._compare(rays)
        # A line far from where the others place it has moved. Forget its gap, or that passes for pitch.
        sideways = _sideways(fit.errors, fit.weights * trust)[:, 0]
        jumps = np.square(sideways - np.sort(sideways)[len(sideways) // 2 :][:1]) * (trust[:, 0] > 0)
        self._covariance[_LINES:, _LINES:] += np.diag(jumps**2 / (jumps + _JUMP_HEIGHTS**2))
        prior, information = self._state, np.linalg.inv(self._covariance)
        for _ in range(_MAX_ITERATIONS):
            weights = fit.weights * trust
            weights *= samples / (
                _NOISE_RAD**2 + _MISFIT_WEIGHT * _misfits(fit.errors, weights) / tolerance**2
            )
            terms = fit.terms.reshape(-1, len(prior))
            weighted = terms.T * weights.ravel()
            self._covariance = np.linalg.inv(information + weighted @ terms)
            change = self._covariance @ (weighted @ fit.errors.ravel() + information @ (prior - self._state))
            self._state = self._state + change
            self._state[_PITCH] = max(-MAX_CORRECTION_RAD, min(self._state[_PITCH], MAX_CORRECTION_RAD))
            fit = self._compare(rays)
            if tolerance == 1 and abs(change[_PITCH]) < math.radians(0.1):
                break
            tolerance = max(tolerance / 3, 1)
        return fit

    def _compare(self, rays: FloatArray) -> _Comparison:
        mounting, (pitch, b, c, d) = self._mounting, self._state[:_LINES].tolist()
        cos, sin = math.cos(pitch), math.sin(pitch)
        rays = rays @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])
        points = mounting.meet_ground(rays) / mounting.height_m
        camera_x, camera_y = mounting.x_m / mounting.height_m, mounting.y_m / mounting.height_m
        usable = (np.abs(points[..., 0] - camera_x - MAX_RANGE_HEIGHTS / 2) <= MAX_RANGE_HEIGHTS / 2)[
            ..., None
        ]
        x, y = np.where(usable, points, 0).transpose(2, 0, 1)
        ahead, aside, rise = x - camera_x, y - camera_y, b + x * (c + d / 2 * x)
        terms = np.empty((*x.shape, len(self._state)))
        terms[..., _PITCH] = ahead * aside * (1 - c * y) - (1 + ahead * ahead) * rise
        terms[..., _B], terms[..., _C], terms[..., _D] = x, (x * x + y * y) / 2, x * x * x / 6
        terms[..., _LINES:] = np.eye(len(x))[:, None]
        terms *= usable
        scales = np.sqrt((1 + ahead * ahead) * (1 + (aside - ahead * rise) ** 2))
        doubts = 1 + np.square(np.square(ahead / _FIT_RANGE_HEIGHTS))
        return _Comparison(
            points=np.where(usable, points, np.nan),
            errors=y - terms[..., _B:] @ self._state[_B:],
            weights=usable[..., 0] / np.square(scales * doubts) / x.shape[1],
            terms=terms,
        )


def _sideways(errors: FloatArray, weights: FloatArray) -> FloatArray:
    """(lines, 1): the mean error of each line."""
    return (weights * errors).sum(axis=1, keepdims=True) / (weights.sum(axis=1, keepdims=True) + 1e-12)


def _misfits(errors: FloatArray, weights: FloatArray) -> FloatArray:
    """(lines, 1): by how much each line's course fits worse than the second best, in squared radians.

    A line that has only moved sideways is no misfit, and nor are all lines at once, as after a bump.
    Two lines always count in full, since one alone fits any pitch.
    """
    misfits = (weights * np.square(errors - _sideways(errors, weights))).sum(axis=1, keepdims=True)
    second_best = np.sort(misfits[weights.any(axis=1), 0])[:2].max(initial=0)
    return np.maximum(misfits - second_best, 0)
