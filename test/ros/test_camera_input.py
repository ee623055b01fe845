"""Whatever a camera does to the node."""

import array

import cv2
import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from ros_rig import BEST_EFFORT, BLANK, RELIABLE
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import String

HEIGHT, WIDTH = 16, 32
PICTURE = np.empty((HEIGHT, WIDTH, 3), np.uint8)
PICTURE[:, :16], PICTURE[:, 16:] = (200, 120, 40), (30, 90, 220)
GREY = np.repeat(PICTURE[..., :1], 3, axis=2)
INNER = np.s_[2:-2, np.r_[2:13, 19:30]]
"""Away from the edges, where demosaicing and chroma subsampling blur."""


def raw(encoding, pixels, padding=0, **fields):
    rows = np.ascontiguousarray(pixels).reshape(len(pixels), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=255)
    given = {
        "height": HEIGHT,
        "width": WIDTH,
        "step": rows.shape[1],
        "data": array.array("B", rows.tobytes()),
    }
    return Image(encoding=encoding, **given | fields)


def mosaic(pattern):
    pixels = np.empty((HEIGHT, WIDTH), np.uint8)
    for (row, column), colour in zip(np.ndindex(2, 2), pattern, strict=True):
        pixels[row::2, column::2] = PICTURE[row::2, column::2, "bgr".index(colour)]
    return pixels


def encoded_pictures():
    """Each message, and the picture in it. YUV is BT.601 in video range."""
    b, g, r = np.moveaxis(PICTURE.astype(float), 2, 0)
    y = (16 + 0.257 * r + 0.504 * g + 0.098 * b).astype(np.uint8)
    u = (128 - 0.148 * r - 0.291 * g + 0.439 * b).astype(np.uint8)[:, ::2]
    v = (128 + 0.439 * r - 0.368 * g - 0.071 * b).astype(np.uint8)[:, ::2]
    uyvy, yuyv = np.stack([u, y[:, ::2], v, y[:, 1::2]], 2), np.stack([y[:, ::2], u, y[:, 1::2], v], 2)
    deep = GREY[..., 0].astype(np.uint16) * 256 + 128
    yield raw("rgb8", PICTURE[..., ::-1], padding=5), PICTURE
    yield raw("bgra8", np.dstack([PICTURE, GREY[..., 0]])), PICTURE
    yield raw("mono16", deep.astype("<u2")), GREY
    yield raw("mono16", deep.astype(">u2"), padding=2, is_bigendian=1), GREY
    for name, pixels in {"yuv422": uyvy, "uyvy": uyvy, "yuv422_yuy2": yuyv, "yuyv": yuyv}.items():
        yield raw(name, pixels, padding=8), PICTURE
    for name, chroma in {"nv12": (u, v), "nv21": (v, u)}.items():
        yield raw(name, np.vstack([y, np.stack(chroma, 2)[::2].reshape(-1, WIDTH)])), PICTURE
    for pattern in ("rggb", "bggr", "gbrg", "grbg"):
        yield raw(f"bayer_{pattern}8", mosaic(pattern)), PICTURE


def compressed(pixels, description):
    return CompressedImage(
        format=description, data=array.array("B", cv2.imencode(".png", pixels)[1].tobytes())
    )


def test_every_encoding_reaches_the_detector_as_bgr(rig, scripted):
    rig.start_here()
    rig.connect()
    for message, picture in encoded_pictures():
        answer = rig.ask(message)
        assert (answer.header, answer.width, answer.height) == (message.header, WIDTH, HEIGHT)
        np.testing.assert_allclose(scripted.seen[-1][INNER], picture[INNER], atol=4, err_msg=message.encoding)


def test_compressed_images_keep_their_header_and_a_broken_one_gets_no_answer(rig, scripted):
    rig.start_here()
    rig.plug_in(CompressedImage)
    good = compressed(PICTURE, "mono8; png compressed ")  # The channels count, not this text.
    assert rig.connect(frame=good).header == good.header
    np.testing.assert_array_equal(scripted.seen[-1], PICTURE)
    broken = rig.send(CompressedImage(format="jpeg", data=array.array("B", b"\xff\xd8\xff\xe0 cut short")))
    rig.until(lambda: rig.status_with("1", "frames_rejected"))
    rig.ask(good)
    assert broken not in [answer.header for answer in rig.answers]


