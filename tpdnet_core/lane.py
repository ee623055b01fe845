"""A lane line in an image."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.floating]
Image = NDArray[np.uint8]
"""Height x width x 3, in BGR order."""


class LaneType(IntEnum):
    """The paint of a line. Rows of raised dots count as dashed."""

    UNKNOWN = 0
    SOLID = 1
    DASHED = 2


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
    """-1 is the ego lane's left line, +1 its right line, and so on outward. 0: not assigned."""
    predicted: bool = False
    """Not seen in this frame: the tracker bridges a gap."""


Detect = Callable[[Image], list[Lane]]
"""A LaneDetector, or any function like it."""
