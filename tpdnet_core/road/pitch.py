"""The vehicle's pitch against the road, from the fact that a lane keeps its width.

Rays are in the vehicle frame throughout. A ray's dip is height / distance of the point that it hits. With
the pitch wrong by `error`, a lane of width w reads as w (dip + error) / dip. So width x dip is a straight
line in dip, whose root is the error.
"""

import math

import numpy as np

from tpdnet_core.lane import FloatArray

MAX_CORRECTION_RAD = math.radians(5)
_DIPS = np.geomspace(0.025, 0.6, 32)
_MIN_SAMPLES = 5
_MIN_WIDTH_HEIGHTS = 0.5
_POINT_NOISE_RAD = 0.004
_TAPER_RAD = math.radians(0.05)
"""The pitch that the uneven width of an ordinary lane feigns."""
_SWING_RAD_PER_SQRT_S = math.radians(2.0)
_HOLD_S = 1.0
_BIAS_S = 10.0


def pitched(rays: FloatArray, pitch_rad: float) -> FloatArray:
    """(..., 3) rays, turned nose down about y."""
    cos, sin = math.cos(pitch_rad), math.sin(pitch_rad)
    return rays @ np.array([[cos, 0, -sin], [0, 1, 0], [sin, 0, cos]])


class PitchFilter:
    """A correction to the mounting's pitch. Without two lines it returns to its long-term mean."""

    def __init__(self) -> None:
        self.correction_rad = 0.0
        self._variance = MAX_CORRECTION_RAD**2
        self._bias_rad = 0.0
        self._measured_s = 0.0

    def update(self, rays: FloatArray, step_s: float) -> None:
        """Take the (lines, points, 3) rays of one frame's lines, left to right and nearest first."""
        self._variance = min(self._variance + _SWING_RAD_PER_SQRT_S**2 * step_s, MAX_CORRECTION_RAD**2)
        prior_rad = estimate_rad = self.correction_rad
        precision = 0.0
        for _ in range(4):  # a large error bends curves and hides far points, so look again after one
            errors, variances = _errors_by_lane(pitched(rays, estimate_rad))
            plausible = np.abs(estimate_rad + errors) < MAX_CORRECTION_RAD
            if not plausible.any():
                break
            error_rad, precision = _consensus(
                errors[plausible], variances[plausible], prior_rad - estimate_rad, self._variance
            )
            estimate_rad += error_rad
            if abs(error_rad) < math.radians(0.5):
                break
        if not precision:
            self.correction_rad += (self._bias_rad - prior_rad) * -math.expm1(-step_s / _HOLD_S)
            return
        self.correction_rad, self._variance = estimate_rad, 1 / precision
        self._measured_s = min(self._measured_s + step_s, _BIAS_S)
        self._bias_rad += (estimate_rad - self._bias_rad) * step_s / self._measured_s


def _errors_by_lane(rays: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The pitch error that each pair of neighbouring lines implies, and its variance."""
    bearings = np.full((len(rays), len(_DIPS)), np.nan)
    for row, line in zip(bearings, rays, strict=True):
        forward, left, up = line[line[:, 0] > 0.1][::-1].T
        if len(forward) > 1:
            row[:] = np.interp(_DIPS, -up / forward, left / forward, left=np.nan, right=np.nan)
    sideways = bearings / _DIPS
    centre = (sideways[:-1] + sideways[1:]) / 2
    heading = np.diff(centre) / np.diff(1 / _DIPS)
    gaps = bearings[:-1] - bearings[1:]
    gaps = (gaps[:, 1:] + gaps[:, :-1]) / 2 / np.hypot(1, heading)
    dips = (_DIPS[1:] + _DIPS[:-1]) / 2
    shared = np.abs(heading) < 0.5
    enough = shared.sum(axis=1) >= _MIN_SAMPLES
    shared, gaps, centre = shared[enough], np.where(shared, gaps, 0)[enough], centre[enough]

    count = shared.sum(axis=1)
    mean_dip = shared @ dips / count
    centred = (dips - mean_dip[:, None]) * shared
    spread = (centred**2).sum(axis=1) / count
    width = (centred * gaps).sum(axis=1) / count / spread
    lane = width > _MIN_WIDTH_HEIGHTS
    width = np.where(lane, width, 1)
    errors = gaps.sum(axis=1) / count / width - mean_dip
    # A line far to the side lies flat in the image, so its x is less certain.
    aside = np.nansum(np.abs(centre[:, 1:]) * shared, axis=1) / count
    variances = (_POINT_NOISE_RAD / width) ** 2 * (1 + aside**2) * (1 + mean_dip**2 / spread) / 4
    return errors[lane], variances[lane] + _TAPER_RAD**2


def _consensus(
    errors: FloatArray, variances: FloatArray, prior: float, variance: float
) -> tuple[float, float]:
    """The weighted mean and its precision, with lanes that fork or taper outvoted by the rest."""
    values, variances = np.append(errors, prior), np.append(variances, variance)
    surprise = (values[:, None] - values) ** 2 / variances
    best = np.argmin(np.log1p(surprise[:, :-1] / 4).sum(axis=1) + surprise[:, -1] / 2)
    weights = 1 / variances
    weights[:-1] /= 1 + surprise[best, :-1] / 9
    return float(weights @ values / weights.sum()), float(weights.sum())
