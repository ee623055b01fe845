"""Lane ordering accuracy (LOA), lane crossing rate (LCR) and smoothness error (SE)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tpdnet_core.geometry import REFERENCE_WIDTH_PX, every_xs_at, row_ys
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
    xs = every_xs_at(lanes, row_ys(height))
    gaps, steps = xs[1:] - xs[:-1], xs[:, 1:] - xs[:, :-1]
    bends = np.square(steps[:, 1:] - steps[:, :-1])
    signs = np.add.reduce([np.isfinite(gaps), gaps > 0, gaps < 0], 2).T.tolist()
    pairs = [(shared, positive, negative) for shared, positive, negative in signs if shared >= 2]
    sums = np.add.reduce([np.fmax(bends, 0), np.isfinite(bends)], 2).T.tolist()
    means = [total / count * (REFERENCE_WIDTH_PX / width) ** 2 for total, count in sums if count]
    return TopologyCounts(
        pairs=len(pairs),
        ordered_pairs=sum(positive == shared for shared, positive, _ in pairs),
        crossing_pairs=sum(positive > 0 and negative > 0 for _, positive, negative in pairs),
        se_sum_px2=float(sum(means)),
        se_lanes=len(means),
    )
