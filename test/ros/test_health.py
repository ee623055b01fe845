"""/diagnostics: over DDS, and its thresholds on a made-up clock."""

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from ros_rig import BLANK, lines_at
from rosgraph_msgs.msg import Clock
from tpdnet_ros.msg import TopologyDiagnostics

from tpdnet_core import Lane
from tpdnet_core.inference.pipeline import LanePipeline
from tpdnet_ros.health import Health
from tpdnet_ros.settings import Settings

ROWS = np.linspace(179, 80, 30)
CROSSING = [Lane(np.stack([np.linspace(*xs, 30), ROWS], axis=1)) for xs in ((60, 200), (260, 120))]
STEM = 160 + 0.5 * (-1) ** np.arange(30)
FORK = [Lane(np.stack([xs, ROWS], axis=1)) for xs in (np.full(30, 160.0), STEM + np.maximum(130 - ROWS, 0))]


def health_after(lanes, rate_hz=20, latency_s=0.01, drops_each=0):
    """Three seconds of answers, which end at time 3."""
    health, pipeline = Health(0.0), LanePipeline(lambda *_: lanes)
    for now_s in np.linspace(0, 3, 3 * rate_hz + 1):
        for _ in range(drops_each):
            health.lost(now_s, "dropped")
        health.received(now_s)
        health.answered(now_s, latency_s, pipeline.process(BLANK, now_s), Settings())
    return health


@pytest.mark.parametrize(
    ("options", "level", "text"),
    [
        ({}, DiagnosticStatus.OK, "ok"),
        ({"lanes": []}, DiagnosticStatus.WARN, "the camera is covered"),
        ({"lanes": FORK}, DiagnosticStatus.OK, "ok"),
        ({"lanes": CROSSING}, DiagnosticStatus.WARN, "lines cross"),
        ({"rate_hz": 3}, DiagnosticStatus.WARN, "min_rate_hz"),
        ({"latency_s": 0.3}, DiagnosticStatus.WARN, "max_latency_s"),
        ({"drops_each": 2}, DiagnosticStatus.WARN, "max_dropped_share"),
    ],
)
def test_thresholds(options, level, text):
    status = health_after(**{"lanes": lines_at(1.8, -1.8)} | options).status(3.01, Settings(), str)
    assert status.level == level and text in status.message


def test_a_second_without_a_result_is_an_error_whatever_the_cause():
    health = health_after(lines_at(1.8, -1.8))
    status = health.status(3.01, Settings(), str)
    assert {pair.key: pair.value for pair in status.values}.items() >= {
        "rate_hz": "20.0",
        "loa": "1.000",
    }.items()
    assert health.status(3.9, Settings(), str).level == DiagnosticStatus.OK
    status = health.status(4.1, Settings(), lambda: "silent")
    assert (status.level, status.message) == (DiagnosticStatus.ERROR, "silent")
    health.received(4.0)
    status = health.status(4.1, Settings(), str)
    assert status.level == DiagnosticStatus.ERROR and "no result is ready" in status.message


def test_a_camera_that_stops_is_an_error_although_simulated_time_is_paused(rig, scripted):
    rig.start_here(
        use_sim_time=True, min_rate_hz=0.0, max_latency_s=600.0, max_dropped_share=1.0, max_stamp_age_s=0.0
    )
    clock = rig.publisher(Clock, "clock")
    clock.publish(Clock(clock=rig.connect().header.stamp))
    rig.stream_until(lambda: rig.status().get("level") == DiagnosticStatus.OK)
    assert rig.until(lambda: rig.status_with("its publisher is silent"))["level"] == DiagnosticStatus.ERROR
    rig.stream_until(lambda: rig.status().get("level") == DiagnosticStatus.OK)


def test_lasting_crossings_raise_an_alarm_that_a_looping_bag_resets(rig, scripted):
    topology, scripted.lanes = rig.listen(TopologyDiagnostics, "lane_detector/topology"), CROSSING
    rig.start_here()
    rig.connect(topology)
    counts = rig.ask(inbox=topology)
    assert (counts.crossing, counts.pairs, counts.crossing_pairs, counts.loa, counts.lcr) == (
        True,
        1,
        1,
        0,
        1,
    )
    assert rig.stream_until(lambda: rig.status_with("lines cross each other"))["lcr"] == "1.000"
    earlier_ids = {lane.track_id for lane in rig.ask().lanes}

    rig.stamp_ns -= 60 * 10**9
    scripted.lanes = lines_at(1.8, -1.8)
    lanes = rig.ask().lanes
    assert [lane.predicted for lane in lanes] == [False, False]
    assert not earlier_ids & {lane.track_id for lane in lanes}

    def repeat_the_stamp():
        rig.stamp_ns -= 40_000_000
        return rig.status().get("lcr") != "1.000" and rig.status()

    assert rig.stream_until(repeat_the_stamp)["lcr"] == "0.000"
