from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core import LaneType
from tpdnet_core.geometry import xs_at
from tpdnet_core.metrics.stability import StabilityMeter


def slots(result):
    return {lane.position: lane.track_id for lane in result.lanes}


def gap_px(lane, truth):
    return np.nanmax(np.abs(xs_at(lane.points, truth.points[:, 1]) - truth.points[:, 0]))


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize("fps", [5, 30])
def test_a_lane_change_keeps_ids_and_shifts_positions_once(make_rig, fps, calibrated):
    rig = make_rig(fps=fps, noise_px=3, calibrated=calibrated)
    seen = [slots(rig.drive((5.4, 1.8, -1.8), offset=offset)) for offset in np.linspace(0, -3.6, 3 * fps)]
    changes = [now for before, now in zip([None, *seen], seen, strict=False) if now != before]
    assert changes == [{-2: 1, -1: 2, 1: 3}, {-1: 1, 1: 2, 2: 3}]


def test_false_lines_cannot_set_the_tracks_running_from_lane_to_lane(make_rig):
    rig, lines_m = make_rig(fps=10, calibrated=False), (9.0, 5.4, 1.8, -1.8, -5.4, -9.0)
    for offset in np.cumsum([0] * 10 + [0.6, 1.2, 1.8, 2.4, 3.0, 3.6]):
        rig.drive(np.arange(-20, 20)[::-1] * 3.6 + 1.8, offset=offset % 3.6)
    settled = [slots(rig.drive(lines_m)) for _ in range(40)][20:]
    assert settled == [settled[0]] * 20 and {-1, 1} <= settled[0].keys()


def test_driving_on_a_line_does_not_flip_positions(make_rig):
    rig = make_rig(noise_px=3, calibrated=False)
    assert len({tuple(slots(rig.drive((3.6, 0, -3.6)))) for _ in range(60)}) == 1


def test_noise_is_at_least_halved(make_rig):
    rig, raw, tracked = make_rig(noise_px=3, calibrated=False), StabilityMeter(), StabilityMeter()
    for _ in range(100):
        result = rig.drive()
        raw.add(result.detections)
        tracked.add(result.lanes)
    assert tracked.result().jitter_px < 0.5 * raw.result().jitter_px
    assert tracked.result().step_px < 0.5 * raw.result().step_px


def test_entering_a_curve_leaves_no_lag(make_rig):
    rig = make_rig()
    for curvature in np.linspace(0, 1 / 150, 60):
        result = rig.drive((1.8, -1.8), curvature=curvature)
    one_frame_px = gap_px(rig.line(1.8, curvature=curvature * 58 / 59), result.detections[0])
    assert gap_px(result.lanes[0], result.detections[0]) < 0.3 * one_frame_px


def test_a_gap_is_bridged_marked_and_moves_with_the_other_lines(make_rig):
    rig = make_rig()
    for _ in range(30):
        before = rig.drive()
    for step in range(1, 15):
        result = rig.drive((5.4, -1.8, -5.4), offset=0.02 * step, pitch=0.0005 * step)
    assert slots(result) == slots(before)
    assert [lane.predicted for lane in result.lanes] == [False, True, False, False]
    assert result.road.ego.predicted and result.road.lanes[1].predicted
    assert result.lanes[1].confidence < before.lanes[1].confidence
    assert np.interp(20, *result.road.lanes[1].points_m.T) == pytest.approx(1.8 + 0.28, abs=0.05)


def test_a_long_gap_is_not_bridged_but_the_id_returns(make_rig):
    rig = make_rig(calibrated=False)
    for _ in range(30):
        before = rig.drive()
    counts = [len(rig.drive(()).lanes) for _ in range(30)]
    assert counts == [4] * 15 + [0] * 15
    assert slots(rig.drive()) == slots(before)
    for _ in range(70):
        rig.drive(())
    assert min(slots(rig.drive()).values()) == 5


def test_a_passing_false_line_never_takes_an_ego_position(make_rig):
    rig = make_rig(calibrated=False)
    for lines_m in [(1.8, -1.8)] * 10 + [(1.8, 0.5, -1.8)] * 8 + [(1.8, 1.6, -1.8)] * 8 + [(1.8, -1.8)] * 10:
        assert slots(rig.drive(lines_m)) == {-1: 1, 1: 2}


def test_a_line_detected_twice_is_given_once_but_a_fork_twice(make_rig):
    rig = make_rig(calibrated=False)
    for lines_m in [(1.8, -1.8)] + [(1.8, 1.6, -1.8)] * 30:
        assert slots(rig.drive(lines_m)) == {-1: 1, 1: 2}
    for _ in range(30):
        result = rig.show([rig.line(1.8), rig.line(-1.8), rig.line(-1.8, fork=-0.05)])
    assert slots(result) == {-1: 1, 1: 2, 2: 3}


def test_new_lines_are_confirmed(make_rig):
    rig = make_rig(calibrated=False)
    rig.drive((3.3, -1.8))
    seen = [slots(rig.drive((3.3, 1.6, -1.8, -5.4))) for _ in range(15)]
    assert seen[0] == {-1: 1, 1: 2}
    assert seen[4] == {-1: 1, 1: 2, 2: 3}
    assert seen[14] == {-2: 1, -1: 4, 1: 2, 2: 3}


def test_another_scene_replaces_the_tracks_at_once(make_rig):
    rig = make_rig(calibrated=False)
    for _ in range(10):
        rig.drive((1.8, -1.8))
    assert slots(rig.drive((3.6, 0.1, -3.6))) == {-2: 3, -1: 4, 1: 5}


def test_type_is_steadied_but_follows_a_lasting_change(make_rig):
    rig = make_rig(calibrated=False)
    solid, dashed = LaneType.SOLID, LaneType.DASHED
    detected = [solid, solid, solid, dashed, LaneType.UNKNOWN] * 6 + [dashed] * 20
    tracked = [rig.show([replace(rig.line(1.8), type=kind)]).lanes[0].type for kind in detected]
    assert tracked[:33] == [solid] * 33
    assert tracked[-1] == dashed


def test_without_smoothing_lanes_are_the_detections(make_rig):
    rig = make_rig(noise_px=3, smoothing_s=0, calibrated=False)
    for _ in range(5):
        result = rig.drive((1.8, -1.8))
    assert gap_px(result.lanes[0], result.detections[0]) < 1e-6
