"""The centre line of the paint that one or several polygons outline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tpdnet_core.lane import FloatArray

CUTS = 32
KNOTS = 24
STIFFNESS = 0.004
"""A bend of 1 in dx/dy costs as much as missing the paint by this share of the image's height."""


@dataclass(frozen=True, eq=False)
class Paint:
    """A polygon, cut by evenly spaced rows. Arrays are (CUTS,), nearest first."""

    ys: FloatArray
    middles: FloatArray
    widths: FloatArray
    trust: FloatArray
    """0..1. Low where a row cuts a slanted end, so that its middle is not the line's."""
    bottom: float
    top: float

    @property
    def rise_px(self) -> float:
        return self.bottom - self.top

    @property
    def length_px(self) -> float:
        return float(np.hypot(np.ptp(self.middles), self.rise_px))

    @property
    def thickness_px(self) -> float:
        """Across the line, rather than along a row."""
        return float(self.widths.mean()) * self.rise_px / self.length_px


def cut(polygon: FloatArray) -> Paint:
    """Cut a finite (n, 2) polygon that spans more than one y."""
    (x0, y0), (x1, y1) = polygon.T, np.roll(polygon, -1, axis=0).T
    bottom, top = float(y0.max()), float(y0.min())
    ys = bottom + (top - bottom) * (np.arange(CUTS) + 0.5) / CUTS
    crossed = (y0 <= ys[:, None]) != (y1 <= ys[:, None])
    xs = x0 + (ys[:, None] - y0) * (x1 - x0) / np.where(y0 == y1, 1.0, y1 - y0)
    left = np.where(crossed, xs, np.inf).min(axis=1)
    right = np.where(crossed, xs, -np.inf).max(axis=1)
    widths = right - left
    # Perspective makes the width linear in y. A narrower row has lost paint on one side.
    inner = slice(CUTS // 5, -(CUTS // 5))
    expected = np.polyval(np.polyfit(np.arange(CUTS)[inner], widths[inner], 1), np.arange(CUTS))
    error_px = np.maximum(expected - widths, 0) / 2
    trust = 1 / (1 + (error_px / (0.5 + 0.05 * np.abs(expected))) ** 2) ** 2
    return Paint(ys, (left + right) / 2, widths, trust, bottom, top)


def centre_line(pieces: Sequence[Paint], image_height: int) -> FloatArray:
    """(KNOTS, 2), nearest first: one smooth line through the pieces, and across the gaps between them.

    Knots crowd towards the far end, where perspective puts the bends.
    """
    bottom, top = max(piece.bottom for piece in pieces), min(piece.top for piece in pieces)
    pieces = [piece for piece in pieces if not any(_runs_beside(piece, other) for other in pieces)]
    knots = top + (bottom - top) * (np.geomspace(1, 8, KNOTS) - 1) / 7
    ys = np.concatenate([piece.ys for piece in pieces])
    xs = np.concatenate([piece.middles for piece in pieces])
    # The square root gives a far dash a say, though it is a few rows tall.
    weights = np.concatenate([piece.trust * np.sqrt(piece.rise_px) for piece in pieces])
    weights /= weights.sum()

    place = np.interp(ys, knots, np.arange(KNOTS))
    blend = np.maximum(1 - np.abs(place[:, None] - np.arange(KNOTS)), 0)
    bends = np.diff(np.diff(np.eye(KNOTS), axis=0) / np.diff(knots)[:, None], axis=0)
    root = np.sqrt(weights)
    system = np.vstack([blend * root[:, None], STIFFNESS * image_height * bends])
    fitted = np.linalg.lstsq(system, np.concatenate([xs * root, np.zeros(KNOTS - 2)]), rcond=None)[0]
    return np.column_stack([fitted, knots])[::-1]


def _runs_beside(short: Paint, long: Paint) -> bool:
    """A dash beside a solid line would pull a kink into it."""
    shared_px = min(short.bottom, long.bottom) - max(short.top, long.top)
    return short.rise_px < 0.7 * long.rise_px and shared_px > 0.5 * short.rise_px
