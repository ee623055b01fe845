from types import SimpleNamespace

import numpy as np
import pytest

from tpdnet_core import Lane, TpdnetError
from tpdnet_core.inference.pipeline import LanePipeline, PipelineConfig
from tpdnet_core.road.camera import Mounting

IMAGE = np.zeros((360, 640, 3), np.uint8)
MOUNTING = Mounting(1.5)


class TwoLines:
    """Lines 1.2 camera heights to each side, which vanish in the image's centre."""

    def __call__(self, image, horizon_px):
        if image.any():
            raise MemoryError
        self.horizon_px = horizon_px
        height, width = image.shape[:2]
        depths = np.linspace(height / 2 - 1, height / 30, 20)[:, None]
        return [Lane(depths * (slope, 1) + ((width - 1) / 2, (height - 1) / 2)) for slope in (-1.2, 1.2)]


def info(focal_px=500.0):
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0, do_rectify=False)
    k, p = [focal_px, 0, 319.5, 0, focal_px, 179.5, 0, 0, 1], [400, 0, 319.5, 0, 0, 400, 170, 0, 0, 0, 1, 0]
    fields = {"k": k, "p": p, "r": np.eye(3).ravel(), "d": [], "distortion_model": "plumb_bob"}
    return SimpleNamespace(width=640, height=360, binning_x=0, binning_y=0, roi=roi, **fields)


def calibrated(**config):
    detector = TwoLines()
    pipeline = LanePipeline(detector, PipelineConfig(**config))
    pipeline.set_camera_info(info())
    pipeline.set_mounting(MOUNTING)
    return pipeline, detector


def ids(result):
    return [lane.track_id for lane in result.lanes]


def test_metres_come_and_go_with_calibration_while_lanes_stay():
    detector = TwoLines()
    pipeline = LanePipeline(detector, PipelineConfig(refine_pitch=False))

    def reason():
        result = pipeline.process(IMAGE, 0)
        assert ids(result) == [1, 2]
        assert (result.road is None) == bool(result.no_road_reason) == (detector.horizon_px is None)
        return result.no_road_reason

    assert reason() == "no CameraInfo has arrived; the camera's mounting is unknown"
    pipeline.set_camera_info(info())
    assert reason() == "the camera's mounting is unknown"
    pipeline.set_mounting(MOUNTING)
    assert reason() == ""
    assert detector.horizon_px == pytest.approx(179.5)
    pipeline.set_camera_info(info(focal_px=0))
    assert "not calibrated" in reason()
    pipeline.set_camera_info(info())
    pipeline.set_mounting(None, "no transform")
    assert reason() == "no transform"
    pipeline.set_mounting(Mounting(1.5, pitch_rad=-0.4))
    assert "sees no road" in reason()


def test_rectified_images_follow_p():
    pipeline, detector = calibrated(rectified=True)
    pipeline.process(IMAGE, 0)
    assert detector.horizon_px == pytest.approx(170)


def test_the_size_may_change_in_mid_stream():
    pipeline, detector = calibrated()
    small = pipeline.process(IMAGE, 0.0)
    large = pipeline.process(np.zeros((720, 1280, 3), np.uint8), 0.1)
    assert (large.width, large.height, ids(large), detector.horizon_px) == (1280, 720, [3, 4], 359.5)
    assert (small.road.ego.width_m, large.road.ego.width_m) == pytest.approx((3.6, 3.6), abs=0.01)
    other = pipeline.process(np.zeros((480, 640, 3), np.uint8), 0.2)
    assert other.road is None and "640x480" in other.no_road_reason and len(other.lanes) == 2


@pytest.mark.parametrize(
    ("stamps_s", "first_ids"),
    [
        ([5, 5.1, 2, 2.1], [1, 1, 3, 3]),
        ([5, 5.1, 9, 9.1], [1, 1, 3, 3]),
        ([5, 5, 5, 5.1], [1, 1, 1, 1]),
        ([0, 0, 0, 0], [1, 1, 1, 1]),
        ([5, 5 + 1e-9, np.nan, 5.1], [1, 1, 3, 5]),
    ],
)
def test_stamps_that_jump_restart_and_those_that_stand_still_do_not(stamps_s, first_ids):
    pipeline, _ = calibrated()
    results = [pipeline.process(IMAGE, stamp_s) for stamp_s in stamps_s]
    assert [ids(result)[0] for result in results] == first_ids
    assert all(result.road.ego.width_m == pytest.approx(3.6, abs=0.01) for result in results)


def test_a_failed_frame_raises_and_changes_nothing():
    pipeline, _ = calibrated()
    pipeline.process(IMAGE, 5.0)
    with pytest.raises(MemoryError):
        pipeline.process(np.ones((10, 10, 3), np.uint8), 0.0)
    assert ids(pipeline.process(IMAGE, 5.1)) == [1, 2]


def test_without_tracking_there_are_positions_and_metres_but_no_ids():
    result = calibrated(tracking=False)[0].process(IMAGE, 0)
    assert [(lane.track_id, lane.position) for lane in result.lanes] == [(0, -1), (0, 1)]
    assert result.road.ego.offset_m == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("setting", [{"smoothing_s": -1}, {"max_gap_s": 60}, {"max_lane_width_m": np.nan}])
def test_settings_out_of_range_are_named(setting):
    with pytest.raises(TpdnetError, match=next(iter(setting))):
        PipelineConfig(**setting)


def test_the_lanes_are_handed_on_even_if_the_metres_then_fail(monkeypatch):
    (pipeline, _), early = calibrated(), []
    assert pipeline.process(IMAGE, 0, early.extend).lanes == early and len(early) == 2
    early.clear()
    monkeypatch.setattr("tpdnet_core.road.estimator.RoadEstimator.update", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        pipeline.process(IMAGE, 0.1, early.extend)
    assert [lane.position for lane in early] == [-1, 1]


def test_detecting_may_run_ahead_of_measuring_across_a_new_mounting_and_a_jump_in_time():
    def detections(pipeline):
        for stamp_s, height_m in [(0.0, 1.5), (0.1, 1.5), (0.2, 1.25), (9.0, 1.25)]:
            pipeline.set_mounting(Mounting(height_m))
            yield pipeline.detect(IMAGE, stamp_s)

    pipeline, _ = calibrated()
    results = [pipeline.measure(frame) for frame in list(detections(pipeline))]
    assert [ids(result)[0] for result in results] == [1, 1, 1, 3]
    assert [result.road.ego.width_m for result in results] == pytest.approx([3.6, 3.6, 3, 3], abs=0.01)
