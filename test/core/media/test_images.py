import io
import struct

import cv2
import numpy as np
import PIL.Image
import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.media.images import IMAGE_SUFFIXES, encode_image, read_image, write_image

PICTURE = np.random.default_rng(0).integers(0, 256, (37, 53, 3), dtype=np.uint8)


@pytest.mark.parametrize("suffix", [*IMAGE_SUFFIXES, ".JPG"])
def test_every_format_is_read_back_under_any_name(tmp_path, suffix):
    path = tmp_path / f"Straße 道路{suffix}"
    write_image(path, np.full((37, 53, 3), 90, np.uint8))
    np.testing.assert_allclose(read_image(path), np.full((37, 53, 3), 90), atol=1)


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (PICTURE[..., 0], PICTURE[..., [0, 0, 0]]),
        (np.dstack([PICTURE, PICTURE[..., 0]]), PICTURE),
        (PICTURE.astype(np.uint16) * 257, PICTURE),
        (np.round(PICTURE * (4095 / 255)).astype(np.uint16), PICTURE),
        (np.round(PICTURE[..., 0] * (1023 / 255)).astype(np.uint16), PICTURE[..., [0, 0, 0]]),
    ],
    ids=["grey", "rgba", "16 bits", "12 of 16 bits", "10 of 16 bits, grey"],
)
def test_any_layout_becomes_8_bit_bgr(tmp_path, stored, expected):
    cv2.imwrite(str(tmp_path / "a.png"), stored)
    image = read_image(tmp_path / "a.png")
    assert image.dtype == np.uint8
    np.testing.assert_array_equal(image, expected)


def test_exif_orientation_is_applied(tmp_path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.fromarray(PICTURE).save(tmp_path / "a.jpg", exif=exif)
    assert read_image(tmp_path / "a.jpg").shape == (53, 37, 3)


@pytest.mark.parametrize("suffix", IMAGE_SUFFIXES)
@pytest.mark.parametrize("kept", [0, 0.002, 0.1, 0.6, 0.9])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_truncated_file_is_named(tmp_path, suffix, kept):
    data = encode_image(PICTURE, suffix)
    path = tmp_path / f"cut{suffix}"
    path.write_bytes(data[: int(kept * len(data))])
    with pytest.raises(TpdnetError, match=r"cut\..*(truncated|damaged|empty)"):
        read_image(path)


def test_a_thumbnail_does_not_hide_a_cut_and_a_trailer_is_no_cut(tmp_path):
    stream = io.BytesIO()
    PIL.Image.fromarray(PICTURE).save(stream, "JPEG", comment=encode_image(PICTURE[:8, :8]))
    (tmp_path / "cut.jpg").write_bytes(stream.getvalue()[:-300])
    (tmp_path / "whole.jpg").write_bytes(stream.getvalue() + b"\xff\xda" + bytes(99))
    assert read_image(tmp_path / "whole.jpg").shape == PICTURE.shape
    with pytest.raises(TpdnetError, match="JPEG is truncated"):
        read_image(tmp_path / "cut.jpg")


@pytest.mark.parametrize("side", [9000, 30000])
def test_a_huge_image_is_refused_from_its_header(tmp_path, side):
    data = bytearray(encode_image(PICTURE, ".bmp"))
    struct.pack_into("<ii", data, 18, side, side)
    (tmp_path / "a.bmp").write_bytes(data)
    with pytest.raises(TpdnetError, match="limit of 80,000,000 pixels"):
        read_image(tmp_path / "a.bmp")


def test_missing_files_and_depth_images_are_errors(tmp_path):
    cv2.imwrite(str(tmp_path / "depth.tiff"), np.ones((8, 8), np.float32))
    with pytest.raises(TpdnetError, match=r"depth\.tiff"):
        read_image(tmp_path / "depth.tiff")
    with pytest.raises(TpdnetError, match=r"gone\.png: No such file"):
        read_image(tmp_path / "gone.png")
