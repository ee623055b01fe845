"""Seeded damage ends in a picture or in our error."""

from contextlib import suppress
from types import SimpleNamespace

import numpy as np
import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.media.bag.writer import write_bag
from tpdnet_core.media.encodings import decode_message
from tpdnet_core.media.frame import Frame
from tpdnet_core.media.images import encode_image, read_image
from tpdnet_core.media.sources import open_frames
from tpdnet_core.media.video import VideoWriter

PICTURE = np.random.default_rng(0).integers(0, 256, (24, 32, 3), dtype=np.uint8)
pytestmark = pytest.mark.filterwarnings("ignore:::PIL")


def mutants(data, count, header_bytes):
    """A few bytes are changed, mostly near the ends, where headers and indices lie."""
    rng = np.random.default_rng(0)
    for _ in range(count):
        mutant = bytearray(data)
        for _ in range(rng.integers(1, 5)):
            at = rng.integers(len(data)) if rng.random() < 0.3 else rng.integers(-header_bytes, header_bytes)
            mutant[at % len(data)] = rng.choice([0, 1, 127, 255, rng.integers(256)])
        yield bytes(mutant)


def assert_bgr(images, tried):
    assert 0 < len(images) < tried
    assert all(image.dtype == np.uint8 and image.shape[2:] == (3,) and image.size for image in images)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp", ".ppm"])
def test_image_files_and_compressed_messages(tmp_path, suffix):
    path, images = tmp_path / f"a{suffix}", []
    for data in mutants(encode_image(PICTURE, suffix), 200, 100):
        path.write_bytes(data)
        with suppress(TpdnetError):
            images.append(read_image(path))
        with suppress(TpdnetError):
            images.append(decode_message(SimpleNamespace(format="", data=data)))
    assert_bgr(images, 400)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".mcap"])
def test_videos_and_bags(tmp_path, suffix):
    if suffix == ".mcap":
        path, jpeg = tmp_path / "a" / "a.mcap", np.frombuffer(encode_image(PICTURE), np.uint8)
        with write_bag(path.parent) as bag:
            message = bag.types["sensor_msgs/msg/CompressedImage"](bag.header(1, "camera"), "jpeg", jpeg)
            bag.write("/image", message, 1)
    else:
        with VideoWriter(path := tmp_path / f"a{suffix}", 25) as video:
            video.write(PICTURE)
    images = []
    for data in mutants(path.read_bytes(), 60, 500):
        path.write_bytes(data)
        with suppress(TpdnetError), open_frames(path) as source:
            images += [frame.image for frame in source.read() if isinstance(frame, Frame)][:1]
    assert_bgr(images, 60)
