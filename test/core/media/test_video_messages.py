"""H.264 and H.265 cameras: in bags, and as the node meets them."""

import numpy as np
import pytest
from rosbags import rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from tpdnet_core import TpdnetError
from tpdnet_core.media.codec.converter import PictureConverter
from tpdnet_core.media.codec.messages import MessageStream
from tpdnet_core.media.sources import open_frames

IMAGE, VIDEO = "sensor_msgs/msg/CompressedImage", "foxglove_msgs/msg/CompressedVideo"
PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
PUBLISHED_FIELDS = {
    PACKET: """
std_msgs/Header header
int32 width
int32 height
string encoding
uint64 pts
uint8 flags
bool is_bigendian
uint8[] data
""",
    VIDEO: """
builtin_interfaces/Time timestamp
string frame_id
uint8[] data
string format
""",
}
START_NS, PERIOD_NS = 1000 * 10**9, 40_000_000
CODECS = {"libx264": "h264", "libx265": "hevc"}


def record(path, kind, name, packets, topic="/cam/image_raw/compressed"):
    store = get_typestore(Stores.ROS2_JAZZY)
    for each, text in PUBLISHED_FIELDS.items():
        store.register(get_types_from_msg(text, each))
    types = store.types
    with rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin.MCAP) as writer:
        connection = writer.add_connection(topic, kind, typestore=store)
        for order, (index, data) in enumerate(packets):
            stamp = types["builtin_interfaces/msg/Time"](*divmod(START_NS + index * PERIOD_NS, 10**9))
            header, data = types["std_msgs/msg/Header"](stamp, "optical"), np.frombuffer(data, np.uint8)
            fields = {
                IMAGE: (header, name, data),
                VIDEO: (stamp, "optical", data, name),
                PACKET: (header, 128, 96, name, index, 0, False, data),
            }
            message = store.serialize_cdr(types[kind](*fields[kind]), kind)
            writer.write(connection, START_NS + order * PERIOD_NS, message)
    return path


def play(codec, packets, stamped=True):
    """The picture of each image that gave one, and the indices of the others."""
    stream, convert = MessageStream(), PictureConverter()
    done = [each for at, data in packets for each in stream.decode(codec, data, stamped * at * PERIOD_NS, at)]
    done += stream.finish()
    pictures = {each.tag: convert(each.picture) for each in done if each.picture}
    return pictures, [each.tag for each in done if each.error]


@pytest.mark.parametrize(
    ("kind", "name", "encoder", "parameters"),
    [
        (IMAGE, "h264", "libx264", "bframes=0"),
        (IMAGE, "H.265", "libx265", "bframes=0"),
        (VIDEO, "h264", "libx264", "bframes=0"),
        (VIDEO, "h265", "libx265", "bframes=0"),
        (PACKET, "libx264", "libx264", "bframes=3:b-adapt=0"),
        (PACKET, "hevc;yuv420p;bgr8;bgr8", "libx265", "bframes=3"),
    ],
)
def test_a_bag_gives_each_picture_with_its_own_stamp(tmp_path, pan, encode, kind, name, encoder, parameters):
    path = record(tmp_path / "bag", kind, name, encode(pan[:30], encoder, parameters=parameters))
    with open_frames(path) as source:
        frames, selected = list(source), list(source.select({7, 23}))
    assert (source.lost, source.problems, source.fps, source.count) == (0, [], 25, 30)
    assert [frame.stamp_ns for frame in frames] == [START_NS + index * PERIOD_NS for index in range(30)]
    assert {frame.header.frame_id for frame in frames} == {"optical"}
    assert all(np.abs(frame.image - pan[frame.index].astype(int)).mean() < 12 for frame in frames)
    assert [np.array_equal(frame.image, frames[frame.index].image) for frame in selected] == [True, True]


def test_a_bag_that_begins_between_key_frames_says_what_it_waits_for(tmp_path, pan, encode):
    frames = list(open_frames(record(tmp_path / "bag", VIDEO, "h264", encode(pan[:14])[6:])).read())
    assert ["key frame" in getattr(frame, "error", "") for frame in frames] == [True] * 4 + [False] * 4


def test_another_codec_is_named(tmp_path):
    with pytest.raises(TpdnetError, match=r"'av1'; H.264 and H.265 are supported"):
        list(open_frames(record(tmp_path / "bag", VIDEO, "av1", [(0, b"data")])))


@pytest.mark.parametrize("encoder", CODECS)
@pytest.mark.parametrize("stamped", [True, False])
def test_after_a_loss_it_waits_for_the_next_key_frame_and_no_longer(pan, encode, encoder, stamped):
    packets = encode(pan[:40], encoder)
    for lost in ([0, 1, 2], [13], [10], [19], [12, 13, 14]):
        pictures, failed = play(CODECS[encoder], [each for each in packets if each[0] not in lost], stamped)
        key = lost[-1] // 10 * 10 + 10
        assert list(pictures) == [*range(lost[0]), *range(key, 40)]
        assert failed == list(range(lost[-1] + 1, key))


