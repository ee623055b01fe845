"""H.264 and H.265 cameras. The tests wait for answers, so none depends on the machine's speed."""

import array

import numpy as np
import pytest
from sensor_msgs.msg import CompressedImage, Image

from tpdnet_core import Drive
from tpdnet_core.media.codec.converter import PictureConverter
from tpdnet_core.media.codec.messages import MessageStream
from tpdnet_core.messages.builder import read_lanes

LEVELS = [np.full((64, 64, 3), 8 * index, np.uint8) for index in range(30)]


def message(data, name="h264"):
    return CompressedImage(format=name, data=array.array("B", data))


def connect(rig, key_frame):
    rig.plug_in(CompressedImage)
    rig.connect(frame=key_frame)


def test_720p_gives_the_lanes_of_the_same_frames_sent_raw(make_rig, encode):
    packets = encode([frame.image for frame in Drive(frames=4, fps=30, lane_change=False)])
    stream, convert = MessageStream(), PictureConverter()
    images = [convert(stream.decode("h264", data, at, at)[0].picture) for at, data in packets]
    blank = np.zeros_like(images[0])
    raw, video = make_rig(), make_rig()
    raw.start_here(device="cpu")
    raw.connect(frame=blank)
    video.start_here(device="cpu")
    connect(video, message(encode([blank])[0][1]))
    for rig in (raw, video):
        rig.stamp_ns -= 10**11  # The node forgets the frames before a jump back.
    for image, (_, data) in zip(images, packets, strict=True):
        expected, lanes = read_lanes(raw.ask(image)), read_lanes(video.ask(message(data)))
        assert expected
        for lane, other in zip(expected, lanes, strict=True):
            np.testing.assert_allclose(lane.points, other.points, atol=2)


@pytest.mark.parametrize(("encoder", "name"), [("libx264", "h264"), ("libx265", "h265")])
def test_after_a_lost_packet_nothing_is_answered_until_a_key_frame(rig, scripted, encode, encoder, name):
    messages = [message(data, name) for _, data in encode(LEVELS, encoder, parameters="bframes=0:open-gop=0")]
    rig.start_here()
    connect(rig, messages[0])
    before = len(rig.answers)
    rig.ask(messages[1])
    for each in messages[3:10]:
        rig.send(each)
    rig.ask(messages[10])
    assert len(rig.answers) == before + 2
    np.testing.assert_allclose([image.mean() for image in scripted.seen[-2:]], [8, 80], atol=4)
    rig.until(lambda: rig.status_with("7", "frames_rejected"))


def test_every_packet_is_decoded_while_the_detector_is_busy(rig, scripted, encode):
    messages = [message(data) for _, data in encode(LEVELS, key_interval=30)]
    rig.start_here()
    connect(rig, messages[0])
    scripted.gate.clear()
    rig.send(messages[1])
    rig.until(lambda: scripted.seen[-1].mean() > 4)
    headers = [rig.send(each) for each in messages[2:14]]
    rig.until(lambda: int(rig.status().get("frames_dropped", 0)) >= 11)
    scripted.gate.set()
    rig.until(lambda: rig.answers[-1].header == headers[-1])
    assert scripted.seen[-1].mean() == pytest.approx(8 * 13, abs=4)


def test_a_stream_that_is_joined_between_key_frames_says_so(rig, scripted, encode):
    rig.start_here()
    rig.plug_in(CompressedImage)
    rig.stream_until(lambda: rig.status_with("waiting for a key frame"), message(encode(LEVELS[:3])[2][1]))
    assert not rig.answers


def test_16_bit_frames_keep_one_scale(rig, scripted):
    rig.start_here()
    rig.connect()
    for lamp in (4000, 900):
        pixels = np.full((64, 64), 800, "<u2")
        pixels[:16] = lamp
        data = array.array("B", pixels.tobytes())
        rig.ask(Image(encoding="mono16", width=64, height=64, step=128, data=data))
        assert scripted.seen[-1][-1, -1, 0] == 50
