"""The crossing alarm. Painted lines fork and merge, but do not pass through each other for long."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from tpdnet_core.geometry import ROWS, every_xs_at
from tpdnet_core.lane import Lane
from tpdnet_core.metrics.topology import TopologyCounts

_CLEAR_WIDTHS = 0.01
"""Lines nearer than this share of the image's width are on the same paint."""
_MIN_FRAMES = 3
_MAX_FRAMES = 10_000


def lanes_cross(lanes: Sequence[Lane], width: int) -> bool:
    """Whether a line is clearly left of another in one row and clearly right of it in another.

    LCR counts any change of order, and so also the two lines of a fork, which weave along their shared stem.
    """
    if len(lanes) < 2:
        return False
    every_y = np.concatenate([lane.points[:, 1] for lane in lanes])
    ys = np.linspace(every_y.min(), every_y.max(), ROWS)
    xs = every_xs_at(lanes, ys)
    right_of = (xs[:, None] - xs > _CLEAR_WIDTHS * width).any(axis=2)
    return bool((right_of & right_of.T).any())


class CrossingMonitor:
    """The topology of the last `window_s` seconds, and an alarm when most of its frames have a crossing."""

    def __init__(self, window_s: float = 2.0, alarm_share: float = 0.5) -> None:
        self._window_s = window_s
        self._alarm_share = alarm_share
        self._frames: deque[tuple[float, TopologyCounts, bool]] = deque(maxlen=_MAX_FRAMES)
        self._start_s = 0.0

    def reset(self) -> None:
        """Empty the window."""
        self._frames.clear()

    def add(self, topology: TopologyCounts, crossing: bool, time_s: float) -> None:
        """Take a FrameResult's `topology`, `crossing` and `time_s`. Any other steady clock serves too."""
        if not self._frames or not 0 <= time_s - self._frames[-1][0] <= self._window_s:
            self.reset()
            self._start_s = time_s
        self._frames.append((time_s, topology, crossing))
        while self._frames[0][0] < time_s - self._window_s:
            self._frames.popleft()

    @property
    def counts(self) -> TopologyCounts:
        """The window's sum, whose `loa` and `lcr` are the windowed ones."""
        return sum((topology for _, topology, _ in self._frames), TopologyCounts())

    @property
    def crossing_share(self) -> float:
        """The share of the window's frames that have a crossing; 0 when it is empty."""
        return sum(crossing for _, _, crossing in self._frames) / max(len(self._frames), 1)

    @property
    def alarm(self) -> bool:
        """Crossings have lasted. Never raised before half a window is seen."""
        return (
            len(self._frames) >= _MIN_FRAMES
            and self._frames[-1][0] - self._start_s >= self._window_s / 2
            and self.crossing_share > self._alarm_share
        )