@pytest.mark.parametrize(
    ("encoder", "key_interval", "parameters"),
    [
        ("libx264", 8, "bframes=0"),
        ("libx264", 17, "bframes=0"),
        ("libx264", 30, "bframes=0:ref=3:slices=3:cqm=jvt"),
        ("libx264", 12, "bframes=3:b-adapt=0:open-gop=1"),
        ("libx264", 12, "bframes=0:interlaced=1"),
        ("libx265", 8, "bframes=0:open-gop=0"),
        ("libx265", 12, "bframes=3"),
    ],
)
def test_no_loss_gives_a_broken_picture(pan, encode, encoder, key_interval, parameters):
    packets, codec = encode(pan, encoder, key_interval, parameters), CODECS[encoder]
    clean, failed = play(codec, packets)
    assert (list(clean), failed) == (list(range(60)), [])
    rng = np.random.default_rng(0)
    losses = [(20, key_interval), (key_interval, 1), (3, 16), (3, 15), *rng.integers(1, 25, (6, 2))]
    for first, count in losses:
        pictures, _ = play(codec, packets[:first] + packets[first + count :])
        assert all(np.array_equal(image, clean[index]) for index, image in pictures.items()), (first, count)
        assert 59 in pictures or first + count > 59 // key_interval * key_interval - 4


def test_a_camera_that_refreshes_in_stripes_recovers_without_a_key_frame(pan, encode):
    packets = encode(pan, parameters="bframes=0:intra-refresh=1:ref=1")
    pictures, _ = play("h264", packets[:14] + packets[15:])
    assert list(pictures)[:14] == list(range(14)) and 15 not in pictures and 40 in pictures
    assert all(np.abs(image - pan[index].astype(int)).mean() < 12 for index, image in pictures.items())


@pytest.mark.parametrize("data", [b"", b"garbage", None], ids=["empty", "garbage", "half"])
def test_a_bad_packet_costs_the_frames_up_to_the_next_key_frame(pan, encode, data):
    packets = encode(pan[:25])
    packets[10] = 10, packets[10][1][: len(packets[10][1]) // 2] if data is None else data
    pictures, failed = play("h264", packets)
    assert (list(pictures), failed) == ([*range(10), *range(20, 25)], list(range(10, 20)))


def test_parameter_sets_may_come_in_a_message_of_their_own(pan, encode):
    (_, first), *rest = encode(pan[:5])
    at = first.index(b"\0\0\1\x65")
    pictures, failed = play("h264", [(0, first[:at]), (0, first[at:]), *rest])
    assert (list(pictures), failed) == ([0, 1, 2, 3, 4], [])


@pytest.mark.parametrize("encoder", CODECS)
def test_a_picture_comes_at_once_also_where_the_camera_skips_an_exposure(pan, encode, encoder):
    stream = MessageStream()
    for at, data in encode(pan[:25], encoder):
        (each,) = stream.decode(CODECS[encoder], data, (at + 2 * (at > 13)) * PERIOD_NS, at)
        assert each.tag == at and each.picture


def test_a_camera_may_restart_with_another_size_or_codec(pan, encode):
    small = [image[:64, :64].copy() for image in pan[:3]]
    stream, convert, sizes = MessageStream(), PictureConverter(), []
    for images, encoder in ((pan[:3], "libx264"), (small, "libx264"), (pan[:3], "libx265")):
        for at, data in encode(images, encoder):
            sizes += [convert(each.picture).shape[1] for each in stream.decode(CODECS[encoder], data, at, at)]
    assert sizes == [128] * 3 + [64] * 3 + [128] * 3


@pytest.mark.parametrize("encoder", CODECS)
def test_random_damage_raises_nothing(pan, encode, encoder):
    packets, rng = encode(pan[:12], encoder), np.random.default_rng(0)
    for _ in range(20):
        hit, data = (at := rng.choice([0, 0, 3])), bytearray(packets[at][1])
        data[rng.integers(min(60, len(data)))] = rng.integers(256)
        pictures, _ = play(CODECS[encoder], [(i, bytes(data) if i == hit else each) for i, each in packets])
        assert 11 in pictures


def test_uneven_stamps_cost_no_frame_once_the_key_frames_are_known(pan, encode):
    stream, stamps = MessageStream(), np.cumsum(1 + np.isin(np.arange(60), [37, 44, 53, 55])) * PERIOD_NS
    for at, data in encode(pan, key_interval=18):
        assert stream.decode("h264", data, int(stamps[at]), at)[0].picture
