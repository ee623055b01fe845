import array
import sys
from types import ModuleType, SimpleNamespace

import cv2
import numpy as np
import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.media.encodings import ENCODINGS, decode_message
from tpdnet_core.media.images import encode_image

# Four flat quarters: demosaicing and chroma subsampling leave their middles exact.
COLOURS = np.array([[[200, 40, 90], [20, 180, 240]], [[60, 220, 30], [250, 250, 250]]], np.uint8)
PICTURE = COLOURS.repeat(8, axis=0).repeat(12, axis=1)
HEIGHT, WIDTH = PICTURE.shape[:2]
SAME_AS = {"yuv422": "uyvy", "yuv422_yuy2": "yuyv", "8UC1": "mono8", "8UC3": "bgr8", "8UC4": "bgra8"}
SAME_AS |= {"16UC3": "bgr16", "16UC4": "bgra16"}


def planes(encoding, bits):
    """PICTURE as a driver lays it out, written from the encodings' definitions."""
    b, g, r = PICTURE.astype(float).transpose(2, 0, 1)
    y = 16 + (65.481 * r + 128.553 * g + 24.966 * b) / 255
    u = 128 + (-37.797 * r - 74.203 * g + 112.0 * b) / 255
    v = 128 + (112.0 * r - 93.786 * g - 18.214 * b) / 255
    yuv = {
        "uyvy": [np.dstack([u[:, ::2], y[:, ::2], v[:, ::2], y[:, 1::2]])],
        "yuyv": [np.dstack([y[:, ::2], u[:, ::2], y[:, 1::2], v[:, ::2]])],
        "nv12": [y, np.dstack([u, v])[::2, ::2]],
        "nv21": [y, np.dstack([v, u])[::2, ::2]],
        "nv24": [y, np.dstack([u, v])],
    }
    if encoding in yuv:
        return yuv[encoding]
    name = encoding.rstrip("0123456789")
    channel = {"b": b, "g": g, "r": r}
    channel = {key: value * (2**bits - 1) / 255 for key, value in channel.items()}
    channel["a"] = np.full_like(b, 65535 if bits > 8 else 255)
    if name.startswith("bayer_"):
        mosaic = np.empty_like(b)
        for cell, letter in enumerate(name[-4:]):
            mosaic[cell // 2 :: 2, cell % 2 :: 2] = channel[letter][cell // 2 :: 2, cell % 2 :: 2]
        return [mosaic]
    return [channel["g"] if name == "mono" else np.dstack([channel[letter] for letter in name])]


def message(encoding, *, padding=0, big=False, bits=16, **changes):
    name = SAME_AS.get(encoding, encoding)
    wide = name.endswith("16")
    dtype = (">u2" if big else "<u2") if wide else "u1"
    rows = [p.round().astype(dtype).reshape(len(p), -1).view("u1") for p in planes(name, bits if wide else 8)]
    step = rows[0].shape[1] + padding
    pads = [padding * plane.shape[1] // rows[0].shape[1] for plane in rows]
    padded = [np.pad(p, ((0, 0), (0, pad)), constant_values=255) for p, pad in zip(rows, pads, strict=True)]
    data = b"".join(plane.tobytes() for plane in padded)
    fields = {"width": WIDTH, "height": HEIGHT, "step": step, "is_bigendian": int(big), "data": data}
    return SimpleNamespace(**{"encoding": encoding, **fields, **changes})


def assert_is_picture(image, grey=False, atol=2):
    assert (image.shape, image.dtype, image.flags.c_contiguous) == (PICTURE.shape, np.uint8, True)
    np.testing.assert_allclose(image[4::8, 6::12], COLOURS[..., [1, 1, 1]] if grey else COLOURS, atol=atol)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_with_any_padding_and_byte_order(encoding):
    plain = decode_message(message(encoding))
    assert_is_picture(plain, grey=SAME_AS.get(encoding, encoding).startswith("mono"))
    for padding, big in [(0, True), (1, False), (7, True), (64, False)]:
        np.testing.assert_array_equal(decode_message(message(encoding, padding=padding, big=big)), plain)


@pytest.mark.parametrize("bits", [10, 12, 14])
@pytest.mark.parametrize("encoding", ["bayer_grbg16", "rgba16"])
def test_fewer_bits_in_a_word_are_not_dark(encoding, bits):
    assert_is_picture(decode_message(message(encoding, bits=bits)))


@pytest.mark.parametrize(("encoding", "step"), [("nv12", WIDTH * 3 // 2), ("nv24", WIDTH * 3)])
def test_a_step_that_counts_the_chroma_plane(encoding, step):
    assert_is_picture(decode_message(message(encoding, step=step)))


@pytest.mark.parametrize(
    "hold", [bytes, lambda data: array.array("B", data), lambda d: np.frombuffer(d, "u1")]
)
def test_data_as_rospy_rclpy_and_rosbags_hold_it(hold):
    assert_is_picture(decode_message(message("rgb8", data=hold(message("rgb8").data))))


@pytest.mark.parametrize(
    ("encoding", "changes", "cause"),
    [
        ("bgr8", {"step": WIDTH}, "step is 24, but a row takes 72"),
        ("bgr8", {"data": b""}, "data has 0 bytes"),
        ("bgr8", {"data": bytes(HEIGHT * WIDTH * 3 - 1)}, "calls for 1152"),
        ("mono8", {"data": bytes(9999)}, "calls for 384"),
        ("nv12", {"data": bytes(HEIGHT * WIDTH)}, "calls for 576"),
        ("nv21", {"height": 15}, "even size"),
        ("yuyv", {"width": 23}, "even width"),
        ("bgr8", {"width": 0}, "empty"),
        ("bgr8", {"width": 2**31, "height": 2**31}, "limit"),
    ],
)
def test_malformed_images_name_the_field(encoding, changes, cause):
    with pytest.raises(TpdnetError, match=cause):
        decode_message(message(encoding, **changes))


@pytest.mark.parametrize(("encoding", "cause"), [("16UC1", "depth"), ("32FC1", "depth"), ("", "supported")])
def test_what_is_no_camera_picture_is_refused(encoding, cause):
    refused = message("mono16")
    refused.encoding = encoding
    with pytest.raises(TpdnetError, match=cause):
        decode_message(refused)


def test_random_fields_give_an_image_of_the_stated_size_or_our_error():
    rng, decoded = np.random.default_rng(0), 0
    for _ in range(3000):
        width, height, step = rng.integers(0, [5, 5, 30]).tolist()
        fields = {"width": width, "height": height, "step": step, "is_bigendian": rng.integers(2)}
        msg = SimpleNamespace(encoding=rng.choice(ENCODINGS), data=rng.bytes(rng.integers(150)), **fields)
        try:
            assert decode_message(msg).shape == (height, width, 3)
            decoded += 1
        except TpdnetError:
            pass
    assert 300 < decoded < 2700


def png(pixels):
    return cv2.imencode(".png", pixels)[1].tobytes()


@pytest.mark.parametrize(
    ("description", "data", "grey"),
    [
        ("", png(PICTURE), False),
        ("jpeg", png(PICTURE), False),
        ("mono8; png compressed", png(PICTURE), False),
        ("rgb8; png compressed bgr8", png(PICTURE), False),
        ("bgr8; png compressed rgb8", png(PICTURE[..., ::-1]), False),
        ("bgra8; png compressed", png(cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA)), False),
        ("bgr16; png compressed bgr16", png(PICTURE.astype("u2") * 257), False),
        ("bgr8; png compressed bgr8", png(PICTURE[..., 1]), True),
        ("bayer_gbrg8; png compressed ", png(planes("bayer_gbrg8", 8)[0].astype("u1")), False),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_compressed_images(description, data, grey):
    assert_is_picture(decode_message(SimpleNamespace(format=description, data=data)), grey)


@pytest.mark.parametrize(
    ("description", "data", "cause"),
    [
        ("jpeg", encode_image(PICTURE)[:-20], "truncated"),
        ("jpeg", b"", "empty"),
        ("h264", bytes(99), "'h264' is video"),
        ("16UC1; compressedDepth png", bytes(12) + png(PICTURE), "depth"),
    ],
    ids=["cut", "empty", "video", "depth"],
)
def test_bad_compressed_images(description, data, cause):
    with pytest.raises(TpdnetError, match=cause):
        decode_message(SimpleNamespace(format=description, data=data))


@pytest.fixture
def bridge(monkeypatch):
    """PyPI's cv_bridge, which imports sensor_msgs without needing it here."""
    for name in ("sensor_msgs", "sensor_msgs.msg"):
        monkeypatch.setitem(sys.modules, name, sys.modules.get(name) or ModuleType(name))
    module = pytest.importorskip("cv_bridge")
    bridge = module.CvBridge()
    # It takes OpenCV's type codes apart as version 4 packs them. Version 5 packs them otherwise.
    shift = cv2.CV_8UC2.bit_length() - 1
    bridge.cvtype2_to_dtype_with_channels = lambda code: ("uint8", (code >> shift) + 1)
    return bridge


@pytest.mark.parametrize(
    "encoding", ["bgr8", "rgb8", "bgra8", "rgba8", "mono8", "bayer_rggb8", "bayer_bggr8", "bayer_gbrg8"]
)
def test_equal_to_cv_bridge_where_that_is_right(bridge, encoding):
    msg = message(encoding)
    msg.data = np.random.default_rng(1).bytes(len(msg.data))
    np.testing.assert_array_equal(decode_message(msg), bridge.imgmsg_to_cv2(msg, "bgr8"))


def test_compressed_equal_to_cv_bridge(bridge):
    msg = SimpleNamespace(format="rgb8; jpeg compressed bgr8", data=encode_image(PICTURE))
    np.testing.assert_array_equal(decode_message(msg), bridge.compressed_imgmsg_to_cv2(msg, "bgr8"))
