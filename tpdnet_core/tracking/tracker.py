"""Lanes over time, in the image: ids, positions, smoothing and bridged gaps. Needs no calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import scipy

from tpdnet_core.geometry import left_to_right
from tpdnet_core.lane import FloatArray, Lane
from tpdnet_core.tracking.motion import SharedMotion, line_modes
from tpdnet_core.tracking.positions import LaneWidthMemory, near_slope, with_positions
from tpdnet_core.tracking.votes import Votes

_MATCH_DEPTHS = np.linspace(0, 1, 32) ** 1.5
_GATE_HEIGHTS = 0.6
"""How far sideways a line may be from its track, in camera heights. A car's lane is about 2.5."""
_GATE_SHIFT = 0.015
"""How far the whole picture may jump besides, as a share of its size."""
_DOUBLE_HEIGHTS = 0.3
_CONFIRM_S = 0.1
_CONFIRM_IN_EGO_LANE_S = 0.4
_MEMORY_S = 2.0
_HORIZON_S = 0.5


@dataclass(eq=False)
class _Track:
    ys: FloatArray
    """Rows, top first."""
    xs: FloatArray
    detection: Lane
    """The latest one."""
    votes: Votes = field(default_factory=Votes)
    modes: FloatArray = field(init=False)
    id: int = 0
    """0 until confirmed."""
    position: int = 0
    seen_s: float = 0.0
    unseen_s: float = 0.0

    @property
    def points(self) -> FloatArray:
        return np.array([self.xs, self.ys]).T[::-1]

    def as_lane(self, points: FloatArray) -> Lane:
        return Lane(
            points,
            self.detection.confidence * (1 - self.unseen_s / _MEMORY_S / 2),
            track_id=self.id,
            position=self.position,
            predicted=self.unseen_s > 0,
            evidence=self.detection.evidence,
            **self.votes.result(),
        )

    @classmethod
    def of(cls, lane: Lane) -> "_Track":
        xs, ys = lane.points[lane.points[:, 1].argsort(kind="stable")].T.astype(float)
        return cls(ys, xs, lane)


