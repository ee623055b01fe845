"""One camera of a bag: its frames, its CameraInfo and the static transforms."""

from collections.abc import Container, Iterator, Mapping
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath
from statistics import median
from typing import Any

from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.bag.reader import TF_MESSAGE, Bag, stamp_ns
from tpdnet_core.media.bag.record import Record
from tpdnet_core.media.encodings import decode_message
from tpdnet_core.media.frame import NS_PER_S, BadFrame, Frame, StoredFrames
from tpdnet_core.threads import in_parallel

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
RATE_SAMPLE_FRAMES = 12


def choose_topic(bag: Bag, types: tuple[str, ...], wanted: str | None, option: str) -> str:
    """`wanted`, with or without its leading slash, or else the only topic of these types."""
    candidates = bag.topics_of(*types)
    matching = [name for name in candidates if wanted is None or name.lstrip("/") == wanted.lstrip("/")]
    if len(matching) == 1 or wanted in matching:
        return wanted if wanted in matching else matching[0]
    kind = " or ".join(name.rpartition("/")[2] for name in types)
    if matching:
        cause = f"has several {kind} topics; choose one with {option}"
    else:
        cause = f"has no {kind} messages" + (f" on {wanted!r}" if wanted else "")
    shown = [
        f"\n  {name!r}: {bag.topics[name].type!r}, {bag.topics[name].count} messages"
        for name in candidates or sorted(bag.topics)
    ]
    damage = "".join(f"\n{problem}" for problem in bag.problems)
    raise TpdnetError(f"{bag.path}: {cause}. Topics:{''.join(shown) or ' none'}{damage}")


class BagFrames(StoredFrames):
    """The frames of a bag's image topic."""

    def __init__(
        self,
        path: Path,
        topic: str | None = None,
        camera_info_topic: str | None = None,
        definitions: Mapping[str, str] | None = None,
    ) -> None:
        self.bag = Bag(path, definitions)
        self.path = self.bag.path
        try:
            self.topic = choose_topic(self.bag, (IMAGE, COMPRESSED_IMAGE), topic, "--topic")
            self.count = self.bag.topics[self.topic].count
            self.fps, frame_id = self._sample()
            self.camera_info_topic = (
                choose_topic(self.bag, (CAMERA_INFO,), camera_info_topic, "--camera-info-topic")
                if camera_info_topic
                else self._find_camera_info(frame_id)
            )
        except BaseException:
            self.close()
            raise

    @property
    def problems(self) -> list[str]:
        return self.bag.problems

    @cached_property
    def static_transforms(self) -> list[Any]:
        """The last TransformStamped of each child frame on tf_static."""
        return list({each.child_frame_id: each for each in self.transforms("tf_static")}.values())

    def transforms(self, topic_name: str, max_messages: int | None = None) -> Iterator[Any]:
        """The TransformStampeds of "tf_static" or "tf", in any namespace."""
        for topic in self.bag.topics_of(TF_MESSAGE):
            if PurePosixPath(topic).name == topic_name:
                for message in islice(self.bag.messages(topic), max_messages):
                    yield from message.transforms

    def select(self, indices: Container[int]) -> Iterator[Frame | BadFrame]:
        return in_parallel(lambda found: self._frame(*found), self._image_records(indices))

    def close(self) -> None:
        self.bag.close()

    def _image_records(self, indices: Container[int]) -> Iterator[tuple[int, Record, Any]]:
        """Each with its index and its CameraInfo."""
        topics, info, index = [self.topic], None, 0
        if self.camera_info_topic:
            topics.append(self.camera_info_topic)
            info = next(self.bag.messages(self.camera_info_topic), None)
        for record in self.bag.records(topics):
            if record.topic != self.topic:
                info = self.bag.message(record) or info
                continue
            if index in indices:
                yield index, record, info
            index += 1
        self.lost = max(0, (self.count or 0) - index)
        if index == 0:
            raise TpdnetError("; ".join([f"{self.path}: no frame of {self.topic!r} is left", *self.problems]))

    def _frame(self, index: int, record: Record, info: Any) -> Frame | BadFrame:
        at_ns = record.recorded_ns
        try:
            message = self.bag.deserialize(record)
            at_ns = stamp_ns(message.header) or at_ns
            image = decode_message(message)
        except TpdnetError as error:
            return BadFrame(str(error), at_ns, self.topic, index)
        return Frame(image, at_ns, self.topic, index, message.header, info, record.recorded_ns)

    def _sample(self) -> tuple[float | None, str | None]:
        """The rate and the frame id of the first images."""
        stamps_ns, frame_id = [], None
        for record in islice(self.bag.records([self.topic]), RATE_SAMPLE_FRAMES):
            try:
                header = self.bag.deserialize(record).header
            except TpdnetError:
                continue  # `read` reports it.
            stamps_ns.append(stamp_ns(header) or record.recorded_ns)
            frame_id = header.frame_id
        gaps_ns = [later - earlier for earlier, later in pairwise(stamps_ns) if later > earlier]
        return (NS_PER_S / median(gaps_ns) if gaps_ns else None), frame_id

    def _find_camera_info(self, frame_id: str | None) -> str | None:
        """The topic beside the image's, as image_transport names it, or the only one in the image's frame."""
        candidates = self.bag.topics_of(CAMERA_INFO)
        beside = str(PurePosixPath(self.topic.removesuffix("/compressed")).parent / "camera_info")
        if beside in candidates:
            return beside
        first = {name: next(self.bag.messages(name), None) for name in candidates}
        matching = [name for name, info in first.items() if info and info.header.frame_id == frame_id]
        return matching[0] if len(matching) == 1 else None
