"""How steady the ego lane is over a sequence of frames. Needs no labels, and constant memory."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from tpdnet_core.geometry import xs_at
from tpdnet_core.lane import Lane
from tpdnet_core.tracking.positions import with_positions

_ROWS = 24
_SAME_LINE_SPANS = 0.5
"""A line that moves further than this share of its height in a frame is another line."""


@dataclass(frozen=True)
class Stability:
    """NaN where there was nothing to measure."""

    frames: int
    ego_availability: float
    """The share of frames that have both ego lines, seen or predicted."""
    flicker: float
    """The share of successive frames between which an ego line appears or vanishes."""
    step_px: float
    """The mean |x(t) - x(t-1)| of the ego lines. It includes their true motion."""
    jitter_px: float
    """The mean distance in x of an ego line from midway between its places one frame before and after."""
    id_switches: int
    """How often an ego line's id changed, other than by a lane change."""
    width_mean_m: float
    width_std_m: float

    def as_dict(self) -> dict[str, float | None]:
        """For JSON: None stands for NaN."""
        return {name: None if math.isnan(value) else value for name, value in asdict(self).items()}


@dataclass
class _Moments:
    count: int = 0
    total: float = 0.0
    squares: float = 0.0

    def add(self, value: float) -> None:
        self.count += 1
        self.total += value
        self.squares += value * value

    @property
    def mean(self) -> float:
        return self.total / self.count if self.count else math.nan

    @property
    def std(self) -> float:
        return math.sqrt(max(self.squares / self.count - self.mean**2, 0)) if self.count > 1 else math.nan


class StabilityMeter:
    """Takes one frame after another."""

    def __init__(self) -> None:
        self._available, self._flicker, self._step, self._jitter, self._width = (_Moments() for _ in range(5))
        self._id_switches = 0
        self.interrupt()

    def interrupt(self) -> None:
        """The next frame does not follow from the last: time jumped, or the image's size changed."""
        self._earlier: list[dict[int, Lane]] = []
        self._ids: dict[int, int] = {}

    def add(self, lanes: Sequence[Lane], ego_width_m: float | None = None) -> None:
        """Take a frame's lanes, left to right, tracked or as detected."""
        if not any(lane.position for lane in lanes):
            lanes = with_positions(lanes)
        ego = {lane.position: lane for lane in lanes if abs(lane.position) == 1}
        self._available.add(len(ego) == 2)
        if self._earlier:
            self._flicker.add(ego.keys() != self._earlier[0].keys())
        for side, lane in ego.items():
            self._add_motion(lane, [frame.get(side) for frame in self._earlier])
        self._add_ids({side: lane.track_id for side, lane in ego.items() if lane.track_id})
        if ego_width_m is not None:
            self._width.add(ego_width_m)
        self._earlier = [ego, *self._earlier[:1]]

    def result(self) -> Stability:
        """Of all frames so far."""
        return Stability(
            frames=self._available.count,
            ego_availability=self._available.mean,
            flicker=self._flicker.mean,
            step_px=self._step.mean,
            jitter_px=self._jitter.mean,
            id_switches=self._id_switches,
            width_mean_m=self._width.mean,
            width_std_m=self._width.std,
        )

    def _add_motion(self, lane: Lane, earlier: list[Lane | None]) -> None:
        ys = np.linspace(lane.points[:, 1].min(), lane.points[:, 1].max(), _ROWS)
        differences = [xs_at(lane.points, ys)]
        for before, moments, scale in zip(earlier, (self._step, self._jitter), (1.0, 0.5), strict=False):
            if before is None:
                return
            differences.append(xs_at(before.points, ys))
            change = np.abs(np.diff(differences, len(differences) - 1, axis=0))
            change = change[np.isfinite(change)]
            if not len(change) or change.mean() > _SAME_LINE_SPANS * (ys[-1] - ys[0]):
                return
            moments.add(scale * float(change.mean()))

    def _add_ids(self, ids: dict[int, int]) -> None:
        if any(self._ids.get(-side) == track_id for side, track_id in ids.items()):  # a lane change
            self._ids = {}
        self._id_switches += sum(self._ids.get(side, track_id) != track_id for side, track_id in ids.items())
        self._ids |= ids
