"""Lanes over time, in the image: ids, positions, smoothing and bridged gaps. Needs no calibration."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tpdnet_core.bundle import Bundle
from tpdnet_core.geometry import left_to_right
from tpdnet_core.lane import FloatArray, Lane
from tpdnet_core.tracking.matching import is_double, match
from tpdnet_core.tracking.motion import LIFT, SharedMotion, line_modes
from tpdnet_core.tracking.positions import LaneWidthMemory, near_slope, with_positions
from tpdnet_core.tracking.votes import Votes

_CONFIRM_S = 0.1
_CONFIRM_IN_EGO_LANE_S = 0.4
_MEMORY_S = 2.0
_HORIZON_S = 0.5


@dataclass(eq=False)
class _Track:
    detection: Lane
    """The latest one."""
    points: FloatArray = field(init=False)
    """Smoothed, nearest first, and also outside the image."""
    votes: Votes = field(default_factory=Votes)
    id: int = 0
    """0 until confirmed."""
    position: int = 0
    seen_s: float = 0.0
    unseen_s: float = 0.0

    def as_lane(self, points: FloatArray) -> Lane:
        (kind, colour, double), last = self.votes.result, self.detection
        confidence, predicted = last.confidence * (1 - self.unseen_s / _MEMORY_S / 2), self.unseen_s > 0
        return Lane(
            points, confidence, kind, self.id, self.position, predicted, colour, double, last.evidence
        )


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
        self._lines = Bundle.of([])
        """Of the tracks, in their order."""
        self._modes: FloatArray = np.zeros((4, 0))
        self._motion = SharedMotion(self._smoothing_s)
        self._horizon_px = 0.0
        self._lane_width = LaneWidthMemory()

    def update(
        self, detections: Sequence[Lane], step_s: float, width: int, height: int, centre_slope: float = 0.0
    ) -> list[Lane]:
        """The confirmed lanes, left to right, `step_s` after the last update.

        `detections` are left to right too. `centre_slope` is that of `with_positions`.
        """
        self._lines.xs += self._motion.shift_px(self._modes, step_s, height - self._horizon_px)
        for track in self._tracks:
            track.unseen_s += step_s
        lines = Bundle.of([lane.points for lane in detections])
        matches, doubles = dict[int, int](), set[int]()
        if detections and self._tracks:
            slopes, seen_s = self._modes[LIFT][self._lines.lasts], [track.seen_s for track in self._tracks]
            matches, doubles = match(self._lines, slopes, seen_s, lines, width, height)
        if not matches and len(detections) > 1:  # another scene altogether
            self.reset()
        if detections:
            # Lines end near the horizon, which is as well as the modes need to know it.
            gain = -math.expm1(-step_s / _HORIZON_S) if self._tracks else 1.0
            self._horizon_px += gain * (min(lines.tops.tolist()) - self._horizon_px)
        modes = line_modes(lines, self._horizon_px, height)
        seen = [
            self._tracks[matches[i]] if i in matches else _Track(lane) for i, lane in enumerate(detections)
        ]
        for track, lane in zip(seen, detections, strict=True):
            track.seen_s, track.unseen_s = track.seen_s + step_s * (track.unseen_s > 0), 0.0
            track.detection = lane
            track.votes.add(lane, step_s)
        if matches:
            self._correct(lines, modes, matches, seen, step_s, width)
        else:
            self._motion.coast(step_s)
        self._keep(lines, modes, seen, doubles)
        self._confirm(width)
        lanes = self._lanes(width, centre_slope)
        self._lane_width.add(lanes, step_s)
        return lanes

    def unsmoothed(self, lanes: Sequence[Lane]) -> list[Lane]:
        """The last update's lanes, where they are seen with the points that were detected."""
        tracks = {track.id: track for track in self._tracks}
        return [
            lane if lane.predicted else (track := tracks[lane.track_id]).as_lane(track.detection.points)
            for lane in lanes
        ]

    def _correct(
        self,
        lines: Bundle,
        modes: FloatArray,
        matches: dict[int, int],
        seen: list[_Track],
        step_s: float,
        width: int,
    ) -> None:
        """Pull `lines` back towards their tracks, and move all tracks along with them."""
        former, sources = self._lines, np.array([matches.get(i, -1) for i in range(len(seen))])[lines.owners]
        known, sources = (sources >= 0).astype(float), np.maximum(sources, 0)
        # Rows that a track lacks take the error at its nearest end, which leaves no kink.
        ys = former.clamped(lines.ys, sources)
        errors = (lines.xs_within(ys, lines.owners) - former.xs_within(ys, sources)) * known
        shared, gain = self._motion.correct(lines, modes, errors, known, step_s, width)
        # While a track is young, it is the mean of its detections.
        own_gains = np.array([max(gain, step_s / (track.seen_s + step_s)) for track in seen])[lines.owners]
        lines.xs += (own_gains - 1) * errors + (gain - own_gains) * shared.dot(modes) * known
        former.xs += (gain * shared).dot(self._modes)

    def _keep(self, lines: Bundle, modes: FloatArray, seen: list[_Track], doubles: set[int]) -> None:
        """Go on with the tracks that are `seen`, and with those that may come back."""
        former = self._lines
        unseen = {
            track: part
            for index, (track, part) in enumerate(zip(self._tracks, former.parts, strict=True))
            if 0 < track.unseen_s <= min(3 * track.seen_s, _MEMORY_S) and index not in doubles
        }
        if parts := unseen.values():
            xs = np.concatenate([lines.xs, *(former.xs[part] for part in parts)])
            ys = np.concatenate([lines.ys, *(former.ys[part] for part in parts)])
            modes = np.concatenate([modes, *(self._modes[:, part] for part in parts)], axis=1)
            lines = Bundle(xs, ys, [*lines.counts, *(part.stop - part.start for part in parts)])
        self._tracks, self._lines, self._modes = [*seen, *unseen], lines, modes
        points = np.array([lines.xs, lines.ys]).T
        for track, part in zip(self._tracks, lines.parts, strict=True):
            track.points = points[part][::-1]

    def _confirm(self, width: int) -> None:
        """Give ids to lines that have lasted; at once where no line has one."""
        from_scratch = not any(track.id for track in self._tracks)
        for track in self._tracks:
            if track.id or track.unseen_s or not (from_scratch or track.seen_s >= _CONFIRM_S - 1e-6):
                continue
            given = (other for other in self._tracks if other.id and not other.unseen_s)
            if any(is_double(track.points, other.points, self._horizon_px, width) for other in given):
                continue
            slope, ego = near_slope(track.points), (t for t in self._tracks if abs(t.position) == 1)
            displaces = any(t.position * slope > 0 and abs(slope) < abs(near_slope(t.points)) for t in ego)
            if not displaces or track.seen_s >= _CONFIRM_IN_EGO_LANE_S - 1e-6:
                self._last_id += 1
                track.id = self._last_id

    def _lanes(self, width: int, centre_slope: float) -> list[Lane]:
        lanes, inside = [], np.abs(self._lines.xs - (width - 1) / 2) <= width / 2
        for track, part in zip(self._tracks, self._lines.parts, strict=True):
            if track.id and track.unseen_s <= min(self._max_gap_s, track.seen_s) + 1e-6:
                points = track.points.compress(inside[part][::-1], axis=0)
                if len(points) > 1:
                    lanes.append(track.as_lane(points))
        if any(lane.predicted for lane in lanes):  # the seen ones are in the detections' order
            lanes = left_to_right(lanes)
        lanes = with_positions(lanes, centre_slope, self._lane_width.heights)
        positions = {lane.track_id: lane.position for lane in lanes}
        for track in self._tracks:
            track.position = positions.get(track.id, 0)
        return lanes
