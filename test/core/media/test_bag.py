import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from rosbags import rosbag1, rosbag2

from tpdnet_core import TpdnetError
from tpdnet_core.media.bag.reader import Bag, message_types, stamp_ns
from tpdnet_core.media.bag.writer import write_bag
from tpdnet_core.media.frame import BadFrame, Frame
from tpdnet_core.media.sources import open_frames

START_NS, PERIOD_NS, FRAMES = 1_700_000_000 * 10**9, 50_000_000, 24
FORMATS = ["mcap", "mcap-storage", "mcap-file", "mcap-message", "db3", "db3-file", "db3-message"]
FORMATS += ["ros1", "ros1-bz2", "ros1-lz4"]
STORES = {ros1: message_types({}, ros1=ros1) for ros1 in (False, True)}


def picture(index):
    """Noise, so that chunks stay large when compressed."""
    return np.random.default_rng(index).integers(0, 256, (200, 240, 3), dtype=np.uint8)


def messages(ros1, indices, topic, info_topic):
    types = STORES[ros1].types
    for index in indices:
        at_ns = START_NS + index * PERIOD_NS
        stamp = types["builtin_interfaces/msg/Time"](*divmod(at_ns, 10**9))
        header = types["std_msgs/msg/Header"](*[index] * ros1, stamp, "optical")
        roi = types["sensor_msgs/msg/RegionOfInterest"](0, 0, 0, 0, False)
        matrices = np.zeros(5), np.zeros(9), np.zeros(9), np.zeros(12)
        yield (
            topic,
            at_ns + 5,
            types["sensor_msgs/msg/Image"](header, 200, 240, "bgr8", 0, 720, picture(index).ravel()),
        )
        if index % 10 == 2:
            yield (
                info_topic,
                at_ns + 9,
                types["sensor_msgs/msg/CameraInfo"](header, index, 1, "", *matrices, 0, 0, roi),
            )


def record(folder, form, indices=range(FRAMES), topic="/cam/image_raw", info_topic="/cam/camera_info"):
    """Write a bag, and return its path and its storage file."""
    storage, _, packing = form.upper().partition("-")
    ros1 = storage == "ROS1"
    path = folder / ("drive.bag" if ros1 else "drive")
    folder.mkdir(exist_ok=True)
    if ros1:
        writer = rosbag1.Writer(path)
        writer.chunk_threshold = 300_000
        if packing:
            writer.set_compression(writer.CompressionFormat[packing])
    else:
        plugin = rosbag2.StoragePlugin["SQLITE3" if storage == "DB3" else storage]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        writer.set_compression(rosbag2.CompressionMode[packing or "NONE"], rosbag2.CompressionFormat.ZSTD)
    store, connections = STORES[ros1], {}
    with writer:
        for name, at_ns, message in messages(ros1, indices, topic, info_topic):
            kind = message.__msgtype__
            if name not in connections:
                connections[name] = writer.add_connection(name, kind, typestore=store)
            data = (store.serialize_ros1 if ros1 else store.serialize_cdr)(message, kind)
            writer.write(connections[name], at_ns, data)
    return path, path if ros1 else next(path.glob("drive.*"))


