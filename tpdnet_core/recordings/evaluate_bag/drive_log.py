"""The course of a drive, from its table's rows: timelines, states and the stretches to distrust."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.drawing.style import INTERVAL_90
from tpdnet_core.media.frame import DEFAULT_FPS, NS_PER_S
from tpdnet_core.media.video import MAX_PAUSE_S
from tpdnet_core.recordings.evaluate_bag.frame_table import FrameRow, read_rows
from tpdnet_core.recordings.evaluate_bag.timeline import BINS, Timeline, bin_of
from tpdnet_core.recordings.evaluate_bag.troubles import Trouble, TroubleFinder

KEPT_STRETCHES = 5
JOIN_S = 0.5
"""Troubled frames at most this far apart form one stretch."""
GRADES = ("both", "partly", "none", "suspect", "bad")
"""Of a frame. Where frames share a column of a timeline, the last of these shows."""


class Curve(NamedTuple):
    """How a column is plotted."""

    title: str
    least_span: float
    """Of the axis, so that noise looks small. In metres, it is for a lane 3.5 m wide."""
    std_column: str = ""
    factor: float = 1.0


CURVES = {
    "offset_m": Curve(
        "Offset to the lane's centre, m (positive: the centre is to the left)", 1.0, "offset_std_m"
    ),
    "width_m": Curve("Lane width, m", 1.0, "width_std_m"),
    "heading_rad": Curve("Heading of the lane, degrees", 4.0, "heading_std_rad", math.degrees(1)),
    "pitch_rad": Curve("Camera pitch, degrees down", 2.0, "pitch_std_rad", math.degrees(1)),
    "curvature_per_m": Curve("Curvature, 1/km", 4.0, factor=1000.0),
    "f1": Curve("F1 of the labelled frames", 0.2),
    "ego_lines_seen": Curve("Ego lines seen", 2.0),
    "lanes": Curve("Lines reported", 2.0),
    "min_confidence": Curve("Lowest confidence", 0.2),
    "latency_ms": Curve("Time in the pipeline, ms", 2.0),
}


@dataclass
class DoubtfulStretch:
    """Troubled frames that lie close together."""

    first: int
    start_s: float
    last: int = 0
    end_s: float = 0.0
    frames: int = 0
    weight: float = 0.0
    worst: dict[str, Trouble] = field(default_factory=dict)
    """By kind."""


class DriveLog:
    """Takes one row after another, in constant memory."""

    def __init__(self, frames: int) -> None:
        """`frames` is how many the recording says it has."""
        self.frames = max(frames, 1)
        self.timelines = {column: Timeline(frames) for column in CURVES}
        self.grades = np.full(min(BINS, self.frames), -1)
        """Indices into GRADES. -1: no frame."""
        self.times_s = np.full(len(self.grades), np.nan)
        """Of each column's first frame."""
        self.counts: Counter[str] = Counter()
        self.time_s = self.longest_without_s = 0.0
        self.finder = TroubleFinder()
        self._stretches: list[DoubtfulStretch] = []
        self._stamp_ns: int | None = None
        self._without_s, self._step_s, self._was_departing = 0.0, 1 / DEFAULT_FPS, False

    @property
    def has_metres(self) -> bool:
        """Whether the camera was calibrated."""
        return bool(self.counts["calibrated"])

    @property
    def span(self) -> tuple[int, int | None]:
        """The number of rows and the last stamp, which two logs of one recording share."""
        return self.counts["frames"], self._stamp_ns

    @property
    def stretches(self) -> list[DoubtfulStretch]:
        """The worst KEPT_STRETCHES, in their order. `counts["stretches"]` has the number of all."""
        worst = heapq.nlargest(KEPT_STRETCHES, self._stretches, key=lambda each: each.weight)
        return sorted(worst, key=lambda each: each.first)

    def add(self, row: FrameRow) -> list[Trouble]:
        """Returns what is wrong with this frame."""
        index, troubles = row["frame"], self.finder.find(row)
        if self._stamp_ns is not None:
            step_s = (row["stamp_ns"] - self._stamp_ns) / NS_PER_S
            self._step_s = step_s if 0 < step_s <= MAX_PAUSE_S else self._step_s
            self.time_s += self._step_s
        self._stamp_ns = row["stamp_ns"]
        grade, at = _grade(row, troubles), bin_of(index, self.frames)
        self.grades[at] = max(self.grades[at], GRADES.index(grade))
        self.times_s[at] = np.fmin(self.times_s[at], self.time_s)
        self._without_s = self._without_s + self._step_s if grade in ("none", "bad") else 0.0
        self.longest_without_s = max(self.longest_without_s, self._without_s)
        is_departing = bool(row.get("departure"))
        self.counts.update({"frames": 1, grade: 1, "calibrated": int("state" in row or "offset_m" in row)})
        self.counts.update(
            troubled=int(bool(troubles)), departures=int(is_departing and not self._was_departing)
        )
        self._was_departing = is_departing
        for column, curve in CURVES.items():
            if column in row:
                reach = INTERVAL_90 * curve.factor * row.get(curve.std_column, 0.0)
                self.timelines[column].add(index, curve.factor * row[column], reach)
        if troubles:
            self._extend_stretch(index, troubles)
        return troubles

    def _extend_stretch(self, index: int, troubles: list[Trouble]) -> None:
        latest = self._stretches[-1] if self._stretches else None
        if latest is None or (self.time_s - latest.end_s > JOIN_S and index > latest.last + 1):
            self._stretches = [*self.stretches, DoubtfulStretch(index, self.time_s)]
            self.counts["stretches"] += 1
        stretch = self._stretches[-1]
        stretch.last, stretch.end_s, stretch.frames = index, self.time_s, stretch.frames + 1
        stretch.weight += troubles[0].weight
        for each in troubles:
            stretch.worst[each.kind] = max(stretch.worst.get(each.kind, each), each, key=lambda it: it.weight)


def baseline_log(table: Path | None, log: DriveLog) -> tuple[DriveLog | None, list[str]]:
    """From an earlier frames.csv, if there is one. Where it does not fit `log`, a warning instead."""
    if table is None or not table.exists():
        return None, []
    earlier = DriveLog(log.frames)
    try:
        for row in read_rows(table):
            earlier.add(row)
        if earlier.span != log.span:
            raise TpdnetError(f"{table.name}: its columns frame and stamp_ns are not those of this recording")
    except TpdnetError as error:
        return None, [f"the baseline's timelines are left out: {error}"]
    return earlier, []


def _grade(row: FrameRow, troubles: list[Trouble]) -> str:
    kinds = {each.kind for each in troubles}
    if kinds & {"withheld", "missing"}:
        return "none"
    if kinds:
        return "bad" if "bad" in kinds else "suspect"
    is_whole = row["state"] == "both_sides" if "state" in row else row.get("ego_lines_seen") == 2
    return "both" if is_whole else "partly"
