"""Lane ordering accuracy (LOA), lane crossing rate (LCR) and smoothness error (SE)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tpdnet_core.geometry import REFERENCE_WIDTH_PX, row_ys, xs_at
from tpdnet_core.lane import Lane


@dataclass(frozen=True)
class TopologyCounts:
    """Counts of one frame. Add those of many frames, then read the rates."""

    pairs: int = 0
    """Adjacent lanes that share at least two rows of the grid."""
    ordered_pairs: int = 0
    """Pairs whose gap is positive on every shared row."""
    crossing_pairs: int = 0
    """Pairs whose gap takes both signs."""
    se_sum_px2: float = 0.0
    """Sum over lanes of the mean squared second difference of x."""
    se_lanes: int = 0
    """Lanes that span at least three rows."""

    def __add__(self, other: "TopologyCounts") -> "TopologyCounts":
        return TopologyCounts(
            self.pairs + other.pairs,
            self.ordered_pairs + other.ordered_pairs,
            self.crossing_pairs + other.crossing_pairs,
            self.se_sum_px2 + other.se_sum_px2,
            self.se_lanes + other.se_lanes,
        )

    @property
    def loa(self) -> float:
        """0..1; NaN without a pair."""
        return self.ordered_pairs / self.pairs if self.pairs else math.nan

    @property
    def lcr(self) -> float:
        """0..1; NaN without a pair."""
        return self.crossing_pairs / self.pairs if self.pairs else math.nan

    @property
    def se_px2(self) -> float:
        """In squared pixels of an 800-wide frame; NaN without a lane."""
        return self.se_sum_px2 / self.se_lanes if self.se_lanes else math.nan


def topology_counts(lanes: Sequence[Lane], width: int, height: int) -> TopologyCounts:
    """Count on the 72-row grid of a `width` x `height` image. `lanes` should run left to right."""
    if not lanes:
        return TopologyCounts()
    ys = row_ys(height)
    xs = np.stack([xs_at(lane.points, ys) for lane in lanes]) * (REFERENCE_WIDTH_PX / width)

    gaps = np.diff(xs, axis=0)
    shared = np.isfinite(gaps).sum(axis=1)
    valid = shared >= 2
    positive, negative = (gaps > 0).sum(axis=1), (gaps < 0).sum(axis=1)

    bends = np.diff(xs, n=2, axis=1) ** 2
    bends = bends[np.isfinite(bends).any(axis=1)]
    return TopologyCounts(
        pairs=int(valid.sum()),
        ordered_pairs=int((valid & (positive == shared)).sum()),
        crossing_pairs=int((valid & (positive > 0) & (negative > 0)).sum()),
        se_sum_px2=float(np.nanmean(bends, axis=1).sum()),
        se_lanes=len(bends),
    )
