import math
from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core.errors import TpdnetError
from tpdnet_core.synthetic.drive import Drive


@pytest.fixture(scope="module")
def drive():
    return Drive(seed=2, frames=30, fps=3, width=320, height=180)


@pytest.fixture(scope="module")
def frames(drive):
    return list(drive)


def test_frames_are_the_same_in_any_order(drive, frames):
    assert len(frames) == len(drive) == 30
    assert np.array_equal(Drive(2, 30, 3, 320, 180)[-1].image, frames[29].image)
    assert frames[6].stamp_s == 2
    with pytest.raises(IndexError):
        drive[30]


def test_pixels_and_metres_agree_through_the_true_pitch(drive, frames):
    for frame in frames:
        mounting = replace(drive.mounting, pitch_rad=frame.road.pitch_rad)
        for lane, line in zip(frame.lanes, frame.road.lanes, strict=True):
            assert drive.camera.to_ground(lane.points, mounting) == pytest.approx(line.points_m, abs=1e-6)
    swing_deg = [math.degrees(frame.road.pitch_rad - drive.mounting.pitch_rad) for frame in frames]
    assert (min(swing_deg), max(swing_deg)) == pytest.approx((-1, 1), abs=0.02)


def test_pixels_follow_the_pinhole_equations(drive, frames):
    camera, mounting, frame = drive.camera, drive.mounting, frames[4]
    x, y = frame.road.lanes[1].points_m.T
    sin, cos = math.sin(frame.road.pitch_rad), math.cos(frame.road.pitch_rad)
    depth = (x - mounting.x_m) * cos + mounting.height_m * sin
    down = mounting.height_m * cos - (x - mounting.x_m) * sin
    expected = np.column_stack([camera.cx - camera.fx * y / depth, camera.cy + camera.fy * down / depth])
    assert frame.lanes[1].points == pytest.approx(expected)


def test_the_ego_lane_is_what_a_fit_to_its_lines_gives(frames):
    for frame in frames:
        ego = frame.road.ego
        lines = [line.points_m for line in frame.road.lanes if abs(line.position) == 1]
        left, right = (np.polyfit(*points[points[:, 0] < 40].T, 3)[::-1] for points in lines)
        offset_m, slope, bend, _ = (left + right) / 2
        assert offset_m == pytest.approx(ego.offset_m, abs=0.01)
        assert slope == pytest.approx(math.tan(ego.heading_rad), abs=0.001)
        assert 2 * bend == pytest.approx(ego.curvature_per_m, abs=1.5e-4)
        assert (left - right)[0] * math.cos(ego.heading_rad) == pytest.approx(ego.width_m, abs=0.01)
    assert max(abs(frame.road.ego.curvature_per_m) for frame in frames) > 1 / 620


def test_a_lane_change_keeps_ids_and_shifts_positions(frames):
    assert all([lane.track_id for lane in frame.lanes] == [1, 2, 3, 4] for frame in frames)
    assert [lane.position for lane in frames[0].lanes] == [-2, -1, 1, 2]
    assert [lane.position for lane in frames[-1].lanes] == [-1, 1, 2, 3]


def test_traffic_hides_part_of_an_ego_line(frames):
    empty = Drive(2, 30, 3, 320, 180, traffic=False)[7]
    changed = np.abs(empty.image.astype(int) - frames[7].image).max(axis=2) > 15
    x, y = empty.lanes[2].points.round().astype(int).T
    assert 3 <= changed[y, x].sum() < len(x) - 3


def test_each_difficulty_switches_off():
    plain = Drive(2, 10, 1, 64, 36, curves=False, lane_change=False, pitch_swing_deg=0)
    for frame in plain:
        assert (frame.road.ego.curvature_per_m, frame.road.pitch_rad) == (0, plain.mounting.pitch_rad)
        assert abs(frame.road.ego.offset_m) < 0.21


def test_consecutive_frames_resemble_each_other():
    drive = Drive(1, 200, 25, 320, 180, pitch_swing_deg=0)
    first, second, later = (drive[index].image.astype(int) for index in (20, 21, 120))
    assert np.abs(first - second).mean() < 0.5 * np.abs(first - later).mean()


@pytest.mark.parametrize(
    "options", [{"frames": 0}, {"frames": 10**6}, {"fps": 0}, {"fps": math.nan}, {"pitch_swing_deg": 45}]
)
def test_values_out_of_range_are_refused(options):
    with pytest.raises(TpdnetError):
        Drive(**options)
