"""What is kept of each frame: sums, timelines, the worst frames and one row of a table."""

import csv
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any, TextIO

import numpy as np

from tpdnet_core.evaluation.comparison import compare_own_labels
from tpdnet_core.lane import Lane
from tpdnet_core.media.bag.reader import stamp_ns
from tpdnet_core.media.frame import BadFrame
from tpdnet_core.metrics.ego_lines import EgoCounts
from tpdnet_core.metrics.mask_f1 import MaskCounts
from tpdnet_core.metrics.stability import StabilityMeter
from tpdnet_core.metrics.topology import TopologyCounts
from tpdnet_core.recordings.evaluate_bag.timeline import Timeline
from tpdnet_core.recordings.evaluate_bag.worst import Suspect, WorstFrames, concerns
from tpdnet_core.recordings.playback import Answer

EGO_MEASURES = ("offset_m", "heading_rad", "curvature_per_m", "width_m")
COLUMNS = (
    *("frame", "stamp_ns", "detections", "lanes", "ego_lines_seen", "left_id", "right_id", "min_confidence"),
    *("loa", "lcr", "se_px2", "crossing", *EGO_MEASURES, "tp", "fp", "fn", "f1", "latency_ms", "error"),
)
TIMELINES = {
    "f1": "F1 of the labelled frames",
    "lanes": "Lanes reported",
    "ego_lines_seen": "Ego lines seen",
    "min_confidence": "Lowest confidence",
    "lcr": "Lane crossing rate",
    "offset_m": "Offset to the ego lane's centre, m",
    "width_m": "Width of the ego lane, m",
    "curvature_per_m": "Curvature, 1/m",
    "latency_ms": "Time in the pipeline, ms",
}
LATENCY_STEP = 1.01
"""Latencies are counted in bins of this ratio."""


class Tally:
    """Takes one frame after another, in constant memory."""

    def __init__(self, frames: int, table: TextIO, partial_labels: bool) -> None:
        self.timelines = {column: Timeline(title, frames) for column, title in TIMELINES.items()}
        self.worst = WorstFrames(frames)
        self.no_road_reason = ""
        """Of the last frame that had no road."""
        self.counts: Counter[str] = Counter()
        self._partial_labels = partial_labels
        self._table = csv.DictWriter(table, COLUMNS)
        self._table.writeheader()
        self._stability = StabilityMeter()
        self._topology, self._matched_topology, self._hits = TopologyCounts(), TopologyCounts(), MaskCounts()
        self._latency_bins: Counter[int] = Counter()
        self._ego_lines = EgoCounts()
        self._latency_sum_s = self._detector_sum_s = 0.0
        self._last_stamp_ns = 0

    def add_bad(self, frame: BadFrame) -> None:
        # The fixed start keeps a spreadsheet from taking text out of the bag for a formula.
        self._table.writerow(
            {"frame": frame.index, "stamp_ns": frame.stamp_ns, "error": f"bad frame: {frame.error}"}
        )

    def add(self, answer: Answer, labels: Sequence[Lane] | None) -> None:
        frame, result = answer.frame, answer.result
        ego = result.road.ego if result.road else None
        at_ns = stamp_ns(frame.header)
        self.counts.update(
            frames=1,
            lanes=len(result.lanes),
            roads=int(ego is not None),
            zero_stamps=int(at_ns == 0),
            backward_stamps=int(0 != at_ns < self._last_stamp_ns),
        )
        self._last_stamp_ns = at_ns or self._last_stamp_ns
        self.no_road_reason = result.no_road_reason or self.no_road_reason
        self._topology += result.topology
        if result.time_s == 0:
            self._stability.interrupt()
        self._stability.add(result.lanes, ego.width_m if ego else None)
        self._latency_sum_s += answer.latency_s
        self._detector_sum_s += answer.detector_s
        self._latency_bins[math.ceil(math.log(max(answer.latency_s, 1e-9), LATENCY_STEP))] += 1

        row, found = _row(answer), concerns(result)
        if labels is not None:
            row |= self._score(answer, labels)
            errors = {
                f"labelled lanes missed: {row['fn']}": row["fn"],
                f"false lanes: {row['fp']}": row["fp"],
            }
            found = {text: 2.0 * count for text, count in errors.items() if count} | found
        self.worst.add(Suspect(frame, result.lanes, labels or (), found))
        for column, timeline in self.timelines.items():
            timeline.add(frame.index, row.get(column))
        self._table.writerow({column: _cell(value) for column, value in row.items()})

    def values(self) -> dict[str, Any]:
        """The metrics that frames decide, by their names in the summary. There must have been a frame."""
        frames, bins = self.counts["frames"], sorted(self._latency_bins)
        p95_bin = bins[np.searchsorted(np.cumsum([self._latency_bins[at] for at in bins]), 0.95 * frames)]
        rates = ("loa", "lcr", "se_px2")
        return {
            **self._stability.result().as_dict(),
            **self._hits.at(0.5),
            **self._ego_lines.shares(),
            **{name: getattr(self._topology, name) for name in rates},
            **{f"matched_{name}": getattr(self._matched_topology, name) for name in rates},
            **{name: self.counts[name] for name in ("labelled_frames", "zero_stamps", "backward_stamps")},
            "road_availability": self.counts["roads"] / frames,
            "lanes_per_frame": self.counts["lanes"] / frames,
            "detector_fps": frames / self._detector_sum_s,
            "latency_mean_ms": 1000 * self._latency_sum_s / frames,
            "latency_p95_ms": 1000 * LATENCY_STEP**p95_bin,
        }

    def _score(self, answer: Answer, labels: Sequence[Lane]) -> dict[str, float]:
        result = answer.result
        size = result.width, result.height
        scores = compare_own_labels("culane", labels, result.lanes, size, self._partial_labels).scores()
        assert isinstance(scores.counts, MaskCounts)
        self.counts["labelled_frames"] += 1
        self._hits += scores.counts
        self._ego_lines += scores.ego
        self._matched_topology += scores.topology
        hits = scores.counts.at(0.5)
        f1 = hits["f1"] if hits["tp"] + hits["fp"] + hits["fn"] else math.nan
        return {"tp": hits["tp"], "fp": hits["fp"], "fn": hits["fn"], "f1": f1}


def _row(answer: Answer) -> dict[str, Any]:
    result = answer.result
    ego_lines = {lane.position: lane for lane in result.lanes if abs(lane.position) == 1}
    ego = result.road.ego if result.road else None
    return {
        "frame": answer.frame.index,
        "stamp_ns": answer.frame.stamp_ns,
        "detections": len(result.detections),
        "lanes": len(result.lanes),
        "ego_lines_seen": sum(not lane.predicted for lane in ego_lines.values()),
        **{("left_id" if side < 0 else "right_id"): lane.track_id for side, lane in ego_lines.items()},
        "min_confidence": min((float(lane.confidence) for lane in result.detections), default=math.nan),
        **{name: getattr(result.topology, name) for name in ("loa", "lcr", "se_px2")},
        "crossing": int(result.crossing),
        **{name: float(getattr(ego, name)) for name in EGO_MEASURES if ego},
        "latency_ms": 1000 * answer.latency_s,
    }


def _cell(value: float) -> float | str:
    return ("" if math.isnan(value) else f"{value:.6g}") if isinstance(value, float) else value
