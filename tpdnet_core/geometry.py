"""The row grid, and lanes as functions of the row."""

from collections.abc import Sequence

import numpy as np

from tpdnet_core.bundle import Bundle
from tpdnet_core.lane import FloatArray, Lane

ROWS = 72
"""N of Eq. 1."""
REFERENCE_WIDTH_PX = 800
"""The paper's input width. Its pixel constants are stated for this width."""
_NOWHERE = np.array([[np.nan, 0.0]])
_ROW_SHARES = np.linspace(1, 0, ROWS)


def row_ys(height_px: float) -> FloatArray:
    """y of the grid's rows (Eq. 2): row 0 is the bottom pixel row, the last one is the top one."""
    return (height_px - 1) * _ROW_SHARES


def xs_at(points: FloatArray, ys: FloatArray) -> FloatArray:
    """x of a polyline at each y, by linear interpolation; NaN beyond its ends."""
    if len(points) < 2:
        return np.full(np.shape(ys), np.nan)
    x, y = points[np.argsort(points[:, 1], kind="stable")].T
    within = (ys >= y[0] - 1e-3) & (ys <= y[-1] + 1e-3)
    return np.where(within, np.interp(ys, y, x), np.nan)


def every_xs_at(lanes: Sequence[Lane], ys: FloatArray) -> FloatArray:
    """(lanes, rows): `xs_at` of each lane."""
    return Bundle.of([lane.points if len(lane.points) > 1 else _NOWHERE for lane in lanes]).xs_at(ys)


def x_extended(points: FloatArray, ys: FloatArray | float, part: int = 3) -> FloatArray:
    """x at each y of the straight line through the lowest third, or other `part`, of a polyline."""
    lowest = points[np.argsort(-points[:, 1], kind="stable")[: max(2, len(points) // part)]]
    dx, dy = (lowest - lowest.mean(axis=0)).T
    return lowest[:, 0].mean() + (ys - lowest[:, 1].mean()) * (dx @ dy) / max(dy @ dy, 1e-9)


def left_to_right(lanes: Sequence[Lane]) -> list[Lane]:
    """Order lanes by their mean gap over shared rows; those that share none, by their extensions."""
    if len(lanes) < 2:
        return list(lanes)
    every_y = np.concatenate([lane.points[:, 1] for lane in lanes])
    ys = np.linspace(every_y.max(), every_y.min(), ROWS)
    xs = every_xs_at(lanes, ys)
    gaps = xs[:, None] - xs[None]
    shared = np.isfinite(gaps)
    gap = gaps.sum(axis=2, where=shared)
    places = (gap > 0).sum(axis=1).tolist()
    if sorted(places) == list(range(len(lanes))):  # the usual case, which needs no extensions
        return [lanes[places.index(place)] for place in range(len(lanes))]
    bottom = np.array([x_extended(lane.points, ys[0]) for lane in lanes])
    gap = np.where(shared.any(axis=2), gap, bottom[:, None] - bottom[None])
    return [lanes[i] for i in np.lexsort((bottom, (gap > 0).sum(axis=1)))]
