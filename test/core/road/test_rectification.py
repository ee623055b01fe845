from types import SimpleNamespace

import numpy as np
import pytest

from tpdnet_core.road.rectification import camera_of_images


def info(size, k_centre, p_centre, p_focal=721.5):
    return SimpleNamespace(
        width=size[0],
        height=size[1],
        distortion_model="plumb_bob",
        binning_x=0,
        binning_y=0,
        k=[960, 0, k_centre[0], 0, 957, k_centre[1], 0, 0, 1],
        d=[-0.369, 0.197, 0, 0, -0.068],
        r=np.eye(3).ravel(),
        p=[p_focal, 0, p_centre[0], 0, 0, p_focal, p_centre[1], 0, 0, 0, bool(p_focal), 0],
        roi=SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0, do_rectify=False),
    )


USUAL = info((1280, 720), (652, 349), (660, 345))


@pytest.mark.parametrize(
    ("message", "topic", "focal_px"),
    [
        (USUAL, "/camera/image_raw", 960),
        (USUAL, "/direct/correct/image", 960),
        (USUAL, "/camera/image_rect", 721.5),
        (USUAL, "/camera/image_rect_color/compressed", 721.5),
        (USUAL, "/zed/left/rect/image", 721.5),
        (info((1280, 720), (652, 349), (0, 0), p_focal=0), "/camera/image_rect", 960),
        (info((1242, 375), (696, 224), (610, 173)), "/kitti/image_raw", 721.5),
        (info((1392, 512), (696, 224), (610, 173)), "/kitti/image_raw", 960),
        (info((1280, 400), (652, 40), (660, 35)), "/cropped/image_raw", 960),
    ],
)
def test_the_topic_and_the_calibration_tell_raw_from_rectified(message, topic, focal_px):
    camera, words = camera_of_images(message, topic, rectified=False)
    assert camera.fx == focal_px
    assert words.startswith("raw" if focal_px == 960 else "rectified")
    assert bool(camera.lens.coefficients) == (focal_px == 960)
