"""A bag of any format, whole or split, compressed or damaged."""

from collections.abc import Collection, Iterator, Mapping
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.media.bag.metadata import METADATA, read_metadata
from tpdnet_core.media.bag.record import ZSTD_MAGIC, Record, Topic, decompress, zstd
from tpdnet_core.media.bag.storage import ChunkedFile, SqliteFile
from tpdnet_core.media.frame import NS_PER_S
from tpdnet_core.media.images import natural_order

ROS1_SUFFIXES = (".bag", ".bag.active")
SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd", *ROS1_SUFFIXES)
TF_MESSAGE = "tf2_msgs/msg/TFMessage"
FFMPEG_PACKET = "ffmpeg_image_transport_msgs/msg/FFMPEGPacket"
COMPRESSED_VIDEO = "foxglove_msgs/msg/CompressedVideo"
_BEYOND_THE_STANDARD = {
    TF_MESSAGE: "geometry_msgs/TransformStamped[] transforms",
    FFMPEG_PACKET: "std_msgs/Header header\nint32 width\nint32 height\nstring encoding\nuint64 pts\n"
    "uint8 flags\nbool is_bigendian\nuint8[] data",
    COMPRESSED_VIDEO: "builtin_interfaces/Time timestamp\nstring frame_id\nuint8[] data\nstring format",
}


def is_bag(path: Path) -> bool:
    """Whether `path` is a bag's folder, one of its files or its metadata.yaml."""
    if path.is_dir():
        return any(map(_is_storage, path.iterdir())) or read_metadata(path / METADATA) is not None
    return path.name == METADATA or _is_storage(path)


def stamp_ns(header: Any) -> int:
    """The stamp of a deserialised header."""
    return int(header.stamp.sec * NS_PER_S + header.stamp.nanosec)


def message_types(definitions: Mapping[str, str], *, ros1: bool = False) -> Typestore:
    """The standard types, and those in `definitions`, which maps "package/msg/Name" to .msg text."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_JAZZY)
    for name, text in {**_BEYOND_THE_STANDARD, **definitions}.items():
        if name not in store.fielddefs:
            store.register(get_types_from_msg(text, name))
    return store


class Bag:
    """MCAP, sqlite3 or ROS 1. Types come from `message_types`, so the bag need not define them."""

    def __init__(self, path: Path, definitions: Mapping[str, str] | None = None) -> None:
        self.path = path.parent if path.name == METADATA else path
        self.problems: list[str] = []
        """Damage met so far, each with its file's name."""
        self._scratch: TemporaryDirectory[str] | None = None
        if not path.exists():
            raise TpdnetError(f"{path}: no such file or folder")
        if not is_bag(path):
            raise TpdnetError(f"{path}: not a bag, which is a {', '.join(SUFFIXES)} file or a folder of them")
        paths, stated = self._contents() if self.path.is_dir() else ([path], {})
        kinds = {each.name.lower().endswith(ROS1_SUFFIXES) for each in paths}
        if len(kinds) > 1:
            raise TpdnetError(f"{path}: holds both ROS 1 and ROS 2 bags; name one")
        self.is_ros1 = True in kinds
        self._types = message_types(definitions or {}, ros1=self.is_ros1)
        with about(self.path):
            self._files = [self._open(each) for each in paths]
        self.topics: dict[str, Topic] = {}
        """Counts are what the bag claims: a damaged one gives fewer."""
        for file in self._files:
            for name, topic in file.topics.items():
                known = self.topics.get(name, Topic(topic.type, 0))
                self.topics[name] = Topic(known.type, known.count + topic.count)
        if self.problems and not any(topic.count for topic in self.topics.values()):
            self.close()
            raise TpdnetError(f"{path}: no message can be read: {'; '.join(self.problems)}")
        for name, topic in stated.items():
            self.topics[name] = max(topic, self.topics.get(name, topic), key=lambda each: each.count)

    def topics_of(self, *types: str) -> list[str]:
        """The topics of these types that have messages."""
        return sorted(name for name, topic in self.topics.items() if topic.type in types and topic.count)

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The serialised messages of these topics, in the order of recording."""
        for file in self._files:
            with about(self.path):
                yield from (self._unpacked(record, file.path) for record in file.records(topics))

    def deserialize(self, record: Record) -> Any:
        """The message in a record. Raises TpdnetError where it is malformed."""
        parse = self._types.deserialize_ros1 if self.is_ros1 else self._types.deserialize_cdr
        try:
            return parse(record.data, record.type)
        except Exception as error:  # The generated parsers raise whatever a bad length leads to.
            raise TpdnetError(f"the message is not a valid {record.type}") from error

    def message(self, record: Record) -> Any:
        """The message in a record. A malformed one gives None, and is noted in `problems`."""
        try:
            return self.deserialize(record)
        except TpdnetError:
            self._report(self.path, f"{record.topic!r} has messages that are not a valid {record.type}")
            return None

    def messages(self, topic: str) -> Iterator[Any]:
        """The well-formed messages of a topic."""
        return (message for message in map(self.message, self.records([topic])) if message is not None)

    def close(self) -> None:
        """Delete the unpacked copies of compressed files."""
        if self._scratch:
            self._scratch.cleanup()

    def _report(self, path: Path, damage: str) -> None:
        if (problem := f"{path.name}: {damage}") not in self.problems:
            self.problems.append(problem)

    def _unpacked(self, record: Record, path: Path) -> Record:
        if not self.is_ros1 and record.data[:4] == ZSTD_MAGIC:  # CDR begins with a zero.
            try:
                return record._replace(data=decompress(record.data, "zstd"))
            except ValueError:
                self._report(path, "a compressed message is damaged")
        return record

    def _contents(self) -> tuple[list[Path], dict[str, Topic]]:
        """The folder's files, and the topics that its metadata claims."""
        found = {file.name for file in self.path.iterdir() if _is_storage(file)}
        names = sorted(found - {f"{name}.zstd" for name in found}, key=natural_order)
        metadata = self.path / METADATA
        contents = read_metadata(metadata)
        if not contents and not (names and all(name.lower().endswith(ROS1_SUFFIXES) for name in names)):
            state = "unreadable" if metadata.exists() else "missing"
            self._report(metadata, f"{state}, so the folder's files are read in the order of their names")
        listed, stated = contents or ([], {})
        for name in listed:
            if name not in found:
                self._report(Path(name), f"listed in {METADATA}, but missing")
        return [self.path / name for name in [name for name in listed if name in found] or names], stated

    def _open(self, path: Path) -> ChunkedFile | SqliteFile:
        report = partial(self._report, path)
        if path.suffix.lower() == ".zstd":
            self._scratch = self._scratch or TemporaryDirectory(prefix="tpdnet-bag-")
            packed, path = path, Path(self._scratch.name, path.stem)
            with zstd.open(packed) as source, path.open("wb") as target:
                try:
                    while block := source.read1(1 << 20):
                        target.write(block)
                except (EOFError, zstd.ZstdError):
                    report("the compressed file is truncated or damaged")
        return (SqliteFile if path.suffix.lower() == ".db3" else ChunkedFile)(path, report)


def _is_storage(path: Path) -> bool:
    return path.name.lower().endswith(SUFFIXES) and not path.name.startswith(".") and path.is_file()
