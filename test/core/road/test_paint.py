import cv2
import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.inference.pipeline import LanePipeline, PipelineConfig
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.paint import snap_to_paint

DEPTHS = np.linspace(399, 30, 40)
WHITE, YELLOW = (230, 230, 230), (30, 190, 210)


def line(slope, bend=0.0, shift_px=0.0):
    return Lane(np.stack([640 + shift_px + slope * DEPTHS + bend / DEPTHS, 320 + DEPTHS], axis=1), 0.8)


def road(*lines, colour=WHITE):
    image = np.random.default_rng(0).normal(110, 5, (720, 1280, 1)).astype(np.uint8).repeat(3, axis=2)
    for lane in lines:
        half = np.outer(0.05 * DEPTHS, (1, 0))
        outline = np.concatenate([lane.points - half, (lane.points + half)[::-1]])
        cv2.fillPoly(image, [np.round(outline * 16).astype(np.int32)], colour, cv2.LINE_AA, shift=4)
    return image


def error_px(lanes, truth):
    return max(np.abs(a.points - b.points).max() for a, b in zip(lanes, truth, strict=True))


@pytest.mark.parametrize("colour", [WHITE, YELLOW])
def test_straight_detections_are_bent_onto_a_curve(colour):
    truth, detected = [line(-1.2, 700), line(1.3, 700)], [line(-1.25, shift_px=14), line(1.3, shift_px=8)]
    assert error_px(detected, truth) > 14
    assert error_px(snap_to_paint(road(*truth, colour=colour), detected), truth) < 3


def test_a_hidden_stretch_takes_the_bend_of_the_other_line():
    truth = [line(-1.2, 500), line(1.3, 500)]
    image = road(*truth)
    image[:440, 640:] = 30
    assert error_px(snap_to_paint(image, [line(-1.2), line(1.3)]), truth) < 5


def test_without_paint_nothing_moves():
    detected, image = [line(-1.2), line(1.3)], road()
    image[:, :300] = 220  # an edge is no stripe
    assert error_px(snap_to_paint(image, detected), detected) < 0.5


def test_snapping_corrects_the_metres_and_leaves_the_pixels():
    image, detected = road(line(-1.2), line(1.3)), [line(-1.3), line(1.4)]
    widths_m = {}
    for snap in (False, True):
        pipeline = LanePipeline(lambda *_: detected, PipelineConfig(snap=snap, refine_pitch=False))
        camera = Camera.pinhole(1280, 720, fov_deg=90)
        pipeline.set_camera(camera)
        pipeline.set_mounting(Mounting(height_m=1.5, pitch_rad=np.arctan(39.5 / 640)))
        result = pipeline.process(image, 0)
        assert error_px(result.lanes, detected) < 1e-6
        widths_m[snap] = result.road.ego.width_m
    assert widths_m == pytest.approx({False: 2.7 * 1.5, True: 2.5 * 1.5}, abs=0.04)


@pytest.mark.filterwarnings("error")
def test_any_image_and_lines_give_finite_points():
    rng = np.random.default_rng(0)
    for height, width in [(1, 1), (2, 3), (2, 40000), *rng.integers(4, 300, (40, 2))]:
        image = rng.integers(256, size=(height, width, 3), dtype=np.uint8)
        points = rng.uniform(0, (width - 1, height - 1), (rng.integers(5), rng.integers(2, 9), 2))
        lanes = snap_to_paint(image, [Lane(xy[np.argsort(-xy[:, 1])]) for xy in points])
        assert len(lanes) == len(points) and all(np.isfinite(lane.points).all() for lane in lanes)
