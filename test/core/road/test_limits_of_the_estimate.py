"""What is measured, remembered or withheld when the lines are few, hidden or wrong."""

import math
from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.lane import Evidence, LaneType
from tpdnet_core.road.camera import Camera, Mounting
from tpdnet_core.road.odometry import Motion
from tpdnet_core.road.result import EgoState

EGO = (1.8, -1.8)


def edge(lane):
    return replace(lane, type=LaneType.EDGE)


def hidden_beyond(rig, lane, far_m, bend_px=0.0):
    """The line as a detector carries it through a vehicle: unseen, and `bend_px` off at its far end."""
    ahead_m = rig.camera.to_ground(lane.points, rig.mounting)[:, 0]
    points = lane.points + np.outer(np.clip(1 - far_m / ahead_m, 0, 1), (bend_px, 0))
    evidence = Evidence(points[::-1, 1], 1.0 * (ahead_m <= far_m)[::-1], 1 + 30 / ahead_m[::-1])
    return Lane(points, evidence=evidence)


@pytest.mark.parametrize("error_deg", [-15, -8, -4, 4, 8, 15])
@pytest.mark.parametrize("radius_m", [1000, -40])
def test_any_stated_pitch_is_right_at_once_or_withheld(make_rig, error_deg, radius_m):
    rig = make_rig(fps=10, noise_px=2)
    rig.pipeline.set_mounting(replace(rig.mounting, pitch_rad=0.04 + math.radians(error_deg)))
    roads = [rig.drive(EGO, offset=0.3, curvature=1 / radius_m).road for _ in range(20)]
    assert all(road.ego for road in roads[5:])
    for ego in filter(None, (road.ego for road in roads)):
        assert (ego.offset_m, ego.width_m, 5 * ego.heading_rad) == pytest.approx((0.3, 3.6, 0), abs=0.15)
    assert "pitch is 2." in roads[-1].mounting.contradiction


def test_a_camera_that_is_knocked_is_found_again(make_rig):
    rig = make_rig(fps=10, noise_px=1)
    egos = [rig.drive(EGO, pitch=0.15 * (step >= 20)).road.ego for step in range(40)]
    assert all(egos[30:])
    assert all(abs(ego.offset_m) < 0.2 and abs(ego.width_m - 3.6) < 0.3 for ego in egos if ego)


def test_one_line_does_not_measure_the_pitch(make_rig):
    road = make_rig(lane_width_m=3.6).drive((1.8,)).road
    assert (road.ego, road.state) == (None, EgoState.WITHHELD)
    assert "pitch is not found" in road.reason
    ego = make_rig(lane_width_m=3.6, refine_pitch=False).drive((1.5,)).road.ego
    assert (ego.state, ego.offset_m) == (EgoState.ONE_SIDE, pytest.approx(-0.3, abs=0.05))


def test_a_bend_that_opens_ahead_is_not_carried_back_to_the_vehicle(make_rig):
    """A ramp of 30 m radius straightens out over 25 m."""
    rig, s = make_rig(fps=10), np.arange(0, 140, 0.25)
    directions = np.exp(1j * np.cumsum(np.interp(s, (25, 50), (-1 / 30, 0))) * 0.25)
    centre = np.cumsum(directions) * 0.25
    for at in range(0, 220, 4):
        lanes = []
        for left_m in (2.2, -2.2):
            local = ((centre + 1j * left_m * directions - centre[at]) / directions[at])[at + 8 : at + 200]
            pixels = rig.camera.to_pixels(np.c_[local.real, local.imag], rig.mounting)
            lanes.append(Lane(pixels[((pixels >= 0) & (pixels < (1280, 720))).all(axis=1)]))
        ego = (road := rig.show([lane for lane in lanes if len(lane.points) > 3]).road).ego
        assert ego or at < 80
        assert not ego or (abs(ego.offset_m) < 0.2 and not ego.departure)
        if ego and ego.state == EgoState.BOTH_SIDES:
            assert [line.cubic[0] for line in road.lanes] == pytest.approx([2.2, -2.2], abs=0.25)


def test_only_what_is_seen_is_fitted_and_given(make_rig):
    rig = make_rig(fps=10, tracking=False)
    road = rig.show([hidden_beyond(rig, rig.line(left_m), 14, bend_px=80) for left_m in EGO]).road
    assert road.ego.far_m == pytest.approx(14, abs=0.7)
    assert (road.ego.offset_m, 100 * road.ego.curvature_per_m) == pytest.approx((0, 0), abs=0.05)
    assert [line.points_m[-1, 0] for line in road.lanes] == pytest.approx([14, 14], abs=0.7)


def test_a_line_that_jumps_in_a_jam_does_not_move_the_lane(make_rig):
    rig = make_rig(fps=10, noise_px=2)
    egos = [rig.drive((1.8, -0.7 if 30 <= step < 44 else -1.8)).road.ego for step in range(60)]
    assert max(max(abs(ego.offset_m), abs(ego.width_m - 3.6)) for ego in egos) < 0.15
    assert not any(ego.departure for ego in egos)
    assert (egos[40].state, egos[40].right_line, egos[-1].state) == (
        EgoState.ONE_SIDE,
        -1,
        EgoState.BOTH_SIDES,
    )
    assert "on the right" in egos[40].reason


