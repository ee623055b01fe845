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
from tpdnet_core.recordings.evaluate_bag.drive_log import DriveLog
from tpdnet_core.recordings.evaluate_bag.frame_table import COLUMNS, as_cells, row_of
from tpdnet_core.recordings.evaluate_bag.worst import Suspect, WorstFrames, concerns
from tpdnet_core.recordings.playback import Answer

LATENCY_STEP = 1.01
"""Latencies are counted in bins of this ratio."""


class Tally:
    """Takes one frame after another, in constant memory."""

    def __init__(self, frames: int, table: TextIO, partial_labels: bool) -> None:
        self.log = DriveLog(frames)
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
        self.log.add(row := row_of(frame))
        self._table.writerow(row)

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

        row = row_of(answer) | ({} if labels is None else self._score(answer, labels))
        found = concerns(result, self.log.add(row))
        if labels is not None:
            errors = {
                f"labelled lanes missed: {row['fn']}": row["fn"],
                f"false lanes: {row['fp']}": row["fp"],
            }
            found = {text: 2.0 * count for text, count in errors.items() if count} | found
        self.worst.add(Suspect(frame, result.lanes, labels or (), found, result.road, self.log.time_s))
        self._table.writerow(as_cells(row))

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
