"""Which detected line continues which track."""

from collections.abc import Sequence

import numpy as np
import scipy

from tpdnet_core.bundle import Bundle
from tpdnet_core.lane import FloatArray

_DEPTHS = np.linspace(0, 1, 32) ** 1.5
_GATE_HEIGHTS = 0.6
"""How far sideways a line may be from its track, in camera heights. A car's lane is about 2.5."""
_GATE_SHIFT = 0.015
"""How far the whole picture may jump besides, as a share of its size."""
_DOUBLE_HEIGHTS = 0.3


def match(
    tracks: Bundle, slopes: FloatArray, seen_s: Sequence[float], lines: Bundle, width: int, height: int
) -> tuple[dict[int, int], set[int]]:
    """The track of each line that has one, and the tracks that lose their line to another, as indices.

    `slopes` are dx/dy at each track's near end, and `seen_s` how long it has been seen.
    """
    top = min(tracks.tops.tolist() + lines.tops.tolist())
    depths = (height - 1 - top) * _DEPTHS
    ys = top + depths
    gaps = np.abs(tracks.xs_at(ys)[:, None] - lines.xs_at(ys))
    shared = np.isfinite(gaps).astype(float)
    jumps = _GATE_SHIFT * (width + height * np.abs(slopes))
    gates = _GATE_HEIGHTS * shared.dot(depths) + jumps[:, None] * np.add.reduce(shared, 2)
    distances = ((np.add.reduce(np.fmax(gaps, 0), 2) + 1e-9) / (gates + 1e-12)).tolist()
    # Of two tracks on one line, the older keeps it.
    costs = [
        [distance - 1 - min(age_s, 2.0) / 2 if distance < 1 else 0.0 for distance in row]
        for row, age_s in zip(distances, seen_s, strict=True)
    ]
    pairs = zip(*(each.tolist() for each in scipy.optimize.linear_sum_assignment(costs)), strict=True)
    matches = {line: track for track, line in pairs if distances[track][line] < 1}
    return matches, {track for track, row in enumerate(distances) if min(row) < 0.5} - set(matches.values())


def is_double(one: FloatArray, other: FloatArray, horizon_px: float, width: int) -> bool:
    """Whether two lines' points, nearest first, run on the same paint in all shared rows, unlike a fork's."""
    xs, ys = one.T
    gaps = np.abs(xs - np.interp(ys, other[::-1, 1], other[::-1, 0], left=np.nan, right=np.nan))
    apart = gaps > _DOUBLE_HEIGHTS * (ys - horizon_px) + _GATE_SHIFT * width
    return bool(np.isfinite(gaps).any() and not apart.any())
