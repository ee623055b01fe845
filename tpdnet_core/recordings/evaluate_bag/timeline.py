"""A value over a whole recording, in constant memory."""

import math

import numpy as np
from numpy.typing import NDArray

BINS = 480


def bin_of(index: int, frames: int) -> int:
    """Which of at most BINS equal stretches of frames holds this one."""
    return min(index, frames - 1) * min(BINS, frames) // frames


class Timeline:
    """In each stretch of frames: the least, mean and greatest value, and how far its interval reaches."""

    def __init__(self, frames: int) -> None:
        self._frames = max(frames, 1)
        bins = min(BINS, self._frames)
        self.low, self.high = np.full(bins, np.inf), np.full(bins, -np.inf)
        self.total, self.reach, self.count = np.zeros(bins), np.zeros(bins), np.zeros(bins, int)

    def add(self, index: int, value: float | None, reach: float = 0.0) -> None:
        """Take the value of the frame with this index. None and NaN leave a gap."""
        if value is None or not math.isfinite(value):
            return
        at = bin_of(index, self._frames)
        self.low[at], self.high[at] = min(self.low[at], value), max(self.high[at], value)
        self.total[at] += value
        self.reach[at] += reach if math.isfinite(reach) else 0.0
        self.count[at] += 1

    def extent(self) -> tuple[float, float]:
        """The values to show, with room for the usual interval. There must be a value."""
        filled = self.count > 0
        room = float(np.median(self.reach[filled] / self.count[filled]))
        return float(self.low.min()) - room, float(self.high.max()) + room

    def paths(self, bottom: float, top: float) -> dict[str, str]:
        """SVG paths of the "interval", the "range" and the "mean", in a box 1000 wide and 100 high."""
        filled = np.flatnonzero(self.count)
        step = 1000 / len(self.count)
        mean, reach = (each[filled] / self.count[filled] for each in (self.total, self.reach))

        def rows(values: NDArray) -> list[float]:
            return list(np.clip(100 * (top - values) / (top - bottom), 0, 100))

        def band(lows: NDArray, highs: NDArray) -> str:
            boxes = zip(filled * step, rows(lows), rows(highs), strict=True)
            return "".join(
                f"M{x:.2f} {high:.1f}h{step:.2f}V{low:.1f}H{x:.2f}z" for x, low, high in boxes if low > high
            )

        moves = np.where(np.diff(filled, prepend=-2) == 1, "L", "M")
        line = zip(moves, filled * step, rows(mean), strict=True)
        return {
            "interval": band(mean - reach, mean + reach),
            "range": band(self.low[filled], self.high[filled]),
            "mean": "".join(f"{move}{x:.2f} {y:.1f}h{step:.2f}" for move, x, y in line),
        }
