from types import SimpleNamespace

import numpy as np
import pytest

from tpdnet_core import Drive, LaneDetector, decode_message
from tpdnet_core.media.bag.writer import write_bag
from tpdnet_core.media.bit_depth import MEMORY_FRAMES, BitDepth
from tpdnet_core.media.sources import open_frames


def scene(road, lamp):
    pixels = np.full((120, 160), road, np.uint16)
    pixels[:20, :20] = lamp
    return pixels


def brightness(frames):
    depth = BitDepth()
    return np.array([depth.to_8_bits(frame)[-1, -1] for frame in frames], float)


@pytest.fixture(scope="module")
def detector():
    return LaneDetector.load(device="cpu")


@pytest.mark.parametrize("bits", [10, 12])
def test_ten_saturated_pixels_change_no_lane(detector, bits):
    image = next(iter(Drive(seed=1, frames=1, width=640, height=360))).image
    wide = np.round(image * ((2**bits - 1) / 255)).astype("<u2")
    hot, (height, width) = wide.copy(), image.shape[:2]
    places = tuple(np.random.default_rng(0).integers((height, width), size=(10, 2)).T)
    hot[places] = 65535
    fields = {"encoding": "bgr16", "width": width, "height": height, "step": 6 * width, "is_bigendian": 0}
    clean, spotted = (decode_message(SimpleNamespace(data=each.tobytes(), **fields)) for each in (wide, hot))
    assert np.array_equal(clean, image) and (clean != spotted).any(axis=2).sum() <= 10
    assert spotted[places].mean() == pytest.approx(clean[places].mean(), abs=15)
    lanes = detector(clean)
    assert lanes
    for lane, other in zip(lanes, detector(spotted), strict=True):
        xs = np.interp(lane.points[:, 1], other.points[::-1, 1], other.points[::-1, 0])
        assert np.median(np.abs(xs - lane.points[:, 0])) < 2


@pytest.mark.parametrize("shape", [(120, 160), (120, 160, 3), (1080, 1920)])
def test_hot_pixels_do_not_set_the_scale_at_any_size(shape):
    pixels = np.full(shape, 1023, np.uint16)
    pixels[0, :140:14] = 65535
    assert BitDepth().to_8_bits(pixels).min() == 255


def test_a_lamp_that_comes_and_goes_does_not_flicker_the_road():
    levels = brightness([scene(800, 4000 if index % 2 == 0 else 900) for index in range(20)])
    assert set(levels) == {50}


def test_a_camera_that_starts_in_the_dark_glides_to_its_true_scale():
    levels = brightness(
        [scene(800, 900)] * 3 + [scene(800, 4000 if index % 2 else 900) for index in range(60)]
    )
    assert (levels[0], levels[-1]) == (199, 50)
    assert (levels[:-1] / levels[1:]).max() < 1.05


def test_a_picture_is_not_left_white_after_a_black_start_or_black_after_garbage():
    assert brightness([scene(0, 0), scene(2000, 4000)])[-1] == 125
    assert brightness([scene(500, 900), scene(60000, 60000), scene(500, 900)])[-1] == 125


def test_a_long_night_brightens_slowly():
    levels = brightness([scene(800, 4000)] * 5 + [scene(800, 900)] * (MEMORY_FRAMES + 60))
    assert (levels[MEMORY_FRAMES - 10], levels[-1]) == (50, 199)
    assert (levels[1:] / levels[:-1]).max() < 1.05


def test_a_bag_is_scaled_as_one_camera(tmp_path):
    with write_bag(tmp_path / "bag") as bag:
        for at in range(1, 9):
            data = scene(800, 4000 if at % 2 else 900).astype("<u2").view(np.uint8).ravel()
            image = bag.types["sensor_msgs/msg/Image"](
                bag.header(at, "camera"), 120, 160, "mono16", 0, 320, data
            )
            bag.write("/image", image, at)
    assert [frame.image[-1, -1, 0] for frame in open_frames(tmp_path / "bag")] == [50] * 8
