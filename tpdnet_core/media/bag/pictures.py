"""The messages of a bag's camera topic as frames."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Image
from tpdnet_core.media.bag.reader import Bag, stamp_ns
from tpdnet_core.media.bag.record import Record
from tpdnet_core.media.bit_depth import BitDepth
from tpdnet_core.media.codec.converter import PictureConverter
from tpdnet_core.media.codec.decoder import Decoded
from tpdnet_core.media.codec.messages import MessageStream
from tpdnet_core.media.codec.names import stated_format, video_codec
from tpdnet_core.media.encodings import Samples, samples_of
from tpdnet_core.media.frame import BadFrame, Frame
from tpdnet_core.threads import in_parallel

Records = Iterable[tuple[Record, Any]]
"""Each with its CameraInfo."""


def header_of(message: Any) -> Any:
    """Foxglove's messages hold a header's two fields themselves."""
    if hasattr(message, "header"):
        return message.header
    return SimpleNamespace(stamp=message.timestamp, frame_id=message.frame_id)


@dataclass
class _Arrival:
    """All of a frame but its picture."""

    topic: str
    recorded_ns: int
    camera_info: Any
    header: Any = None

    @property
    def stamp_ns(self) -> int:
        return (stamp_ns(self.header) if self.header else 0) or self.recorded_ns

    def frame(self, image: Image, index: int) -> Frame:
        return Frame(image, self.stamp_ns, self.topic, index, self.header, self.camera_info, self.recorded_ns)

    def bad_frame(self, error: object, index: int) -> BadFrame:
        return BadFrame(str(error), self.stamp_ns, self.topic, index)


def decode_images(bag: Bag, records: Records, indices: Container[int]) -> Iterator[Frame | BadFrame]:
    """Of messages that each stand alone. Only the scale of 16-bit samples depends on their order."""

    def unpack(numbered: tuple[int, tuple[Record, Any]]) -> tuple[int, _Arrival, Samples | TpdnetError]:
        index, (record, info) = numbered
        arrival = _Arrival(record.topic, record.recorded_ns, info)
        try:
            message = bag.deserialize(record)
            arrival.header = message.header
            samples = samples_of(message)
            is_wide = samples.pixels.dtype == np.uint16
            return index, arrival, samples if is_wide else Samples(samples.image(BitDepth()))
        except TpdnetError as error:
            return index, arrival, error

    depth = BitDepth()
    for index, arrival, samples in in_parallel(unpack, (at for at in enumerate(records) if at[0] in indices)):
        if isinstance(samples, Samples):
            yield arrival.frame(samples.image(depth), index)
        else:
            yield arrival.bad_frame(samples, index)


def decode_video(bag: Bag, records: Records, indices: Container[int]) -> Iterator[Frame | BadFrame]:
    """Of H.264 or H.265 messages, all of which must be decoded, whichever are wanted."""
    convert = PictureConverter()
    for index, each in enumerate(_outcomes(bag, records)):
        if index in indices and each.picture is None:
            yield each.tag.bad_frame(each.error, index)
        elif index in indices and each.picture is not None:
            yield each.tag.frame(convert(each.picture), index)


def _outcomes(bag: Bag, records: Records) -> Iterator[Decoded[_Arrival]]:
    stream: MessageStream[_Arrival] = MessageStream()
    for record, info in records:
        arrival = _Arrival(record.topic, record.recorded_ns, info)
        try:
            message = bag.deserialize(record)
            arrival.header = header_of(message)
            if (codec := video_codec(message)) is None:
                raise TpdnetError(f"the video is {stated_format(message)!r}; H.264 and H.265 are supported")
        except TpdnetError as error:
            yield from [*stream.finish(), Decoded(arrival, 0, error=str(error))]
        else:
            yield from stream.decode(codec, message.data.tobytes(), arrival.stamp_ns, arrival)
    yield from stream.finish()
