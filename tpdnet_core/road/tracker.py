"""Lanes over time, in the image: ids, positions, smoothing and bridged gaps. Needs no calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.optimize import linear_sum_assignment

from tpdnet_core.geometry import left_to_right, xs_at
from tpdnet_core.lane import FloatArray, Lane, LaneType
from tpdnet_core.road.motion import shared_motion, smoothing_gains
from tpdnet_core.road.positions import near_slope, with_positions

_MATCH_ROWS = 32
_GATE_HEIGHTS = 0.6
"""How far sideways a line may be from its track, in camera heights. A car's lane is about 2.5."""
_GATE_SHIFT = 0.015
"""How far the whole picture may jump besides, as a share of its size."""
_CONFIRM_S = 0.1
_CONFIRM_IN_EGO_LANE_S = 0.4
_MEMORY_S = 2.0
_VOTE_S = 0.7
_COAST_S = 0.15
_DRIFT_S = 0.1


@dataclass(eq=False)
class _Track:
    ys: FloatArray
    """Rows, top first."""
    xs: FloatArray
    speeds: FloatArray
    """Of xs, in pixels per second."""
    confidence: float
    id: int = 0
    """0 until confirmed."""
    position: int = 0
    seen_s: float = 0.0
    unseen_s: float = 0.0
    votes: dict[LaneType, float] = field(default_factory=dict)

    @property
    def points(self) -> FloatArray:
        return np.stack([self.xs, self.ys], axis=1)[::-1]

    def vote(self, lane: Lane, step_s: float) -> None:
        if lane.type != LaneType.UNKNOWN:
            self.votes = {kind: n * math.exp(-step_s / _VOTE_S) for kind, n in self.votes.items()}
            self.votes[lane.type] = self.votes.get(lane.type, 0.0) + lane.confidence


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
        self._drift = 0.0

    def update(
        self, detections: Sequence[Lane], step_s: float, width: int, height: int, centre_slope: float = 0.0
    ) -> list[Lane]:
        """The confirmed lanes, left to right, `step_s` after the last update.

        `centre_slope` is that of `with_positions`.
        """
        for track in self._tracks:
            track.xs = track.xs + track.speeds * step_s
            track.unseen_s += step_s
        matches = self._match(detections, width, height)
        if not matches and len(detections) > 1:  # another scene altogether
            self.reset()
        self._correct(matches, step_s, width, height)
        self._tracks = [t for t in self._tracks if t.unseen_s <= min(3 * t.seen_s, _MEMORY_S)]
        for lane in detections:
            if lane not in matches.values():
                xs, ys = _top_first(lane)
                self._tracks.append(_Track(ys, xs, np.zeros_like(xs), lane.confidence))
                self._tracks[-1].vote(lane, step_s)
        self._confirm()
        return self._lanes(width, centre_slope)

    def _match(self, detections: Sequence[Lane], width: int, height: int) -> dict[_Track, Lane]:
        if not detections or not self._tracks:
            return {}
        top = min(*(track.ys[0] for track in self._tracks), *(lane.points[:, 1].min() for lane in detections))
        ys = top + (height - 1 - top) * np.linspace(0, 1, _MATCH_ROWS) ** 1.5
        tracked = np.stack([np.interp(ys, t.ys, t.xs, left=np.nan, right=np.nan) for t in self._tracks])
        gaps = np.abs(tracked[:, None] - np.stack([xs_at(lane.points, ys) for lane in detections]))
        shared = np.isfinite(gaps)
        slopes = np.array([abs(t.xs[-1] - t.xs[0]) / max(t.ys[-1] - t.ys[0], 1) for t in self._tracks])
        gates = _GATE_HEIGHTS * (ys - top) + _GATE_SHIFT * (width + height * slopes[:, None, None])
        distance = np.where(shared, gaps, 0).sum(axis=2) / np.maximum((gates * shared).sum(axis=2), 1e-9)
        allowed = shared.any(axis=2) & (distance < 1)
        # Of two tracks on one line, the older keeps it.
        seniority = np.array([0.5 * min(track.seen_s, 2.0) for track in self._tracks])
        rows, columns = linear_sum_assignment(np.where(allowed, distance - 1 - seniority[:, None], 0))
        return {self._tracks[i]: detections[j] for i, j in zip(rows, columns, strict=True) if allowed[i, j]}

    def _correct(self, matches: dict[_Track, Lane], step_s: float, width: int, height: int) -> None:
        """Pull seen tracks towards their detections, and move unseen ones along with them."""
        if not matches:
            for track in self._tracks:
                track.speeds = track.speeds * math.exp(-step_s / _COAST_S)
            return
        errors = {}
        for track, lane in matches.items():
            xs, ys = _top_first(lane)
            # Rows that the track lacks take the error of its nearest end, which leaves no kink.
            inner_ys = np.clip(ys, track.ys[0], track.ys[-1])
            errors[track] = np.interp(inner_ys, ys, xs) - np.interp(inner_ys, track.ys, track.xs)
            track.speeds = np.interp(ys, track.ys, track.speeds)
            track.xs, track.ys = xs - errors[track], ys
        motion = shared_motion([(t.xs, t.ys, errors.get(t)) for t in self._tracks], width, height)
        self._drift += (motion.parameters - self._drift) * -math.expm1(-step_s / _DRIFT_S)
        gain, speed_gain = smoothing_gains(self._smoothing_s, step_s, motion.size(self._drift))
        for track, moved in zip(self._tracks, motion.shifts_px, strict=True):
            error = errors.get(track, moved)
            track.xs = track.xs + gain * error
            track.speeds = track.speeds + speed_gain * error
        for track, lane in matches.items():
            track.seen_s += step_s
            track.unseen_s = 0.0
            track.confidence = lane.confidence
            track.vote(lane, step_s)

    def _confirm(self) -> None:
        """Give ids to lines that have lasted; at once where no line has one."""
        from_scratch = not any(track.id for track in self._tracks)
        ego = [track for track in self._tracks if abs(track.position) == 1]
        for track in self._tracks:
            if track.id or track.unseen_s or not (from_scratch or track.seen_s >= _CONFIRM_S - 1e-6):
                continue
            slope = near_slope(track.points)
            displaces = any(t.position * slope > 0 and abs(slope) < abs(near_slope(t.points)) for t in ego)
            if not displaces or track.seen_s >= _CONFIRM_IN_EGO_LANE_S - 1e-6:
                self._last_id += 1
                track.id = self._last_id

    def _lanes(self, width: int, centre_slope: float) -> list[Lane]:
        lanes = []
        for track in self._tracks:
            points = track.points[np.abs(track.xs[::-1] - (width - 1) / 2) <= width / 2]
            if track.id and len(points) > 1 and track.unseen_s <= min(self._max_gap_s, track.seen_s) + 1e-6:
                kind = max(track.votes, key=track.votes.__getitem__, default=LaneType.UNKNOWN)
                confidence = track.confidence * (1 - track.unseen_s / _MEMORY_S / 2)
                lanes.append(Lane(points, confidence, kind, track.id, track.position, track.unseen_s > 0))
        lanes = with_positions(left_to_right(lanes), centre_slope)
        positions = {lane.track_id: lane.position for lane in lanes}
        for track in self._tracks:
            track.position = positions.get(track.id, 0)
        return lanes


def _top_first(lane: Lane) -> FloatArray:
    """(2, n): xs and ys."""
    return lane.points[np.argsort(lane.points[:, 1], kind="stable")].T.astype(float)
