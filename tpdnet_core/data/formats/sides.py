"""From the two drawn sides of a painted line to its middle."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tpdnet_core.data.formats.annotation import Shape
from tpdnet_core.lane import FloatArray

MAX_WIDTH = 0.7
"""Along a row, as a share of the distance below the horizon, and so of the camera's height above the road.

A double line has about 0.35, and a lane 2.5.
"""
HORIZON_ABOVE_PX = 25.0
"""Labels end about this far below it."""
ROWS = 48


def centres(sides: Sequence[Shape]) -> list[Shape]:
    """One shape for each set of polylines of one class that run close beside each other."""
    rising = [
        shape for shape in sides if len(shape.finite_points) > 1 and np.ptp(shape.finite_points[:, 1]) > 1
    ]
    horizon = min((shape.finite_points[:, 1].min() for shape in rising), default=0) - HORIZON_ABOVE_PX
    lines: list[list[Shape]] = []
    for shape in sorted(rising, key=lambda shape: -np.ptp(shape.finite_points[:, 1])):
        widths = [_width(line[0], shape, horizon) for line in lines]
        if min(widths, default=np.inf) < MAX_WIDTH:
            lines[int(np.argmin(widths))].append(shape)
        else:
            lines.append([shape])
    merged = [replace(line[0], points=_middle(line)) if len(line) > 1 else line[0] for line in lines]
    return merged + [shape for shape in sides if shape not in rising]


def _width(long: Shape, short: Shape, horizon: float) -> float:
    rows = np.linspace(short.finite_points[:, 1].min(), short.finite_points[:, 1].max(), ROWS)
    gaps = np.abs(_xs(long, rows) - _xs(short, rows))
    shared = np.isfinite(gaps)
    if long.name != short.name or shared.mean() < 0.5:
        return np.inf
    return float(gaps[shared].sum() / (rows[shared] - horizon).sum())


def _middle(line: Sequence[Shape]) -> FloatArray:
    """Where only the longest side goes on, the middle keeps its distance from it."""
    ys = line[0].finite_points[:, 1]
    rows = np.linspace(ys.min(), ys.max(), ROWS)
    longest = _xs(line[0], rows)
    shifts = [np.zeros(ROWS)]
    for side in line[1:]:
        gaps = _xs(side, rows) - longest
        if (shared := np.isfinite(gaps)).any():
            shifts.append(np.interp(rows, rows[shared], gaps[shared]))
    return np.column_stack([longest + (np.min(shifts, axis=0) + np.max(shifts, axis=0)) / 2, rows])


def _xs(shape: Shape, rows: FloatArray) -> FloatArray:
    xs, ys = shape.finite_points[np.argsort(shape.finite_points[:, 1])].T
    return np.interp(rows, ys, xs, left=np.nan, right=np.nan)
