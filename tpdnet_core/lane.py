"""A lane line in an image."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]
Image = NDArray[np.uint8]
"""Height x width x 3, in BGR order."""


class LaneType(IntEnum):
    """What marks a line. Rows of raised dots count as dashed."""

    UNKNOWN = 0
    SOLID = 1
    DASHED = 2
    EDGE = 3
    """No paint: a kerb, barrier or verge that bounds the road."""


class LaneColour(IntEnum):
    """The colour of a line's paint."""

    UNKNOWN = 0
    WHITE = 1
    YELLOW = 2


@dataclass(frozen=True, eq=False)
class Evidence:
    """What the image shows of a line, by row. It stays true when the line's points are cut or moved."""

    ys: FloatArray
    """(n,) rows in source pixels, top first."""
    seen: FloatArray
    """(n,) the probability that the road is in sight there, and not under the bonnet or behind a vehicle."""
    std_px: FloatArray
    """(n,) the standard deviation of the line's x."""


@dataclass(frozen=True, eq=False)
class Lane:
    """One line, detected or labelled."""

    points: FloatArray
    """(n, 2) x and y in source pixels, nearest first. (0, 0) is the centre of the top left pixel."""
    confidence: float = 1.0
    type: LaneType = LaneType.UNKNOWN
    track_id: int = 0
    """Stable from frame to frame, from 1. 0: not tracked."""
    position: int = 0
    """-1 is the ego lane's left line, +1 its right line, and so on outward. 0: not assigned, as for edges."""
    predicted: bool = False
    """Not seen in this frame: the tracker bridges a gap."""
    colour: LaneColour = LaneColour.UNKNOWN
    double: bool | None = None
    """Two stripes side by side. None: unknown."""
    evidence: Evidence | None = None
    """None for most labels, and for the lanes of weights that do not estimate it."""

    @property
    def std_px(self) -> FloatArray:
        """(n,) the standard deviation of each point's x. NaN where it is not estimated."""
        if self.evidence is None:
            return np.full(len(self.points), np.nan)
        return np.interp(self.points[:, 1], self.evidence.ys, self.evidence.std_px)

    @property
    def seen(self) -> NDArray[np.bool_]:
        """(n,) which points lie on road that is in sight. Without `evidence`, all are taken to."""
        if self.predicted or self.evidence is None:
            return np.full(len(self.points), not self.predicted)
        return np.interp(self.points[:, 1], self.evidence.ys, self.evidence.seen) >= 0.5


def painted(lanes: Sequence[Lane]) -> list[Lane]:
    """All but the road's edges."""
    return [lane for lane in lanes if lane.type != LaneType.EDGE]


Detect = Callable[[Image], list[Lane]]
"""A LaneDetector, or any function like it."""
