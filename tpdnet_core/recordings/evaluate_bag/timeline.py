"""A value over a whole recording, in constant memory."""

import math

import numpy as np

BINS = 480


class Timeline:
    """The least, mean and greatest value in each of at most BINS stretches of frames."""

    def __init__(self, title: str, frames: int) -> None:
        self.title, self.frames = title, max(frames, 1)
        bins = min(BINS, self.frames)
        self.low, self.high = np.full(bins, np.inf), np.full(bins, -np.inf)
        self.total, self.count = np.zeros(bins), np.zeros(bins, int)

    def add(self, index: int, value: float | None) -> None:
        """Take the value of the frame with this index. None and NaN leave a gap."""
        if value is None or not math.isfinite(value):
            return
        at = min(index, self.frames - 1) * len(self.count) // self.frames
        self.low[at], self.high[at] = min(self.low[at], value), max(self.high[at], value)
        self.total[at] += value
        self.count[at] += 1

    def paths(self, width: float, height: float) -> tuple[str, str, float, float]:
        """SVG paths of the range and of the mean, and the values at the bottom and the top."""
        filled = np.flatnonzero(self.count)
        bottom, top = float(self.low[filled].min()), float(self.high[filled].max())
        if top - bottom < 1e-6:
            bottom, top = (0.0, max(1.0, top)) if bottom >= 0 else (bottom, 0.0)
        step, scale = width / len(self.count), height / (top - bottom)
        band, line, previous = [], [], -2
        for at in filled.tolist():
            values = self.high[at], self.low[at], self.total[at] / self.count[at]
            high, low, mean = (height - (value - bottom) * scale for value in values)
            band.append(f"M{at * step:.1f} {high:.1f}h{step:.1f}V{low:.1f}h{-step:.1f}z")
            line.append(f"{'L' if at == previous + 1 else 'M'}{at * step:.1f} {mean:.1f}h{step:.1f}")
            previous = at
        return "".join(band), "".join(line), bottom, top
