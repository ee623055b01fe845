"""The motion that all lines of an image share, because it is the vehicle's.

It has four modes: turning shifts the lines, moving sideways shears them, a curve bends their far ends, and
pitching lifts them. Only these modes have speeds. So smoothing does not lag behind steady motion, an unseen
line moves with the seen ones, and one bad detection cannot send its line flying.
"""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import scipy

from tpdnet_core.lane import FloatArray

_NOISE_WIDTHS = 0.003
"""The error of an ordinary detection, across the line."""
_LAG_WIDTHS = 0.006
"""A lasting error of this size doubles the filter's pace."""
_LAG_S = 0.15
_COAST_S = 0.15
_RIDGE = 1e-3 * np.eye(4)
_BEND_DEPTH = 0.03
_SLOPE_POINTS = 3


class SharedMotion:
    """A critically damped alpha-beta filter over the four modes, which hurries when it falls behind."""

    def __init__(self, smoothing_s: float) -> None:
        self._smoothing_s = smoothing_s
        self._speeds = np.zeros(4)
        self._lag = np.zeros(4)

    def shift_px(self, modes: FloatArray, step_s: float) -> FloatArray:
        """How far the x of a line with these `line_modes` moves in `step_s`."""
        return modes @ (self._speeds * step_s)

    def coast(self, step_s: float) -> None:
        """No line is seen: slow down."""
        self._speeds *= math.exp(-step_s / _COAST_S)

    def correct(
        self, seen: Sequence[tuple[FloatArray, FloatArray]], step_s: float, width: int
    ) -> tuple[FloatArray, float]:
        """Take the modes and the errors in x of each seen line.

        Returns how much of each mode the errors share, and the part of an error to correct now.
        """
        # A line counts for less the flatter it lies, and the further off it is.
        weights = [
            1 / ((_NOISE_WIDTHS * width) ** 2 * (len(errors) + modes[:, 3] @ modes[:, 3]) + errors @ errors)
            for modes, errors in seen
        ]
        modes, errors = (np.concatenate(part) for part in zip(*seen, strict=True))
        point_weights = np.array(weights).repeat([len(line) for line, _ in seen])
        weighted = modes.T * (point_weights / point_weights.sum())
        gram = weighted @ modes
        shared = scipy.linalg.lapack.dposv(gram + _RIDGE, weighted @ errors)[1]
        if not self._smoothing_s:
            return shared, 1.0
        self._lag += (shared - self._lag) * -math.expm1(-step_s / _LAG_S)
        hurry = 1 + self._lag @ gram @ self._lag / (_LAG_WIDTHS * width) ** 2
        keep = math.exp(-step_s / self._smoothing_s * hurry)
        self._speeds += (1 - keep) ** 2 / step_s * shared
        return shared, 1 - keep**2


def line_modes(xs: FloatArray, ys: FloatArray, horizon_px: float, height: int) -> FloatArray:
    """(n, 4): how each x of a line, top first, moves with each mode."""
    modes, (above, below) = np.empty((len(ys), 4)), _neighbours(len(ys))
    modes[:, 0] = 1
    modes[:, 1] = depth = np.maximum(ys - horizon_px, 0) / max(height - horizon_px, 1)
    modes[:, 2] = _BEND_DEPTH / (_BEND_DEPTH + depth)
    modes[:, 3] = (xs[below] - xs[above]) / np.maximum(ys[below] - ys[above], 1)
    return modes


@lru_cache
def _neighbours(count: int) -> tuple[np.ndarray, np.ndarray]:
    """For each point of a line, the two between which its slope is taken."""
    index = np.arange(count)
    return np.maximum(index - _SLOPE_POINTS, 0), np.minimum(index + _SLOPE_POINTS, count - 1)
