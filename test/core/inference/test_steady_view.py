"""The runtime here reads the road's place off a drawn image, so that each look can be counted and checked."""

import numpy as np
import pytest

from tpdnet_core import LaneDetector, LanePipeline, PipelineConfig, TpdnetError
from tpdnet_core.config_files import load_config


class Oracle:
    """The road is the bright rows. It has a line only if its blue is lit too."""

    description = "oracle"

    def __init__(self):
        self.crops, self.spoilt = [], 1.0
        self._rng = np.random.default_rng(0)

    def resize(self, crop):
        self.crops.append(crop.shape[:2])
        return crop

    def __call__(self, crops):
        return self.spoilt * np.stack([self._answer(crop) for crop in crops])

    def _answer(self, crop):
        road = 1 - np.flatnonzero(crop[:, 0, 1]) / (len(crop) - 1)
        framing = np.array([0.5, road[0], road[-1]] if len(road) else [0.5, 0.8, 0]) + self._rng.normal(
            0, 0.02, 3
        )
        line = np.r_[float(crop[..., 0].any()), 0, 0, 0.7, np.linspace(0.2, 0.5, 72)]
        return np.r_[line, 0.9, 0, 0, 0, framing, np.ones(72), np.full(72, 0.01)][None]


def frame(horizon, near, lines=True):
    image = np.zeros((600, 1600, 3), np.uint8)
    image[horizon:near] = (200 * lines, 200, 0)
    return image


@pytest.fixture
def oracle():
    return Oracle()


@pytest.fixture
def detector(oracle):
    return LaneDetector(load_config(["small"]), oracle)


def test_a_single_image_gets_a_second_look_at_the_road(detector, oracle):
    (lane,) = detector(frame(300, 450))
    assert oracle.crops[0] == (600, 1600)
    assert oracle.crops[1:] == [pytest.approx((200, 720), rel=0.2)]
    assert lane.points[0, 1] == 599


def test_a_stream_pays_for_one_look_a_frame_and_holds_its_view(detector, oracle):
    pipeline = LanePipeline(detector)
    for index in range(100):
        pipeline.process(frame(300, 450), index / 25)
    assert len(oracle.crops) == 101
    assert len(set(oracle.crops[30:])) <= 2
    assert oracle.crops[-1] == pytest.approx((200, 720), rel=0.07)


def test_a_stream_finds_the_road_again_when_the_camera_is_knocked(detector):
    pipeline = LanePipeline(detector)
    found = [
        bool(pipeline.process(frame(400, 560) if index < 40 else frame(60, 260), index / 25).detections)
        for index in range(80)
    ]
    assert not found[40]
    assert all(found[50:])


def test_a_stream_without_lines_pays_for_little_more_than_one_look(detector, oracle):
    pipeline = LanePipeline(detector)
    for index in range(100):
        pipeline.process(frame(300, 450, lines=False), index / 25)
    assert 100 < len(oracle.crops) < 115


def test_untracked_frames_are_searched_afresh(detector, oracle):
    pipeline = LanePipeline(detector, PipelineConfig(tracking=False))
    for index in range(3):
        pipeline.process(frame(300, 450), index / 25)
    assert oracle.crops[::2] == [(600, 1600)] * 3


def test_an_output_that_is_not_finite_is_an_error_and_not_an_empty_frame(detector, oracle):
    oracle.spoilt = np.nan
    with pytest.raises(TpdnetError, match="not finite"):
        detector(frame(300, 450))