def test_malformed_images_are_counted_and_seldom_logged_and_the_next_is_answered(rig, scripted, capfd):
    rig.start_here()
    rig.connect()
    malformed = [
        raw("bgr8", PICTURE, step=WIDTH),
        raw("bgr8", PICTURE[:-1]),
        raw("bgr8", PICTURE, data=array.array("B")),
        raw("32FC1", np.ones((HEIGHT, WIDTH), np.float32)),
        raw("bgr8", PICTURE, width=2**32 - 1),
        Image(),
    ]
    bad = []
    rig.stream_until(lambda: rig.status_with("step is 32"), malformed[0])
    for message in malformed:
        bad.append(rig.send(message))
        rig.ask()
    assert not [answer for answer in rig.answers if answer.header in bad]

    def all_accounted_for():
        counts = {key: int(value) for key, value in rig.status().items() if key.startswith("frames_")}
        return counts.pop("frames_received") == sum(counts.values()) and counts

    counts = rig.until(all_accounted_for)
    assert counts["frames_failed"] == 0
    assert 0 < capfd.readouterr().err.count("rejected an image") < counts["frames_rejected"]


def test_the_size_may_change_in_mid_stream(rig, scripted):
    rig.start_here()
    rig.connect()
    for height, width in ((412, 548), (640, 360), (1, 1), (180, 320)):
        answer = rig.ask(np.zeros((height, width, 3), np.uint8))
        assert (answer.height, answer.width) == (height, width)


def test_the_node_follows_a_camera_that_starts_later_and_restarts_differently(rig, scripted):
    rig.start_here()
    for kind, qos, frame in (
        (Image, BEST_EFFORT, BLANK),
        (Image, RELIABLE, BLANK),
        (CompressedImage, BEST_EFFORT, compressed(PICTURE, "png")),
        (Image, BEST_EFFORT, BLANK),
    ):
        rig.plug_in(kind, qos)
        expected = f"/{kind.__name__}, {qos.reliability.name.lower()}"
        rig.until(lambda: rig.status_with(expected, "image"))  # noqa: B023
        rig.answers.clear()
        assert rig.stream_until(lambda: rig.answers, frame)


def test_image_qos_overrides_the_publisher(make_rig, scripted):
    relaxed, strict = make_rig(), make_rig()
    relaxed.start_here(image_qos="best_effort")
    assert relaxed.stream_until(lambda: relaxed.answers and relaxed.status_with("best_effort", "image"))
    strict.start_here(image_qos="reliable")
    strict.node.create_publisher(Image, "image", BEST_EFFORT)
    assert strict.until(lambda: strict.status_with("is best effort, but image_qos is reliable"))


def test_silence_is_explained_with_the_image_topics_that_exist(make_rig, scripted):
    wrong_topic, wrong_type = make_rig(), make_rig()
    wrong_topic.node.create_publisher(Image, "front/image_raw", 1)
    wrong_topic.start_here(stale_after_s=0.1)
    status = wrong_topic.until(lambda: wrong_topic.status_with(f"{wrong_topic.namespace}/front/image_raw"))
    assert status["level"] == DiagnosticStatus.ERROR
    assert f"no image on {wrong_topic.namespace}/image: nobody publishes" in status["message"]

    wrong_type.start_here(stale_after_s=0.1)
    wrong_type.node.create_publisher(String, "image", 1)
    assert wrong_type.until(
        lambda: wrong_type.status_with("carries std_msgs/msg/String, not sensor_msgs/msg/Image")
    )


def test_while_the_detector_is_busy_the_newest_frame_wins(rig, scripted):
    rig.start_here()
    last = rig.connect().header
    rig.reports.clear()
    before = rig.until(
        lambda: rig.status().get("frames_answered", "0") != "0" and rig.status_with("no image")
    )
    scripted.gate.clear()
    scripted.seen.clear()
    first = rig.send()
    rig.until(lambda: scripted.seen)
    for _ in range(4):
        newest = rig.send()
    received = str(int(before["frames_received"]) + 5)
    status = rig.until(lambda: rig.status().get("frames_received") == received and rig.status())
    assert int(status["frames_dropped"]) == int(before["frames_dropped"]) + 3
    scripted.gate.set()
    rig.until(lambda: rig.answers[-1].header == newest)
    assert [answer.header for answer in rig.answers[-3:]] == [last, first, newest]


@pytest.mark.parametrize("error", [MemoryError(), RuntimeError("CUDA out of memory")])
def test_a_failing_detector_is_an_error_and_never_an_empty_array(rig, scripted, error):
    rig.start_here()
    rig.connect()
    count, scripted.error = len(rig.answers), error
    status = rig.stream_until(lambda: rig.status_with(f"processing fails: {type(error).__name__}"))
    assert status["level"] == DiagnosticStatus.ERROR
    assert len(rig.answers) == count
    scripted.error = None
    assert len(rig.ask().lanes) == 2