def read(path, **options):
    """The source, and the number that each good frame was recorded under; its pixels are checked."""
    with open_frames(path, **options) as source:
        frames = [frame for frame in source.read() if isinstance(frame, Frame)]
    numbers = [(frame.stamp_ns - START_NS) // PERIOD_NS for frame in frames]
    for number, frame in zip(numbers, frames, strict=True):
        assert np.array_equal(frame.image, picture(number))
    return source, numbers


@pytest.mark.parametrize("form", FORMATS)
def test_every_format_gives_the_same_frames(tmp_path, form):
    made = record(tmp_path / "plain", form, range(4))
    folder = (tmp_path / "plain").rename(tmp_path / "50% #1?")
    path, file = (folder / each.relative_to(tmp_path / "plain") for each in made)
    before = sorted(tmp_path.rglob("*"))
    for opened in {path, file}:
        source, numbers = read(opened)
        assert (numbers, source.count, source.lost, source.problems) == ([0, 1, 2, 3], 4, 0, [])
        assert (source.fps, source.camera_info_topic) == (20, "/cam/camera_info")
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("form", [form for form in FORMATS if "bz2" not in form])
def test_a_truncated_bag_gives_its_first_part_and_counts_the_rest(tmp_path, form):
    path, file = record(tmp_path, form)
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 6 // 10])
    source, numbers = read(path)
    assert numbers == list(range(len(numbers)))
    assert 12 <= len(numbers) <= 14
    assert "truncated" in " ".join(source.problems)
    assert source.lost == (0 if "ros1" in form else FRAMES - len(numbers))  # ROS 1 counts at the file's end.


@pytest.mark.parametrize("form", ["mcap", "mcap-storage", "db3", "ros1", "ros1-lz4"])
def test_a_bag_cut_or_zeroed_anywhere_gives_a_prefix_and_says_so(tmp_path, form):
    _, file = record(tmp_path, form, range(3))
    whole, rng = file.read_bytes(), np.random.default_rng(0)
    for size in [0, 5, 40, 4200, *rng.integers(len(whole) * 9 // 10, size=5)]:
        for tail in (b"", bytes(len(whole) - size)):
            file.write_bytes(whole[:size] + tail)
            try:
                source, numbers = read(file)
            except TpdnetError as error:
                assert file.name in str(error)
            else:
                assert numbers == list(range(len(numbers)))
                assert source.problems


@pytest.mark.parametrize(
    ("form", "magic"), [("mcap-storage", b"\x28\xb5\x2f\xfd"), ("ros1-lz4", b"\x04\x22\x4d\x18")]
)
def test_a_damaged_chunk_costs_only_its_own_frames(tmp_path, form, magic):
    path, file = record(tmp_path, form)
    data = bytearray(file.read_bytes())
    data[data.index(magic, len(data) // 4)] = 0
    file.write_bytes(data)
    source, numbers = read(path)
    assert numbers == sorted(set(numbers))
    assert (numbers[0], numbers[-1]) == (0, FRAMES - 1)
    assert 0 < source.lost == FRAMES - len(numbers) <= 8
    assert source.problems == [f"{file.name}: a chunk of messages is damaged"]


@pytest.mark.parametrize("form", ["mcap", "db3", "ros1"])
def test_a_split_bag_without_metadata_is_read_in_the_order_of_its_numbers(tmp_path, form):
    (tmp_path / "split").mkdir()
    for part in (10, 2, 9):
        _, file = record(tmp_path / str(part), form, [part])
        file.rename(tmp_path / "split" / f"drive_{part}{file.suffix}")
    source, numbers = read(tmp_path / "split")
    assert numbers == [2, 9, 10]
    assert ("metadata.yaml: missing" in " ".join(source.problems)) == (form != "ros1")


def test_metadata_names_a_missing_file_and_may_be_broken(tmp_path):
    path, _ = record(tmp_path, "mcap", range(2))
    metadata = path / "metadata.yaml"
    text = metadata.read_text().replace("- drive.mcap", "- drive.mcap\n  - gone.mcap")
    metadata.write_text(text.replace("message_count: 2", "message_count: 5"), "utf-8-sig", newline="\r\n")
    source, numbers = read(metadata)
    assert (numbers, source.lost) == ([0, 1], 3)
    assert source.problems == ["gone.mcap: listed in metadata.yaml, but missing"]
    metadata.write_text(text[:150])
    source, numbers = read(path)
    assert numbers == [0, 1]
    assert source.problems[0].startswith("metadata.yaml: unreadable")


ALIAS_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: ALIAS_BOMB + text.replace("name: /cam/image_raw", "name: *a60"),
        lambda text: "- " * 5000,
        lambda text: text.replace("message_count: 2", "message_count: .inf"),
        lambda text: text + "#" * (4 << 20),
    ],
)
def test_outlandish_metadata_is_set_aside(tmp_path, spoil):
    path, _ = record(tmp_path, "mcap", range(2))
    (path / "metadata.yaml").write_text(spoil((path / "metadata.yaml").read_text()))
    source, numbers = read(path)
    assert numbers == [0, 1] and "metadata.yaml: unreadable" in source.problems[0]


def test_a_humble_database_defines_no_types_and_a_bad_row_is_a_bad_frame(tmp_path):
    path, file = record(tmp_path, "db3", range(3))
    with closing(sqlite3.connect(file)) as database:
        database.executescript(
            "DROP TABLE message_definitions; ALTER TABLE topics DROP COLUMN type_description_hash;"
            "UPDATE schema SET schema_version = 3;"
            "UPDATE messages SET data = substr(data, 1, 99) WHERE id = 2;"
        )
    assert [type(frame) for frame in open_frames(path).read()] == [Frame, BadFrame, Frame]
    with pytest.raises(TpdnetError, match="frame 1: the message is not a valid sensor_msgs/msg/Image"):
        list(open_frames(path))


def test_the_log_of_a_killed_recorder_is_read(tmp_path):
    path, file = record(tmp_path, "db3", range(2))
    with closing(sqlite3.connect(file)) as database:
        database.executescript(
            "PRAGMA journal_mode = WAL;"
            "INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT topic_id, timestamp + 1, data FROM messages;"
        )
        shutil.copytree(path, tmp_path / "killed")
    assert read(tmp_path / "killed")[1] == [0, 0, 1, 1]


def test_frames_carry_the_latest_camera_info_and_early_ones_the_first(tmp_path):
    path, _ = record(tmp_path, "mcap", range(15), info_topic="/elsewhere/info")
    assert [frame.camera_info.height for frame in open_frames(path)] == [2] * 13 + [12] * 2


def test_selected_frames_keep_their_index_and_camera_info(tmp_path):
    source = open_frames(record(tmp_path, "mcap")[0])
    frames = list(source.select({1, 13}))
    assert [(frame.index, frame.camera_info.height) for frame in frames] == [(1, 2), (13, 12)]
    assert (frames[1].image == picture(13)).all() and source.lost == 0


@pytest.mark.parametrize("form", ["mcap-storage", "db3-message", "ros1-bz2", "ros1-lz4"])
def test_unpacking_stops_at_the_limit(tmp_path, monkeypatch, form):
    path, _ = record(tmp_path, form, range(1))
    monkeypatch.setattr("tpdnet_core.media.bag.record.MAX_RECORD_BYTES", 100_000)
    with pytest.raises(TpdnetError, match=r"drive.*unpacks to more than the limit"):
        read(path)
    with (rosbag1 if "ros1" in form else rosbag2).Reader(path) as theirs:  # The limit is ours alone.
        assert len(list(theirs.messages())) == 1


def test_topics_are_listed_where_the_choice_is_open_or_wrong(tmp_path):
    (tmp_path / "both").mkdir()
    for side, index in (("left", 2), ("right", 12)):
        _, file = record(tmp_path / side, "mcap", [index], f"/{side}/image", f"/{side}/camera_info")
        file.rename(tmp_path / "both" / f"{side}.mcap")
    with pytest.raises(TpdnetError, match=r"(?s)several.*--topic.*'/left/image'.*'/right/image'"):
        open_frames(tmp_path / "both")
    with pytest.raises(
        TpdnetError, match=r"(?s)no Image or CompressedImage messages on '/rear'.*/left/image"
    ):
        open_frames(tmp_path / "both", "/rear")
    source, numbers = read(tmp_path / "both", topic="right/image")
    assert (numbers, source.camera_info_topic) == ([12], "/right/camera_info")


def test_a_written_bag_is_read_back_and_never_overwritten(tmp_path):
    definitions = {"some_msgs/msg/Note": "std_msgs/Header header\nstring text"}
    with write_bag(tmp_path / "notes", definitions) as bag:
        bag.write(
            "/note", bag.types["some_msgs/msg/Note"](bag.header(START_NS + 7, "a"), "é"), 1, latched=True
        )
    (note,) = Bag(tmp_path / "notes", definitions).messages("/note")
    assert (note.text, stamp_ns(note.header)) == ("é", START_NS + 7)
    with pytest.raises(TpdnetError, match=r"(?s)no Image or CompressedImage messages.*'/note'"):
        open_frames(tmp_path / "notes")
    with pytest.raises(TpdnetError, match="already exists"), write_bag(tmp_path / "notes"):
        pass
    with pytest.raises(KeyboardInterrupt), write_bag(tmp_path / "interrupted"):
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.iterdir()] == ["notes"]


def test_a_real_ros1_bag(real_data):
    (frame,) = open_frames(real_data / "bags" / "aruco_images.bag")
    assert frame.image.shape == (frame.camera_info.height, frame.camera_info.width, 3) == (960, 1280, 3)


@pytest.mark.parametrize(
    ("form", "magic"), [("mcap-storage", b"\x28\xb5\x2f\xfd"), ("ros1-lz4", b"\x04\x22\x4d\x18")]
)
def test_reading_on_after_damage_neither_repeats_nor_loses_where_the_file_is_out_of_order(
    tmp_path, form, magic
):
    stored = [*range(12, FRAMES), *range(12)]
    path, file = record(tmp_path, form, stored)
    data = bytearray(file.read_bytes())
    data[data.index(magic, len(data) // 4)] = 0
    file.write_bytes(data)
    source, numbers = read(path)
    missing = [at for at, number in enumerate(stored) if number not in numbers]
    assert len(numbers) == len(set(numbers)) == FRAMES - source.lost
    assert 0 < len(missing) <= 8 and missing == list(range(missing[0], missing[-1] + 1))  # One chunk.
    assert source.problems == [f"{file.name}: a chunk of messages is damaged"]
