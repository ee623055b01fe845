"""Whether a stream's pictures show the road as it is now. It looks at a few thousand pixels of each."""

import math
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

import cv2
import numpy as np

from tpdnet_core.lane import Image
from tpdnet_core.road.odometry import Motion

_SAMPLES, _CELLS = (96, 54), (32, 18)
_ROW_MEANS, _COLUMN_MEANS = np.eye(_CELLS[1]).repeat(3, 1) / 3, np.eye(_CELLS[0]).repeat(3, 0) / 3
_FROZEN_S, _STOPPED_DEAD_S = 0.8, 0.3
"""A picture is frozen after standing still this long, or sooner where the vehicle is known to move."""
_CHANGE_LEVELS, _CHANGED_SHARE = 3, 0.08
"""A picture has moved where this share of its cells has changed by more than so many grey levels."""
_MOVING_S = 0.5
_DETAIL_LEVELS, _GLARE_LEVEL, _BRIGHT_LEVEL = 12, 245, 190
_BLANK_S = 0.5
_UNLIKE, _SWITCHES = 0.15, 3.0
"""A picture is another camera's where its correlation with the last one is this far from 1, while an earlier
one is much nearer. So many of those in about a second are no wiper."""


class CameraFault(Enum):
    """The value says it in words."""

    NONE = ""
    FROZEN = "the camera is frozen: its picture does not change"
    COVERED = "the camera is covered: its picture shows no detail"
    BLINDED = "the camera is blinded: its picture is mostly white"
    ALTERNATING = "the pictures alternate between two cameras"


@dataclass(frozen=True)
class CameraHealth:
    """Of one frame."""

    fault: CameraFault = CameraFault.NONE
    is_certain: bool = False
    """The fault rules out metres. A still picture does not where the vehicle may stand in a simulator."""
    repeats: int = 0
    """For how many frames the picture has been the same."""
    is_moving: bool = False
    """The scene has changed within the last second."""


class CameraWatch:
    """Follows one stream."""

    def __init__(self) -> None:
        self._samples = b""
        self._cells: np.ndarray = np.zeros(_CELLS[::-1])
        self._reference = self._cells
        self._patterns = np.zeros((4, _CELLS[0] * _CELLS[1]))
        self._repeats, self._frames = 0, 0
        self._still_s = self._blank_s = self._reference_s = self._switches = 0.0
        self._was_moving = self._is_moving = False

    def update(self, image: Image, step_s: float, has_lanes: bool, motion: Motion | None) -> CameraHealth:
        """A picture in which lanes are found is neither covered nor blinded."""
        rows, columns = _sample_places(*image.shape[:2])
        samples = image[rows[:, None], columns, 1]
        cells = _ROW_MEANS.dot(samples.astype(float)).dot(_COLUMN_MEANS)
        if samples.tobytes() == self._samples:
            self._repeats, self._still_s = self._repeats + 1, self._still_s + step_s
        else:
            self._repeats, self._still_s = 0, 0.0
            self._was_moving = self._frames > 0 and _has_moved(cells, self._cells)
        self._reference_s += step_s
        if self._reference_s >= _MOVING_S or not self._frames:
            self._is_moving = self._frames > 0 and _has_moved(cells, self._reference)
            self._reference, self._reference_s = cells, 0.0
        self._switches = self._switches * max(1 - step_s, 0.5) + self._is_switch(cells)
        self._samples, self._cells, self._frames = samples.tobytes(), cells, self._frames + 1
        blank = CameraFault.NONE if has_lanes else _blankness(cells)
        self._blank_s = self._blank_s + step_s if blank.value else 0.0
        return CameraHealth(*self._fault(blank, motion), self._repeats, self._is_moving)

    def _fault(self, blank: CameraFault, motion: Motion | None) -> tuple[CameraFault, bool]:
        if self._blank_s >= _BLANK_S:
            return blank, True
        if self._switches > _SWITCHES:
            return CameraFault.ALTERNATING, True
        # No vehicle stops within one frame, so a picture that stands still all at once is the camera's fault.
        moves = not motion.stands if motion else self._was_moving
        is_still = (moves or not motion) and self._still_s >= (_STOPPED_DEAD_S if moves else _FROZEN_S)
        if is_still and not _blankness(self._cells).value:
            return CameraFault.FROZEN, moves
        return CameraFault.NONE, False

    def _is_switch(self, cells: np.ndarray) -> bool:
        pattern = cells.ravel() - cells.sum() / cells.size
        pattern /= math.sqrt(max(pattern.dot(pattern), cells.size))
        last, *earlier = (1 - self._patterns.dot(pattern)).tolist()
        self._patterns[1:], self._patterns[0] = self._patterns[:-1], pattern
        return bool(last > _UNLIKE and min(earlier) < 0.4 * last)


@lru_cache(maxsize=4)
def _sample_places(height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    return np.arange(_SAMPLES[1]) * height // _SAMPLES[1], np.arange(_SAMPLES[0]) * width // _SAMPLES[0]


def _has_moved(cells: np.ndarray, former: np.ndarray) -> bool:
    return bool(np.count_nonzero(np.abs(cells - former) > _CHANGE_LEVELS) > _CHANGED_SHARE * cells.size)


def _blankness(cells: np.ndarray) -> CameraFault:
    if (cells[len(cells) // 2 :] >= _GLARE_LEVEL).mean() > 0.5:
        return CameraFault.BLINDED
    # A hand or a cloth lets light through unevenly, but shows no edges.
    if np.percentile(np.abs(cv2.Laplacian(cells, cv2.CV_64F)[1:-1, 1:-1]), 98) > 2 * _DETAIL_LEVELS:
        return CameraFault.NONE
    return CameraFault.BLINDED if cells.mean() > _BRIGHT_LEVEL else CameraFault.COVERED
