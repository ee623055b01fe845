"""The pixels that the benchmarks' scorers join with thick lines: samples of a natural cubic spline."""

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.lapack import dgtsv

from tpdnet_core.lane import FloatArray

Pixels = NDArray[np.int32]
"""(2, n): xs and ys."""

CULANE_SAMPLES = 50
MAX_SAMPLES = 50_000
"""Of a CurveLanes lane. A real one has a few hundred."""
_FAR_PX = 1 << 20
_CULANE_POWERS = (np.arange(CULANE_SAMPLES) / CULANE_SAMPLES) ** np.arange(4)[:, None]


def culane_pixels(points: FloatArray) -> Pixels:
    """50 samples a segment, rounded from float32. Two points stay a single segment."""
    knots = _distinct(points.astype(np.float32))
    if len(knots) > 2:
        samples = (_cubics(knots)[0] @ _CULANE_POWERS).reshape(2, -1)
        return _whole(np.rint(np.concatenate([samples, knots[-1:].T], axis=1, dtype=np.float32)))
    return _whole(np.rint(knots[[0, -1]].T))


def curvelanes_pixels(points: FloatArray) -> Pixels:
    """One sample per pixel of each chord's length, truncated."""
    knots = _distinct(points.astype(float))
    if len(knots) < 2:
        return _whole(knots[[0, 0]].T)
    cubics, chords = _cubics(knots)
    step_px = max(1.0, chords.sum() / MAX_SAMPLES)
    counts = np.ceil(chords / step_px).astype(int)
    segment = np.repeat(np.arange(len(chords)), counts)
    along = (np.arange(len(segment)) - (np.cumsum(counts) - counts)[segment]) * step_px / chords[segment]
    samples = (cubics[:, segment] * along[:, None] ** np.arange(4)).sum(axis=2)
    return _whole(np.concatenate([samples, knots[-1:].T], axis=1))


def _distinct(points: FloatArray) -> FloatArray:
    """A repeated point has a chord of 0, by which the spline would divide."""
    moves = np.abs(points[1:] - points[:-1]).sum(axis=1) > 1e-9
    return points if moves.all() else points[np.concatenate([[True], moves])]


def _whole(samples: FloatArray) -> Pixels:
    return np.minimum(np.maximum(samples, -_FAR_PX), _FAR_PX).astype(np.int32)


def _cubics(knots: FloatArray) -> tuple[FloatArray, FloatArray]:
    """(2, segments, 4) coefficients of 1, u, u^2, u^3 for u in 0..1 along each chord, and the chords.

    scipy's CubicSpline gives the same, but its argument checks alone take longer than scoring a lane.
    """
    steps = (knots[1:] - knots[:-1]).T.astype(float)
    chords = np.hypot(steps[0], steps[1])
    slopes = steps / chords
    second = np.zeros((2, len(knots)))
    diagonal, bends = 2 * (chords[:-1] + chords[1:]), 6 * (slopes[:, 1:] - slopes[:, :-1])
    if len(knots) > 3:
        second[:, 1:-1] = dgtsv(chords[1:-1], diagonal, chords[1:-1], bends.T)[3].T
    else:
        second[:, 1:-1] = bends / diagonal
    cubics = np.empty((2, len(chords), 4))
    scale = chords * chords / 6
    cubics[..., 0] = knots[:-1].T
    cubics[..., 2] = 3 * scale * second[:, :-1]
    cubics[..., 3] = scale * (second[:, 1:] - second[:, :-1])
    cubics[..., 1] = steps - cubics[..., 2] - cubics[..., 3]
    return cubics, chords
