"""A vehicle that drifts, turns or stands at an angle, with and without odometry."""

import math

import numpy as np
import pytest

from tpdnet_core.road.camera import Camera
from tpdnet_core.road.odometry import Motion
from tpdnet_core.road.result import EgoState, Side

EGO = (1.8, -1.8)


def steered(rig, speed, headings, odometry=None):
    """The true offset and the road of each frame. `odometry` turns the true motion into the reported one."""
    offsets = speed / rig.fps * np.cumsum(np.sin(headings))
    for offset, heading, rate in zip(offsets, headings, -rig.fps * np.gradient(headings), strict=True):
        rig.pipeline.set_motion(odometry and odometry(speed, rate))
        yield offset, rig.drive(offset=offset, heading=heading).road


def test_odometry_carries_the_lane_across_a_gap_as_far_as_it_was_seen(make_rig):
    def drive(motion):
        rig = make_rig(fps=10)
        rig.pipeline.set_motion(motion)
        seen = [rig.drive(EGO, heading=0.02, offset=0.02 * step - 0.4).road.ego for step in range(20)]
        return seen + [rig.show([]).road.ego for _ in range(70)]

    egos = drive(Motion(10.0, 0.0))
    assert egos[19].near_m == 0
    assert (egos[32].state, egos[32].offset_m) == (EgoState.CARRIED, pytest.approx(0.24, abs=0.05))
    assert egos[32].far_m == pytest.approx(egos[19].far_m - 13, abs=0.1)
    assert egos[32].offset_std_m > 1.5 * egos[19].offset_std_m
    assert egos[-1] is None
    assert not any(drive(None)[26:])


@pytest.mark.parametrize("motion", [None, Motion(20.0, 0.0)])
@pytest.mark.parametrize(("side", "speed"), [(Side.LEFT, 0.3), (Side.RIGHT, 0.8)])
def test_a_drift_is_flagged_in_time_and_ends_in_a_lane_change(make_rig, motion, side, speed):
    rig = make_rig(fps=20, noise_px=2, vehicle_width_m=1.8)
    rig.pipeline.set_motion(motion)
    times_s = np.arange(-1, 2.6 / speed, 0.05)
    roads = [
        rig.drive(offset=side * speed * max(time_s, 0), heading=side * speed / 20 * (time_s > 0)).road
        for time_s in times_s
    ]
    flagged = next(index for index, road in enumerate(roads) if road.ego.departure)
    assert roads[flagged].ego.departure == side
    assert 0.5 <= 0.9 / speed - times_s[flagged] <= 1.5
    assert roads[flagged].ego.time_to_crossing_s == pytest.approx(0.9 / speed - times_s[flagged], abs=0.5)
    nearly_there = roads[np.searchsorted(times_s, 0.9 / speed - 0.4 - 1e-6)].ego
    assert nearly_there.time_to_crossing_s == pytest.approx(0.4, abs=0.2)
    assert [road.lane_change for road in roads if road.lane_change] == [side]
    assert all(road.ego for road in roads)
    assert roads[-1].ego.lateral_speed_m_per_s == pytest.approx(-side * speed, abs=0.15)
    assert roads[-1].ego.offset_m == pytest.approx(-side * 1.0, abs=0.1)


@pytest.mark.parametrize("odometry", [None, Motion])
@pytest.mark.parametrize("heading", [0.15, -0.3])
def test_a_creeping_vehicle_that_turns_out_of_its_lane_is_measured_and_flagged(make_rig, heading, odometry):
    rig = make_rig(Camera.pinhole(1280, 720, 90), fps=10, noise_px=2, vehicle_width_m=1.8)
    speed, warning_m = 2.0, 0.9 - 0.5 * 2.0 * abs(math.sin(heading))
    for offset, road in steered(rig, speed, np.interp(np.arange(70), (20, 28), (0, heading)), odometry):
        if abs(offset) < 1.2:
            assert road.ego.offset_m == pytest.approx(offset, abs=0.15)
            assert road.ego.departure == np.sign(heading) or abs(offset) < warning_m
            assert not road.ignores_odometry


def test_a_glitch_of_two_frames_is_no_departure(make_rig):
    rig = make_rig(fps=10, vehicle_width_m=1.8)
    glitch = {20: 0.2, 21: 0.36}
    roads = [
        rig.drive(offset=glitch.get(step, 0), heading=0.03 * (step in glitch)).road for step in range(40)
    ]
    assert not any(road.ego.departure for road in roads)


def test_a_flag_outlasts_a_short_pause_of_the_drift_but_not_its_end(make_rig):
    rig = make_rig(fps=10, vehicle_width_m=1.8)
    offsets = np.interp(np.arange(70), (10, 19, 22, 23), (0, 0.5, 0.5, 0.56))
    flags = [rig.drive(offset=offset).road.ego.departure for offset in offsets]
    assert flags[19:26] == [Side.RIGHT] * 7 and not any(flags[:11] + flags[45:])


@pytest.mark.parametrize("heading", [0.1, -0.2, 0.35])
def test_a_vehicle_that_stands_at_an_angle_is_not_taken_to_be_in_a_bend(make_rig, heading):
    rig = make_rig(Camera.pinhole(1280, 720, 90), fps=10, noise_px=2)
    for _ in range(50):
        ego = rig.drive(offset=0.3, heading=heading).road.ego
        assert ego.offset_m == pytest.approx(0.3, abs=0.15)
    assert (ego.heading_rad, 5 * ego.curvature_per_m) == pytest.approx((heading, 0), abs=0.02)


def test_a_long_wait_at_a_red_light_does_not_move_the_lane(make_rig):
    """The gyroscope has a bias, and the detector bows the near ends of the lines."""
    rig = make_rig(fps=5)
    lanes = [rig.line(left_m) for left_m in EGO]
    for lane in lanes:
        lane.points[:, 0] += 30 * np.linspace(1, 0, len(lane.points)) ** 6
    rig.pipeline.set_motion(Motion(0.002, 0.015))
    egos = [rig.show(lanes).road.ego for _ in range(300)]
    assert egos[-1].offset_m == pytest.approx(egos[10].offset_m, abs=0.04)
    assert egos[-1].heading_rad == pytest.approx(egos[10].heading_rad, abs=0.015)


def test_a_lane_change_in_town_does_not_discredit_the_odometry(make_rig):
    headings = 0.14 * np.sin(np.pi * np.clip(np.arange(-20, 60) / 50, 0, 1))
    assert not any(road.ignores_odometry for _, road in steered(make_rig(fps=10), 8.0, headings, Motion))


def test_a_yaw_rate_in_degrees_is_noticed_before_it_moves_the_lane(make_rig):
    headings, rig = 0.01 * np.sin(np.arange(40) / 10), make_rig(fps=10, noise_px=1)
    drive = list(steered(rig, 20.0, headings, lambda speed, rate: Motion(speed, math.degrees(rate))))
    assert drive[-1][1].ignores_odometry and drive[-1][1].ego
    assert max(abs(road.ego.offset_m - offset) for offset, road in drive if road.ego) < 0.3


@pytest.mark.parametrize(("yaw_rate", "is_ignored"), [(0.25, False), (-0.25, True)])
def test_odometry_that_turns_against_the_road_is_ignored(make_rig, yaw_rate, is_ignored):
    rig = make_rig(fps=10)
    rig.pipeline.set_motion(Motion(10.0, yaw_rate))
    for _ in range(35):
        road = rig.drive(EGO, curvature=1 / 40).road
    assert (road.ignores_odometry, road.ego.offset_m) == (is_ignored, pytest.approx(0, abs=0.1))
