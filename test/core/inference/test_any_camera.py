"""The shipped weights on the cameras and grounds that robots have. The margins are wide."""

import math

import cv2
import numpy as np
import pytest

from tpdnet_core import Camera, Drive, LaneColour, LaneDetector, LaneType, Mounting
from tpdnet_core.geometry import xs_at
from tpdnet_core.lane import painted
from tpdnet_core.synthetic.scene.bonnet import random_bonnet

GRASS, TARMAC, WHITE, YELLOW = (70, 125, 95), (85, 85, 85), (235, 235, 235), (60, 220, 240)


@pytest.fixture(scope="module")
def detector():
    return LaneDetector.load(device="cpu")


def nearest(lanes, points):
    """The lane nearest to these points, and its mean distance."""
    gaps = [np.abs(xs_at(lane.points, points[:, 1]) - points[:, 0]) for lane in lanes]
    means = [np.nanmean(gap) if np.isfinite(gap).mean() > 0.6 else np.inf for gap in gaps]
    return (lanes[np.argmin(means)], min(means)) if lanes else (None, np.inf)


def drive_frame(seed, mounting=None):
    drive = Drive(seed, frames=10, width=640, height=360, lane_change=False, traffic=False, pitch_swing_deg=0)
    drive.mounting = mounting or drive.mounting
    frame = drive[0]
    return frame.image, [lane.points for lane in frame.lanes if abs(lane.position) == 1]


def drawn(camera, mounting, ground, stripes, radius_m=1e4, grain=0.0):
    """Flat ground with stripes of (metres to the left, width, colour, dash period). Also their pixels."""
    pixels = (np.dstack(np.meshgrid(np.arange(2 * camera.width), np.arange(2 * camera.height))) - 0.5) / 2
    x, y = np.moveaxis(camera.to_ground(pixels, mounting), -1, 0)
    across = radius_m - np.sign(radius_m) * np.hypot(x, y - radius_m)
    image, lines = np.where(np.isnan(x)[..., None], (225.0, 200, 170), ground), []
    for left_m, width_m, bgr, period_m in stripes:
        image[
            (np.abs(across - left_m) < width_m / 2) & (x % (period_m or np.inf) < 0.6 * (period_m or np.inf))
        ] = bgr
        turn = mounting.height_m * np.linspace(2.5, 5, 8) / radius_m
        points_m = np.c_[np.sin(turn), -np.cos(turn)] * (radius_m - left_m) + (0, radius_m)
        lines.append(camera.to_pixels(points_m, mounting))
    small = cv2.resize(image.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    gain = np.random.default_rng(0).normal(1, grain + 0.02, (camera.height, camera.width, 1))
    return np.clip(small * gain, 0, 255).astype(np.uint8), lines


def test_a_camera_that_looks_down_and_sees_no_horizon(detector):
    frames = [drive_frame(seed, Mounting(1.8, pitch_rad=math.radians(27))) for seed in range(20, 24)]
    assert sum(nearest(detector(image), line)[1] < 10 for image, lines in frames for line in lines) >= 6


def test_a_portrait_frame_with_sky_and_a_dashboard(detector):
    image, lines = drive_frame(21)
    tall = np.vstack(
        [np.repeat(cv2.blur(image[:1], (99, 1)), 450, axis=0), image, np.full((330, 640, 3), 30, np.uint8)]
    )
    (sighting,) = detector.search([tall])
    assert sighting.framing.near_px == pytest.approx(810, abs=30)
    assert max(nearest(sighting.lanes, line + np.array([0, 450]))[1] for line in lines) < 8


def test_a_line_runs_on_over_a_deep_bonnet_as_not_seen_and_less_sure(detector):
    image, lines = drive_frame(22)
    pixels = cv2.cvtColor(image, cv2.COLOR_BGR2BGRA)
    bonnet = random_bonnet(np.random.default_rng(1), np.ones(3), np.full(3, 200.0), 640, 100)
    bonnet.draw(pixels)
    lanes = detector(cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR))
    for lane, gap_px in (nearest(lanes, line) for line in lines):
        ys = lane.points[:, 1]
        assert gap_px < 10
        assert ys[0] == 359
        assert not lane.seen[ys > 310].any()
        assert lane.seen[ys < 250].mean() > 0.8
        assert lane.std_px[0] > 1.5 * np.median(lane.std_px)


@pytest.mark.parametrize("radius_m", [1e4, 15, -15])
def test_an_untextured_road_and_its_colours(detector, radius_m):
    stripes = [(0, 4.8, TARMAC, 0), (1.7, 0.15, YELLOW, 0), (-1.7, 0.15, WHITE, 0)]
    image, (_, *lines) = drawn(
        Camera.pinhole(480, 360, 95), Mounting(1.7, pitch_rad=0.1), GRASS, stripes, radius_m
    )
    (left, left_px), (right, right_px) = (nearest(detector(image), line) for line in lines)
    assert max(left_px, right_px) < 8
    assert (left.colour, right.colour) == (LaneColour.YELLOW, LaneColour.WHITE)
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR)
    assert {lane.colour for lane in detector(grey)} == {LaneColour.UNKNOWN}


def test_a_road_without_paint_has_two_edges_and_no_line(detector):
    image, _ = drawn(Camera.pinhole(480, 270, 80), Mounting(1.5), GRASS, [(0.5, 5, TARMAC, 0)], grain=0.05)
    assert [lane.type for lane in detector(image)] == [LaneType.EDGE] * 2


def test_the_fat_dashes_of_a_model_track(detector):
    stripes = [(0.1, 0.05, YELLOW, 0.18), (0.65, 0.05, WHITE, 0), (-0.45, 0.05, WHITE, 0)]
    image, (centre, *_) = drawn(
        Camera.pinhole(160, 120, 110), Mounting(0.18, pitch_rad=0.3), (70, 100, 110), stripes, 4
    )
    lane, gap_px = nearest(detector(image), centre)
    assert gap_px < 4
    assert (lane.type, lane.colour) == (LaneType.DASHED, LaneColour.YELLOW)


def test_lines_on_grass(detector):
    stripes = [(1.3, 0.1, WHITE, 0), (-1.6, 0.1, WHITE, 0)]
    image, lines = drawn(
        Camera.pinhole(480, 360, 75), Mounting(1.2, pitch_rad=0.45), GRASS, stripes, grain=0.2
    )
    lanes = painted(detector(image))
    assert len(lanes) == 2
    assert max(nearest(lanes, line)[1] for line in lines) < 8
