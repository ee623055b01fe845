"""The motion that all lines of an image share, because it is the vehicle's.

It has four modes: turning shifts the lines, moving sideways shears them, a curve bends their far ends, and
pitching lifts them. Only these modes have speeds. So smoothing does not lag behind steady motion, an unseen
line moves with the seen ones, and one bad detection cannot send its line flying.
"""

import math

import numpy as np
import scipy

from tpdnet_core.bundle import Bundle
from tpdnet_core.lane import FloatArray

SHEAR, LIFT = 1, 3
_NOISE_WIDTHS = 0.003
"""The error of an ordinary detection, across the line."""
_LAG_WIDTHS = 0.006
"""A lasting error of this size doubles the filter's pace."""
_LAG_S = 0.15
_COAST_S = 0.15
_MOST_SHEAR_HEIGHTS = 0.4
"""In one step. Lanes repeat, so a shear of a whole lane a step would seem to fit for ever."""
_RIDGE = 1e-3 * np.eye(4)
_BEND_DEPTH = 0.03
_SLOPE_POINTS = 3


class SharedMotion:
    """A critically damped alpha-beta filter over the four modes, which hurries when it falls behind."""

    def __init__(self, smoothing_s: float) -> None:
        self._smoothing_s = smoothing_s
        self._speeds = np.zeros(4)
        self._lag = np.zeros(4)

    def shift_px(self, modes: FloatArray, step_s: float, depth_px: float) -> FloatArray:
        """How far each x with these `line_modes` moves in `step_s`. The road spans `depth_px` rows."""
        if abs(self._speeds[SHEAR]) * min(step_s, 0.1) > _MOST_SHEAR_HEIGHTS * depth_px:
            self._speeds[:] = 0
        return (self._speeds * step_s).dot(modes)

    def coast(self, step_s: float) -> None:
        """No line is seen: slow down."""
        self._speeds *= math.exp(-step_s / _COAST_S)

    def correct(
        self,
        lines: Bundle,
        modes: FloatArray,
        errors: FloatArray,
        known: FloatArray,
        step_s: float,
        width: int,
    ) -> tuple[FloatArray, float]:
        """Take each point's modes and error in x. `known` is 1 where it has a track, and else 0.

        Returns how much of each mode the errors share, and the part of an error to correct now.
        """
        # A line counts for less the flatter it lies, and the further off it is.
        squares = (_NOISE_WIDTHS * width) ** 2 * (1 + modes[LIFT] * modes[LIFT]) + errors * errors
        weights = known / np.add.reduceat(squares, lines.firsts)[lines.owners]
        weighted = modes * (weights / weights.dot(known))
        gram = weighted.dot(modes.T)
        shared = scipy.linalg.lapack.dposv(gram + _RIDGE, weighted.dot(errors))[1]
        if not self._smoothing_s:
            return shared, 1.0
        self._lag += (shared - self._lag) * -math.expm1(-step_s / _LAG_S)
        hurry = 1 + float(self._lag.dot(gram).dot(self._lag)) / (_LAG_WIDTHS * width) ** 2
        keep = math.exp(-step_s / self._smoothing_s * hurry)
        self._speeds += (1 - keep) ** 2 / step_s * shared
        return shared, 1 - keep**2


def line_modes(lines: Bundle, horizon_px: float, height: int) -> FloatArray:
    """(4, points): how each x moves with each mode."""
    xs, ys, index = lines.xs, lines.ys, np.arange(len(lines.xs))
    above = np.maximum(index - _SLOPE_POINTS, lines.firsts[lines.owners])
    below = np.minimum(index + _SLOPE_POINTS, lines.lasts[lines.owners])
    modes = np.empty((4, len(ys)))
    modes[0] = 1
    modes[SHEAR] = depth = np.maximum(ys - horizon_px, 0) / max(height - horizon_px, 1)
    modes[2] = _BEND_DEPTH / (_BEND_DEPTH + depth)
    modes[LIFT] = (xs[below] - xs[above]) / np.maximum(ys[below] - ys[above], 1)
    return modes
