"""From the last stage's candidates to lanes: threshold, Line-IoU NMS and points (Eq. 58-59)."""

import math
from typing import NamedTuple

import numpy as np

from tpdnet_core.config import DecodeConfig
from tpdnet_core.errors import TpdnetError
from tpdnet_core.geometry import REFERENCE_WIDTH_PX, ROWS, left_to_right
from tpdnet_core.inference.preprocess import View
from tpdnet_core.lane import FloatArray, Lane, LaneType

_ROW = np.arange(ROWS)


class Proposals(NamedTuple):
    """One image's M candidates, in unit coordinates."""

    confidence: FloatArray
    dashed: FloatArray
    """Probability of a dashed line, against a solid one."""
    start: FloatArray
    """Height of the near end."""
    end: FloatArray
    """Height of the far end."""
    xs: FloatArray
    """(M, N)."""

    @classmethod
    def unpack(cls, packed: FloatArray) -> "Proposals":
        """From the (M, 4 + N) array that every runtime returns, in the order of the fields."""
        return cls(packed[:, 0], packed[:, 1], packed[:, 2], packed[:, 3], packed[:, 4:])


def decode(proposals: Proposals, view: View, config: DecodeConfig, aspect: float) -> list[Lane]:
    """Lanes in source pixels, left to right. `aspect` is the input's height over its width."""
    if not all(np.isfinite(field).all() for field in proposals):
        raise TpdnetError("the network's output is not finite")
    ranked = np.argsort(-proposals.confidence, kind="stable")
    ranked = ranked[proposals.confidence[ranked] >= config.confidence]
    confidence, dashed, start, end, xs = (field[ranked] for field in proposals)
    end_row = np.minimum(end, 1) * (ROWS - 1)
    rows = _rows(xs, np.round(start * (ROWS - 1)), end_row)
    lanes = []
    for i in _suppress(xs, rows, config, aspect):
        kind = LaneType.DASHED if dashed[i] > 0.5 else LaneType.SOLID
        sure = max(dashed[i], 1 - dashed[i]) >= config.type_confidence
        points = view.to_pixels(_points(xs[i], rows[i], float(end_row[i])))
        lanes.append(Lane(points, float(confidence[i]), kind if sure else LaneType.UNKNOWN))
    return left_to_right(lanes)


def _rows(xs: FloatArray, start_row: FloatArray, end_row: FloatArray) -> np.ndarray:
    """(M, N) bool: rows in the image from start to end, and on downward while x stays inside."""
    inside = (xs >= 0) & (xs <= 1)
    cuts = ~inside & (start_row[:, None] >= _ROW)
    last_cut = np.where(cuts, _ROW, -1).max(axis=1, keepdims=True)
    return inside & (last_cut < _ROW) & (end_row[:, None] + 1e-3 >= _ROW)


def _suppress(xs: FloatArray, rows: np.ndarray, config: DecodeConfig, aspect: float) -> list[int]:
    """Greedy NMS over candidates that are sorted best first."""
    limit = config.nms_gap_px / (REFERENCE_WIDTH_PX - 1)
    slope = np.gradient(xs, axis=1) * ((ROWS - 1) / aspect) if config.nms_across_lane else np.zeros_like(xs)
    across = 1 / np.sqrt(1 + slope * slope)
    alive = rows.sum(axis=1) >= 2
    kept: list[int] = []
    while alive.any() and len(kept) != config.max_lanes:
        best = int(alive.argmax())
        kept.append(best)
        excess = (np.abs(xs - xs[best]) * across[best] - limit) * rows
        alive &= excess @ rows[best] >= 0
    return kept


def _points(xs: FloatArray, rows: np.ndarray, end_row: float) -> FloatArray:
    """The points on the rows, and past the outermost ones to the image's side and to the exact end."""
    row = _ROW[rows]
    points = np.empty((len(row) + 2, 2))
    points[1:-1, 0], points[1:-1, 1] = xs[rows], row
    near = _continued(points[2].tolist(), points[1].tolist(), float(row[0]))
    far = _continued(points[-3].tolist(), points[-2].tolist(), end_row - float(row[-1]))
    points[0], points[-1] = near or 0, far or 0
    return points[(0 if near else 1) : (None if far else -1)] / (1, ROWS - 1)


def _continued(before: list[float], last: list[float], by_rows: float) -> tuple[float, float] | None:
    """The point up to `by_rows` (at most 1) past `last` and still in the image, unless it is very near."""
    x, row = last
    step_x, step_row = (x - before[0]) / abs(row - before[1]), math.copysign(1, row - before[1])
    room = 1 - x if step_x > 0 else x
    by_rows = min(by_rows, 1, room / max(abs(step_x), 1e-9))
    return (x + by_rows * step_x, row + by_rows * step_row) if by_rows > 0.05 else None
