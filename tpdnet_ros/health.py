"""How the node is doing, on a steady clock: simulated time may pause or jump."""

import math
import threading
from collections import Counter, deque
from collections.abc import Callable
from itertools import pairwise
from statistics import median
from typing import Literal, NamedTuple

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

from tpdnet_core.inference.pipeline import FrameResult
from tpdnet_core.metrics.crossing import CrossingMonitor
from tpdnet_core.road.result import MountingEstimate
from tpdnet_ros.settings import Settings

WINDOW_S = 2.0
_HEADERS_S = 0.8
Loss = Literal["dropped", "rejected", "failed"]
"""Displaced by a newer frame; malformed; or well-formed, but its processing raised."""
_OUTCOMES = ("answered", "dropped", "rejected", "failed")


class _Event(NamedTuple):
    at_s: float
    outcome: str
    latency_s: float = math.nan


class Health:
    """Counts since activation, and rates over the last WINDOW_S. Thread-safe."""

    def __init__(self, now_s: float) -> None:
        self._lock = threading.Lock()
        self._received_s = self._answered_s = now_s
        self._first_answer_s = math.inf
        self._events: deque[_Event] = deque()
        self._totals: Counter[str] = Counter()
        self._causes: dict[str, str] = {}
        self._result: FrameResult | None = None
        self._crossings, self._alarm_share = CrossingMonitor(), math.nan
        self._headers: deque[tuple[float, float, str]] = deque()

    def received(self, now_s: float) -> None:
        """An image has arrived."""
        with self._lock:
            self._received_s = now_s
            self._totals["received"] += 1

    def stamped(self, now_s: float, age_s: float, frame_id: str) -> None:
        """An image's header names this frame, and a time `age_s` before that of the node's clock."""
        with self._lock:
            self._headers.append((now_s, age_s, frame_id))
            while self._headers[0][0] < now_s - _HEADERS_S:
                self._headers.popleft()

    def lost(self, now_s: float, how: Loss, cause: str = "") -> None:
        """An image gets no answer."""
        with self._lock:
            self._note(_Event(now_s, how))
            self._causes[how] = cause

    def answered(self, now_s: float, latency_s: float, result: FrameResult, settings: Settings) -> None:
        """An image's result is published, `latency_s` after it arrived."""
        with self._lock:
            self._note(_Event(now_s, "answered", latency_s))
            if now_s - self._answered_s > max(WINDOW_S, settings.stale_after_s) or self._result is None:
                self._first_answer_s = now_s
            self._answered_s, self._result = now_s, result
            if self._alarm_share != settings.max_crossing_share:
                self._alarm_share = settings.max_crossing_share
                self._crossings = CrossingMonitor(WINDOW_S, self._alarm_share)
            self._crossings.add(result.topology, result.crossing, result.time_s)

    def is_stale(self, now_s: float, settings: Settings) -> bool:
        """Whether the newest result is too old to be used."""
        return now_s - self._answered_s > settings.stale_after_s

    def status(
        self, now_s: float, settings: Settings, explain_silence: Callable[[], str]
    ) -> DiagnosticStatus:
        """The level, the message and the values."""
        with self._lock:
            self._forget(now_s)
            recent = Counter(event.outcome for event in self._events)
            answers = [event for event in self._events if event.outcome == "answered"]
            latency_s = median(event.latency_s for event in answers) if answers else math.nan
            rate_hz = len(answers) / WINDOW_S
            warming_up = now_s - self._first_answer_s < WINDOW_S
            if warming_up and len(answers) > 1:
                rate_hz = (len(answers) - 1) / max(answers[-1].at_s - answers[0].at_s, 1e-6)
            dropped_share = recent["dropped"] / max(recent.total(), 1)
            crossings = self._crossings if answers else CrossingMonitor()
            rejection = f"malformed images: {self._causes.get('rejected')}"

            errors = []
            if now_s - self._received_s > settings.stale_after_s:
                errors.append(explain_silence())
            elif self.is_stale(now_s, settings) and not recent["failed"]:
                errors.append(rejection if recent["rejected"] else "images arrive, but no result is ready")
            if recent["failed"]:
                errors.append(f"processing fails: {self._causes['failed']}")
            warnings = {
                "no result yet": self._result is None,
                rejection: recent["rejected"] > 0,
                **dict.fromkeys(self._input_faults(settings), True),
                "lines cross each other": crossings.alarm,
                "the rate is below min_rate_hz": rate_hz < settings.min_rate_hz and not warming_up,
                "the latency is above max_latency_s": latency_s > settings.max_latency_s,
                "more than max_dropped_share is dropped": dropped_share > settings.max_dropped_share,
            }
            raised = [text for text, is_raised in warnings.items() if is_raised]
            values = {
                "rate_hz": f"{rate_hz:.1f}",
                "latency_ms": f"{1000 * latency_s:.1f}",
                "dropped_share": f"{dropped_share:.3f}",
                "loa": f"{crossings.counts.loa:.3f}",
                "lcr": f"{crossings.counts.lcr:.3f}",
                "crossing_share": f"{crossings.crossing_share:.3f}",
                "image_age_s": f"{now_s - self._received_s:.1f}" if self._totals["received"] else "nan",
                **{f"frames_{name}": str(self._totals[name]) for name in ("received", *_OUTCOMES)},
                "stamp_age_s": f"{self._stamp_age_s():.3f}",
                "metric_output": _metric_output(self._result),
                **_estimate(self._result),
            }
        if errors:
            level, message = DiagnosticStatus.ERROR, "; ".join(errors)
        elif raised:
            level, message = DiagnosticStatus.WARN, "; ".join(raised)
        else:
            level, message = DiagnosticStatus.OK, f"ok ({values['metric_output']})"
        pairs = [KeyValue(key=key, value=value) for key, value in values.items()]
        return DiagnosticStatus(level=level, message=message, values=pairs)

    def _stamp_age_s(self) -> float:
        return median(age_s for _, age_s, _ in self._headers) if self._headers else math.nan

    def _input_faults(self, settings: Settings) -> list[str]:
        """What is wrong with the pictures, their headers or the stated mounting."""
        result, age_s = self._result, self._stamp_age_s()
        faults = [result.camera_health.fault.value] if result else []
        if result and result.road:
            faults.append(result.road.mounting.contradiction)
            faults.append("odometry is ignored, since the lanes contradict it" * result.road.ignores_odometry)
        if 0 < settings.max_stamp_age_s < abs(age_s):
            faults.append(
                f"{'stale' if age_s > 0 else 'future'} stamps: images are stamped {abs(age_s):.1f} s "
                "from the node's clock (for a bag or a simulator, set use_sim_time)"
            )
        frame_ids = [frame_id for *_, frame_id in self._headers]
        if sum(one != other for one, other in pairwise(frame_ids)) > 1:
            faults.append(
                f"two cameras share the topic: its frames are {' and '.join(sorted(set(frame_ids))[:3])}"
            )
        return list(filter(None, faults))

    def _note(self, event: _Event) -> None:
        self._totals[event.outcome] += 1
        self._events.append(event)
        self._forget(event.at_s)

    def _forget(self, now_s: float) -> None:
        while self._events and self._events[0].at_s < now_s - WINDOW_S:
            self._events.popleft()


def _estimate(result: FrameResult | None) -> dict[str, str]:
    """The mounting as the lanes show it, and the kind of the images."""
    found = result.road.mounting if result and result.road else MountingEstimate()
    return {
        "estimated_pitch_deg": f"{math.degrees(found.pitch_rad):.2f}",
        "estimated_pitch_std_deg": f"{math.degrees(found.pitch_std_rad):.2f}",
        "estimated_yaw_deg": f"{math.degrees(found.yaw_rad):.2f}",
        "estimated_yaw_std_deg": f"{math.degrees(found.yaw_std_rad):.2f}",
        "estimated_height_m": f"{found.height_m:.3f}",
        "images_taken_as": result.images if result and result.images else "unknown",
    }


def _metric_output(result: FrameResult | None) -> str:
    if result is None:
        return "no frame yet"
    if result.road is None:
        return f"pixels only: {result.no_road_reason}"
    return "ego lane in metres" if result.road.ego else f"no ego lane: {result.road.no_ego_reason}"