class LaneTracker:
    """Follows the lines of one camera at one image size. Ids are never reused."""

    def __init__(self, smoothing_s: float, max_gap_s: float) -> None:
        self._smoothing_s = smoothing_s
        self._max_gap_s = max_gap_s
        self._last_id = 0
        self.reset()

    def reset(self) -> None:
        """Forget every line."""
        self._tracks: list[_Track] = []
        self._motion = SharedMotion(self._smoothing_s)
        self._horizon_px = 0.0
        self._lane_width = LaneWidthMemory()

    def update(
        self, detections: Sequence[Lane], step_s: float, width: int, height: int, centre_slope: float = 0.0
    ) -> list[Lane]:
        """The confirmed lanes, left to right, `step_s` after the last update.

        `detections` are left to right too. `centre_slope` is that of `with_positions`.
        """
        for track in self._tracks:
            track.xs = track.xs + self._motion.shift_px(track.modes, step_s)
            track.unseen_s += step_s
        lines = [_Track.of(lane) for lane in detections]
        matches = self._match(lines, width, height)
        if not matches and len(lines) > 1:  # another scene altogether
            self.reset()
        if lines:
            # Lines end near the horizon, which is as well as the modes need to know it.
            gain = -math.expm1(-step_s / _HORIZON_S) if self._tracks else 1.0
            self._horizon_px += gain * (min(line.ys[0] for line in lines) - self._horizon_px)
        for line in lines:
            line.modes = line_modes(line.xs, line.ys, self._horizon_px, height)
        if matches:
            self._correct(matches, step_s, width)
        else:
            self._motion.coast(step_s)
        track_of = {line: track for track, line in matches.items()}
        unseen = [t for t in self._tracks if 0 < t.unseen_s <= min(3 * t.seen_s, _MEMORY_S)]
        self._tracks = [track_of.get(line, line) for line in lines] + unseen
        for track in self._tracks[: len(lines)]:
            track.votes.add(track.detection, step_s)
        self._confirm(width)
        lanes = self._lanes(width, centre_slope)
        self._lane_width.add(lanes, step_s)
        return lanes

    def _match(self, lines: list[_Track], width: int, height: int) -> dict[_Track, _Track]:
        """The line of each track that has one. Drops tracks that lose their line to another."""
        tracks = self._tracks
        if not lines or not tracks:
            return {}
        top = min(line.ys[0] for line in tracks + lines)
        ys = top + (height - 1 - top) * _MATCH_DEPTHS
        xs = np.array([np.interp(ys, line.ys, line.xs, left=np.nan, right=np.nan) for line in tracks + lines])
        gaps = np.abs(xs[: len(tracks), None] - xs[len(tracks) :])
        shared = np.isfinite(gaps)
        slopes = np.abs([track.modes[-1, 3] for track in tracks])
        gates = _GATE_HEIGHTS * (ys - top) + _GATE_SHIFT * (width + height * slopes[:, None, None])
        distance = np.where(shared, gaps, 0).sum(axis=2) / np.maximum((gates * shared).sum(axis=2), 1e-9)
        allowed = shared.any(axis=2) & (distance < 1)
        # Of two tracks on one line, the older keeps it.
        seniority = np.array([0.5 * min(track.seen_s, 2.0) for track in tracks])
        rows, columns = scipy.optimize.linear_sum_assignment(
            np.where(allowed, distance - 1 - seniority[:, None], 0)
        )
        matches = {tracks[i]: lines[j] for i, j in zip(rows, columns, strict=True) if allowed[i, j]}
        doubles = (allowed & (distance < 0.5)).any(axis=1)
        self._tracks = [t for t, double in zip(tracks, doubles, strict=True) if t in matches or not double]
        return matches

    def _correct(self, matches: dict[_Track, _Track], step_s: float, width: int) -> None:
        """Pull seen tracks towards their lines, and move unseen ones along with them."""
        errors = {}
        for track, line in matches.items():
            # Rows that the track lacks take the error at its nearest end, which leaves no kink.
            ys = np.minimum(np.maximum(line.ys, track.ys[0]), track.ys[-1])
            errors[track] = np.interp(ys, line.ys, line.xs) - np.interp(ys, track.ys, track.xs)
            track.xs, track.ys, track.modes = line.xs - errors[track], line.ys, line.modes
            track.seen_s, track.unseen_s, track.detection = track.seen_s + step_s, 0.0, line.detection
        shared, gain = self._motion.correct([(t.modes, e) for t, e in errors.items()], step_s, width)
        for track in self._tracks:
            moved = track.modes @ shared
            track.xs = track.xs + gain * moved
            if track in errors:
                # While a track is young, it is the mean of its detections.
                track.xs += max(gain, step_s / (track.seen_s + step_s)) * (errors[track] - moved)

    def _confirm(self, width: int) -> None:
        """Give ids to lines that have lasted; at once where no line has one."""
        from_scratch = not any(track.id for track in self._tracks)
        ego = [track for track in self._tracks if abs(track.position) == 1]
        for track in self._tracks:
            if track.id or track.unseen_s or not (from_scratch or track.seen_s >= _CONFIRM_S - 1e-6):
                continue
            if any(t.id and not t.unseen_s and self._is_double(track, t, width) for t in self._tracks):
                continue
            slope = near_slope(track.points)
            displaces = any(t.position * slope > 0 and abs(slope) < abs(near_slope(t.points)) for t in ego)
            if not displaces or track.seen_s >= _CONFIRM_IN_EGO_LANE_S - 1e-6:
                self._last_id += 1
                track.id = self._last_id

    def _is_double(self, track: _Track, other: _Track, width: int) -> bool:
        """Whether `track` runs on the same paint as `other` in every row that they share, unlike a fork."""
        gaps = np.abs(track.xs - np.interp(track.ys, other.ys, other.xs, left=np.nan, right=np.nan))
        apart = gaps > _DOUBLE_HEIGHTS * (track.ys - self._horizon_px) + _GATE_SHIFT * width
        return bool(np.isfinite(gaps).any() and not apart.any())

    def _lanes(self, width: int, centre_slope: float) -> list[Lane]:
        lanes = []
        for track in self._tracks:
            points = track.points[np.abs(track.xs[::-1] - (width - 1) / 2) <= width / 2]
            if track.id and len(points) > 1 and track.unseen_s <= min(self._max_gap_s, track.seen_s) + 1e-6:
                lanes.append(track.as_lane(points))
        if any(lane.predicted for lane in lanes):  # the seen ones are in the detections' order
            lanes = left_to_right(lanes)
        lanes = with_positions(lanes, centre_slope, self._lane_width.heights)
        positions = {lane.track_id: lane.position for lane in lanes}
        for track in self._tracks:
            track.position = positions.get(track.id, 0)
        return lanes
