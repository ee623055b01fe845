"""Counts of what happens in a stream: faults of the camera, gaps in time, departures and lane changes."""

from collections import Counter

from tpdnet_core.inference.camera_watch import CameraFault
from tpdnet_core.media.frame import DEFAULT_FPS, NS_PER_S, BadFrame
from tpdnet_core.recordings.playback import Answer
from tpdnet_core.road.result import Side

GAP_PERIODS = 2.5
"""A step between stamps is a gap from this many of the camera's periods: two frames or more are missing."""
FAULTS = {f"{fault.name.lower()}_frames": fault for fault in CameraFault if fault.value}


class StreamEvents:
    """Takes one frame after another, bad ones too."""

    def __init__(self, fps: float | None) -> None:
        self._gap_s, self._longest_gap_s = GAP_PERIODS / (fps or DEFAULT_FPS), 0.0
        self._counts: Counter[str] = Counter()
        self._faults: Counter[CameraFault] = Counter()
        self._stamp_ns: int | None = None
        self._fault, self._departure, self._contradiction = CameraFault.NONE, Side.NONE, ""

    def add(self, answer: Answer | BadFrame) -> None:
        """Count one frame."""
        stamp_ns = (answer if isinstance(answer, BadFrame) else answer.frame).stamp_ns
        step_s = 0.0 if self._stamp_ns is None else (stamp_ns - self._stamp_ns) / NS_PER_S
        self._counts["time_gaps"] += step_s > self._gap_s
        self._stamp_ns, self._longest_gap_s = stamp_ns, max(self._longest_gap_s, step_s)
        if isinstance(answer, BadFrame):
            return
        health, road = answer.result.camera_health, answer.result.road
        # A freeze is known only after a while, and then counts from its start.
        begins_frozen = health.fault == CameraFault.FROZEN != self._fault
        self._faults[health.fault] += health.repeats if begins_frozen else 1
        self._fault = health.fault
        if road:
            departure = road.ego.departure if road.ego else Side.NONE
            self._counts["departures"] += bool(departure and not self._departure)
            self._counts["without_odometry"] += road.ignores_odometry
            self._counts["lane_changes"] += bool(road.lane_change)
            self._departure, self._contradiction = departure, road.mounting.contradiction

    def values(self) -> dict[str, float]:
        """By their names in the summary."""
        return {
            **{name: self._faults[fault] for name, fault in FAULTS.items()},
            **{name: self._counts[name] for name in ("time_gaps", "departures", "lane_changes")},
            "longest_gap_s": self._longest_gap_s,
        }

    def warnings(self) -> list[str]:
        """What a user should look into."""
        counted = {f"frames in which {fault.value}": self._faults[fault] for fault in FAULTS.values()}
        counted[f"gaps in time, of up to {self._longest_gap_s:.2f} s"] = self._counts["time_gaps"]
        counted["frames in which odometry is ignored, since the lanes contradict it"] = self._counts[
            "without_odometry"
        ]
        found = [f"{what}: {count}" for what, count in counted.items() if count]
        return [*found, self._contradiction] if self._contradiction else found
