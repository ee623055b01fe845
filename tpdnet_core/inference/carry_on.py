"""Carrying a line on from the window that it was found in, to the image's edge."""

from dataclasses import replace

import numpy as np

from tpdnet_core.geometry import x_extended
from tpdnet_core.lane import Evidence, Lane

_MOST_POINTS = 16
_ERROR_GROWTH = 1.5
"""Over a stretch as long as the found one, the standard deviation grows by this many times its last value."""


def carried_on(lane: Lane, width: int, height: int) -> Lane:
    """Straight on from its near end, as far as the image goes. That stretch is marked as not seen."""
    (x, y), span_px = lane.points[0].tolist(), lane.points[0, 1] - lane.points[-1, 1]
    slope = float(np.diff(x_extended(lane.points, np.array([0.0, 1.0]), part=2))[0])
    rows = min(height - 1 - y, (width - 1 - x if slope > 0 else x) / max(abs(slope), 1e-9))
    if rows < 1:
        return lane
    count = min(int(np.ceil(rows * len(lane.points) / span_px / 2)), _MOST_POINTS)
    steps = np.arange(count, 0, -1) * (rows / count)
    points = np.vstack([np.column_stack([x + slope * steps, y + steps]), lane.points])
    if (evidence := lane.evidence) is not None:
        stds_px = evidence.std_px[-1] * np.array([1, 1, 1 + _ERROR_GROWTH * rows / span_px])
        evidence = Evidence(
            np.append(evidence.ys, [y + 0.01, y + 0.5, y + rows]),
            np.append(evidence.seen, [evidence.seen[-1], 0, 0]),
            np.append(evidence.std_px, stds_px),
        )
    return replace(lane, points=points, evidence=evidence)
