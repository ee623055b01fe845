"""One camera of a bag: its frames, its CameraInfo and the static transforms."""

from collections.abc import Container, Iterator, Mapping
from functools import cached_property
from itertools import islice, pairwise
from pathlib import Path, PurePosixPath
from statistics import median
from typing import Any

from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.bag.pictures import decode_images, decode_video, header_of
from tpdnet_core.media.bag.reader import COMPRESSED_VIDEO, FFMPEG_PACKET, TF_MESSAGE, Bag, stamp_ns
from tpdnet_core.media.bag.record import Record
from tpdnet_core.media.codec.names import video_codec
from tpdnet_core.media.frame import NS_PER_S, BadFrame, Frame, StoredFrames

IMAGE, COMPRESSED_IMAGE = "sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage"
VIDEO_TYPES = (FFMPEG_PACKET, COMPRESSED_VIDEO)
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"
TRANSPORTS = ("compressed", "ffmpeg", "foxglove")
"""image_transport appends these to a camera's topic."""
RATE_SAMPLE_FRAMES = 12


def choose_topic(bag: Bag, types: tuple[str, ...], wanted: str | None, option: str) -> str:
    """`wanted`, with or without its leading slash, or else the only topic of these types."""
    candidates = bag.topics_of(*types)
    matching = [name for name in candidates if wanted is None or name.lstrip("/") == wanted.lstrip("/")]
    if len(matching) == 1 or wanted in matching:
        return wanted if wanted in matching else matching[0]
    kind = " or ".join(name.rpartition("/")[2] for name in types if name not in VIDEO_TYPES)
    if matching:
        cause = f"has several {kind} topics; choose one with {option}"
    else:
        cause = f"has no {kind} messages" + (f" on {wanted!r}" if wanted else "")
    shown = [
        f"\n  {name!r}: {bag.topics[name].type!r}, {bag.topics[name].count} messages"
        for name in candidates or sorted(bag.topics)
    ]
    damage = "".join(f"\n  {problem}" for problem in bag.problems)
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
            self.topic = choose_topic(self.bag, (IMAGE, COMPRESSED_IMAGE, *VIDEO_TYPES), topic, "--topic")
            self.count = self.bag.topics[self.topic].count
            self.fps, frame_id, self._is_video = self._sample()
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
        if self._is_video:
            return decode_video(self.bag, self._image_records(), indices)
        return decode_images(self.bag, self._image_records(), indices)

    def close(self) -> None:
        self.bag.close()

    def _image_records(self) -> Iterator[tuple[Record, Any]]:
        """Each with its CameraInfo."""
        topics, info, found = [self.topic], None, 0
        if self.camera_info_topic:
            topics.append(self.camera_info_topic)
            info = next(self.bag.messages(self.camera_info_topic), None)
        for record in self.bag.records(topics):
            if record.topic == self.topic:
                found += 1
                yield record, info
            else:
                info = self.bag.message(record) or info
        self.lost = max(0, (self.count or 0) - found)
        if not found:
            raise TpdnetError("; ".join([f"{self.path}: no frame of {self.topic!r} is left", *self.problems]))

    def _sample(self) -> tuple[float | None, str | None, bool]:
        """The rate and the frame id of the first images, and whether they are video."""
        stamps_ns, frame_id = [], None
        is_video = self.bag.topics[self.topic].type in VIDEO_TYPES
        for record in islice(self.bag.records([self.topic]), RATE_SAMPLE_FRAMES):
            try:
                message = self.bag.deserialize(record)
            except TpdnetError:
                continue  # `read` reports it.
            stamps_ns.append(stamp_ns(header_of(message)) or record.recorded_ns)
            frame_id = header_of(message).frame_id
            is_video |= record.type == COMPRESSED_IMAGE and video_codec(message) is not None
        gaps_ns = [later - earlier for earlier, later in pairwise(sorted(stamps_ns)) if later > earlier]
        return (NS_PER_S / median(gaps_ns) if gaps_ns else None), frame_id, is_video

    def _find_camera_info(self, frame_id: str | None) -> str | None:
        """The topic beside the image's, as image_transport names it, or the only one in the image's frame."""
        candidates = self.bag.topics_of(CAMERA_INFO)
        topic = PurePosixPath(self.topic)
        beside = str((topic.parent if topic.name in TRANSPORTS else topic).parent / "camera_info")
        if beside in candidates:
            return beside
        first = {name: next(self.bag.messages(name), None) for name in candidates}
        matching = [name for name, info in first.items() if info and info.header.frame_id == frame_id]
        return matching[0] if len(matching) == 1 else None
