"""What a replay measured."""

from array import array
from typing import Any

import numpy as np

from tpdnet_core.metrics.topology import TopologyCounts


class ReplayMeasures:
    """Sums over a run. Latency is from publishing an image to receiving its LaneArray."""

    def __init__(self) -> None:
        self.sent = 0
        self.latencies_s = array("d")
        self._first_sent_s = self._last_sent_s = 0.0
        self._lanes = 0
        self._topology = TopologyCounts()
        self._roads = self._ego_lanes = 0
        self._width_sum_m = 0.0

    def add_sent(self, now_s: float) -> None:
        """An image is published."""
        if not self.sent:
            self._first_sent_s = now_s
        self.sent, self._last_sent_s = self.sent + 1, now_s

    def add_answer(self, latency_s: float, lanes: int) -> None:
        """A LaneArray with an image's header has arrived."""
        self.latencies_s.append(latency_s)
        self._lanes += lanes

    def add_topology(self, message: Any) -> None:
        """A TopologyDiagnostics has arrived."""
        self._topology += TopologyCounts(message.pairs, message.ordered_pairs, message.crossing_pairs)

    def add_road(self, message: Any) -> None:
        """A Road has arrived."""
        self._roads += 1
        if message.ego.valid:
            self._ego_lanes += 1
            self._width_sum_m += message.ego.width_m

    @property
    def rate_hz(self) -> float:
        """Of the images sent."""
        return (self.sent - 1) / (self._last_sent_s - self._first_sent_s) if self.sent > 1 else float("nan")

    def summary(self) -> str:
        """A table for people."""
        answered = len(self.latencies_s)
        rows = {"frames": f"{self.sent} sent, {answered} answered, {self.sent - answered} dropped"}
        if self.sent > 1:
            rows["rate"] = (
                f"{self.rate_hz:.1f} fps sent, {self.rate_hz * answered / self.sent:.1f} fps answered"
            )
        if answered:
            median_ms, high_ms = 1000 * np.percentile(self.latencies_s, [50, 99])
            rows["latency"] = f"{median_ms:.1f} ms median, {high_ms:.1f} ms 99th percentile"
            rows["lanes"] = f"{self._lanes / answered:.2f} a frame"
        if self._topology.pairs:
            rows["LOA"] = (
                f"{100 * self._topology.loa:.2f} % of {self._topology.pairs} pairs of lanes in order"
            )
            rows["LCR"] = f"{100 * self._topology.lcr:.2f} % crossing"
        else:
            rows["LOA, LCR"] = "undefined: no frame had two lanes side by side"
        if self._roads:
            width = f", {self._width_sum_m / self._ego_lanes:.2f} m wide" if self._ego_lanes else ""
            rows["ego lane"] = f"in {self._ego_lanes} of {self._roads} frames{width}"
        return "\n".join(f"{name:<9}{text}" for name, text in rows.items())