def test_an_edge_that_is_one_side_does_not_let_the_other_side_jump(make_rig):
    rig = make_rig(fps=10)
    for step in range(44):
        ego = rig.show([rig.line(1.0 if step >= 30 else 1.8), edge(rig.line(-1.8))]).road.ego
        assert (ego.offset_m, ego.width_m) == pytest.approx((0, 3.6), abs=0.1)


def with_doubt(lane, heights):
    """With a standard deviation of so many camera heights all along."""
    ys = lane.points[::-1, 1]
    return replace(lane, evidence=Evidence(ys, np.ones(len(ys)), heights * (ys - ys[0] + 20)))


def test_a_line_that_is_unsure_all_along_neither_begins_nor_overturns_a_lane(make_rig):
    rig = make_rig(fps=10)
    right, seam = with_doubt(rig.line(-1.8), 0.01), with_doubt(rig.line(0.7), 0.15)
    roads = [rig.show([seam, right]).road for _ in range(20)]
    assert not any(road.ego for road in roads) and "too unsure" in roads[-1].reason
    rig = make_rig(fps=10)
    for step in range(60):
        ego = rig.show([with_doubt(rig.line(1.8), 0.01) if step < 10 else seam, right]).road.ego
        assert (ego.offset_m, ego.width_m) == pytest.approx((0, 3.6), abs=0.1)


def test_a_sure_line_one_lane_further_out_bears_out_an_unsure_one(make_rig):
    rig = make_rig(fps=10)
    lanes = [
        with_doubt(rig.line(left_m), doubt) for left_m, doubt in ((5.4, 0.01), (1.8, 0.15), (-1.8, 0.01))
    ]
    assert [rig.show(lanes).road for _ in range(20)][-1].ego.width_m == pytest.approx(3.6, abs=0.1)


def test_an_unsure_line_in_the_middle_of_a_lane_is_passed_over(make_rig):
    rig = make_rig(fps=10)
    lanes = [
        with_doubt(rig.line(left_m), doubt) for left_m, doubt in ((1.8, 0.01), (0.1, 0.15), (-1.8, 0.01))
    ]
    assert [rig.show(lanes).road for _ in range(20)][-1].ego.width_m == pytest.approx(3.6, abs=0.1)


def test_a_lane_that_rests_on_guesses_for_long_is_withheld(make_rig):
    rig = make_rig(fps=10)
    lanes = [[with_doubt(rig.line(left_m), doubt) for left_m in EGO] for doubt in (0.01, 0.15)]
    roads = [rig.show(lanes[step >= 10]).road for step in range(60)]
    assert roads[12].ego and "too unsure" in roads[-1].reason


def test_a_line_that_slides_into_the_lane_is_not_followed(make_rig):
    rig = make_rig(fps=10, noise_px=2)
    rights_m = np.interp(np.arange(44), (30, 36), (-1.8, -0.6))
    egos = [rig.drive((1.8, right_m)).road.ego for right_m in rights_m]
    assert (egos[-1].state, egos[-1].offset_m) == (EgoState.ONE_SIDE, pytest.approx(0, abs=0.15))
    assert not any(ego.departure for ego in egos)


def test_a_lane_that_really_narrows_at_once_is_taken_in_the_end(make_rig):
    rig = make_rig(fps=10)
    for step in range(60):
        ego = rig.drive((1.8, -0.9 if step >= 30 else -1.8)).road.ego
    assert ego.width_m == pytest.approx(2.7, abs=0.05)


def test_a_lane_that_a_wrong_line_has_overturned_comes_back_quickly(make_rig):
    rig = make_rig(fps=10)
    egos = [rig.drive((0.8 if 60 <= step < 95 else 1.8, -1.8)).road.ego for step in range(105)]
    assert (egos[94].width_m, egos[104].width_m) == pytest.approx((2.6, 3.6), abs=0.1)


def test_a_line_that_jumps_in_a_bend_does_not_narrow_the_lane(make_rig):
    rig = make_rig(Camera.pinhole(1280, 720, 90), fps=10)
    for step in range(45):
        ego = rig.drive((0.9 if step >= 30 else 1.8, -1.8), curvature=-1 / 25).road.ego
    assert (ego.offset_m, ego.width_m) == pytest.approx((0, 3.6), abs=0.15)


def test_one_line_carries_the_lane_with_a_remembered_width(make_rig):
    rig = make_rig(fps=10, noise_px=1)
    for step in range(70):
        offset = 0.4 * math.sin(step / 10)
        ego = rig.drive(EGO if step < 20 else (1.8,), offset=offset).road.ego
        assert ego.offset_m == pytest.approx(offset, abs=0.1)
    assert ego.state == EgoState.ONE_SIDE


