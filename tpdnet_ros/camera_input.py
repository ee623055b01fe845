"""The camera's messages as frames. Video is decoded on arrival, since each picture builds on the last."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from sensor_msgs.msg import CompressedImage
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header

from tpdnet_core.lane import Image
from tpdnet_core.media.bag.reader import stamp_ns
from tpdnet_core.media.bit_depth import BitDepth
from tpdnet_core.media.codec.converter import PictureConverter
from tpdnet_core.media.codec.messages import MessageStream
from tpdnet_core.media.codec.names import video_codec
from tpdnet_core.media.encodings import decode_message


@dataclass(frozen=True)
class CameraFrame:
    """A frame whose remaining work is done only if it is the newest when the worker is free."""

    header: Header
    received_s: float
    pixels: Callable[[], Image]
    """For the worker's thread. Raises TpdnetError for a malformed message."""


class CameraInput:
    """Takes every message of one subscription, on the executor's thread."""

    def __init__(self, reject: Callable[[str], None]) -> None:
        """`reject` is called with the cause for each video message that gives no whole picture."""
        self._reject = reject
        self._video: MessageStream[tuple[Header, float]] = MessageStream()
        self._convert, self._depth = PictureConverter(), BitDepth()

    def frames(self, message: ImageMessage | CompressedImage, now_s: float) -> list[CameraFrame]:
        """The frames that this message completes: its own, unless it is video."""
        header = message.header
        if not isinstance(message, CompressedImage) or (codec := video_codec(message)) is None:
            return [CameraFrame(header, now_s, partial(decode_message, message, self._depth))]
        frames = []
        for each in self._video.decode(codec, bytes(message.data), stamp_ns(header), (header, now_s)):
            if each.picture is None:
                self._reject(each.error)
            else:
                frames.append(CameraFrame(*each.tag, partial(self._convert, each.picture)))
        return frames