def test_a_line_and_an_edge_bound_a_lane_unless_a_narrower_one_is_remembered(make_rig):
    rig = make_rig(fps=10)
    assert rig.show([rig.line(1.8), edge(rig.line(-2.6))]).road.ego.width_m == pytest.approx(4.4, abs=0.05)
    rig = make_rig(fps=10)
    for step in range(60):
        ego = rig.show([rig.line(1.8), rig.line(-1.8) if step < 20 else edge(rig.line(-2.9))]).road.ego
    assert (ego.state, ego.width_m) == (EgoState.ONE_SIDE, pytest.approx(3.6, abs=0.05))


@pytest.mark.parametrize("height_m", [1.1, 1.65, 2.6])
def test_kerbs_and_rails_are_no_lane(make_rig, height_m):
    rig = make_rig(mounting=Mounting(height_m, pitch_rad=0.1))
    assert "only the road's edges" in rig.show([edge(rig.line(2.4)), edge(rig.line(-2.4))]).road.reason
    rig = make_rig(mounting=Mounting(height_m, pitch_rad=0.1))
    assert "only 1.4" in rig.drive((0.72, -0.72)).road.no_ego_reason
    for _ in range(20):
        road = rig.drive((1.8, 0.72, -0.72, -1.8)).road
    assert road.ego.width_m == pytest.approx(3.6, abs=0.05)


def test_a_trembling_transform_keeps_what_was_learnt(make_rig):
    rig = make_rig(fps=10)
    for step in range(40):
        rig.pipeline.set_mounting(
            replace(rig.mounting, pitch_rad=0.04 + 1e-4 * (step % 3), x_m=1.5 + 1e-9 * step)
        )
        ego = rig.drive(EGO if step < 20 else (1.8,)).road.ego
    assert ego.width_m == pytest.approx(3.6, abs=0.05)


def test_beyond_the_last_line_there_is_no_lane(make_rig):
    rig = make_rig(fps=10)
    roads = [rig.drive(EGO, offset=offset).road for offset in np.arange(0, 3, 0.05)]
    assert roads[30].ego
    assert not any(road.ego for road in roads[40:])


def test_each_line_has_a_cubic_its_doubts_and_its_age(make_rig):
    rig = make_rig(fps=10)
    for _ in range(11):
        road = rig.drive(curvature=0.004, heading=0.01).road
    for line, left_m in zip(road.lanes, (5.4, 1.8, -1.8, -5.4), strict=True):
        xs, ys = line.points_m.T
        assert np.polyval(line.cubic[::-1], xs) == pytest.approx(ys, abs=0.05)
        assert line.cubic[0] == pytest.approx(left_m, abs=0.06)
        assert (line.near_m, line.far_m, line.age_s) == pytest.approx((xs[0], xs[-1], 1.0))
        assert 0 < line.near_std_m < line.far_std_m


@pytest.mark.parametrize(("speed", "is_learnt"), [(20.0, True), (0.0, False)])
def test_yaw_is_learnt_while_driving_but_not_while_standing(make_rig, speed, is_learnt):
    rig = make_rig(mounting=Mounting(1.4, pitch_rad=0.04, yaw_rad=0.06), fps=5)
    rig.pipeline.set_mounting(Mounting(1.4, pitch_rad=0.04))
    rig.pipeline.set_motion(Motion(speed, 0.0))
    for _ in range(60):
        road = rig.drive(EGO).road
    assert road.ego.heading_rad == pytest.approx(0 if is_learnt else -0.06, abs=0.005)
    assert ("yaw is 3." in road.mounting.contradiction) == is_learnt


@pytest.mark.parametrize(("height_m", "lane_m"), [(0.15, 0.5), (2.8, 3.6)])
def test_a_lane_width_gives_the_scale_where_the_mounting_is_unknown(make_rig, height_m, lane_m):
    camera = Camera.pinhole(640, 480, 90)
    rig = make_rig(camera, Mounting(height_m, pitch_rad=0.3), calibrated=False, lane_width_m=lane_m)
    rig.pipeline.set_camera(camera)
    for _ in range(5):
        road = rig.drive((0.6 * lane_m, -0.4 * lane_m)).road
    assert (road.mounting.height_m, road.ego.offset_m) == pytest.approx((height_m, 0.1 * lane_m), rel=0.02)


def test_a_wrong_first_lane_does_not_fix_the_scale_for_ever(make_rig):
    rig = make_rig(fps=10, calibrated=False, lane_width_m=3.6)
    rig.pipeline.set_camera(rig.camera)
    for step in range(60):
        road = rig.drive((0.9, -0.9) if step < 5 else EGO).road
    assert (road.mounting.height_m, road.ego.width_m) == pytest.approx((1.4, 3.6), rel=0.03)


def test_a_stated_lane_width_contradicts_a_wrong_height(make_rig):
    rig = make_rig(fps=10, lane_width_m=3.6)
    rig.pipeline.set_mounting(replace(rig.mounting, height_m=1.1))
    for _ in range(15):
        road = rig.drive(EGO).road
    assert "height by lane_width_m is 1.40 m, not 1.10" in road.mounting.contradiction
