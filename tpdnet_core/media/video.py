"""Writing a video file."""

from contextlib import ExitStack
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import cv2
from av.video.reformatter import ColorRange, Colorspace, VideoReformatter

from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path
from tpdnet_core.lane import Image
from tpdnet_core.media.frame import NS_PER_S

CODECS = {".mp4": "libx264", ".mov": "libx264", ".mkv": "libx264", ".avi": "mjpeg"}
"""The encoder for each suffix."""
MAX_PAUSE_S = 600.0
"""A longer step between stamps is a clock that was set."""
_OPTIONS = {
    # FFmpeg converts by BT.601. Untold, players would take large pictures for BT.709.
    "libx264": {"preset": "superfast", "crf": "20", "bf": "0", "colorspace": "smpte170m"},
    "mjpeg": {"qmin": "2", "qmax": "3", "color_range": "pc"},
}
_TICK_S = Fraction(1, 90_000)


class VideoWriter:
    """A context manager. The file appears only if the block succeeds, and wrote a frame.

    Frames of another size than the first are scaled to it. An odd width or height gains a pixel.
    """

    def __init__(self, path: Path | str, fps: float) -> None:
        self.path, self.fps = Path(path), fps
        if self.path.suffix.lower() not in CODECS:
            raise TpdnetError(f"{path}: a video's name ends in one of {', '.join(CODECS)}")
        self._codec = CODECS[self.path.suffix.lower()]
        self._stack = ExitStack()
        self._reformatter = VideoReformatter()
        self._stream: Any = None
        self._last_stamp_ns: int | None = None
        self._time_s, self._ticks = -1 / fps, -1

    def __enter__(self) -> "VideoWriter":
        return self

    def write(self, image: Image, stamp_ns: int | None = None) -> None:
        """Append a frame, as long after the last as their stamps say. Without stamps, `fps` holds."""
        height, width = image.shape[:2]
        if self._stream is None:
            self._size = width, height
            self._open(width + width % 2, height + height % 2)
        if (width, height) != self._size:
            image = cv2.resize(image, self._size)  # type: ignore[assignment]
        if any(odd := [side % 2 for side in self._size]):
            image = cv2.copyMakeBorder(image, 0, odd[1], 0, odd[0], cv2.BORDER_REPLICATE)  # type: ignore[assignment]
        picture = self._reformatter.reformat(
            av.VideoFrame.from_ndarray(image, "bgr24"),
            format="yuv420p",
            dst_colorspace=Colorspace.ITU601,
            dst_color_range=ColorRange.JPEG if self._codec == "mjpeg" else ColorRange.MPEG,
            threads=1,
        )
        step_s = 0.0
        if stamp_ns is not None and self._last_stamp_ns is not None:
            step_s = (stamp_ns - self._last_stamp_ns) / NS_PER_S
        self._time_s += step_s if 0 < step_s <= MAX_PAUSE_S else 1 / self.fps
        self._last_stamp_ns = stamp_ns
        self._ticks = max(self._ticks + 1, round(self._time_s / self._tick_s))
        picture.pts, picture.time_base = self._ticks, self._tick_s
        self._encode(picture)

    def _open(self, width: int, height: int) -> None:
        scratch = self._stack.enter_context(atomic_path(self.path))
        is_mp4 = self.path.suffix.lower() in (".mp4", ".mov")
        options = (
            {"movflags": "faststart"} if is_mp4 else {}
        )  # The index first, so that it plays as it loads.
        self._container = av.open(f"file:{scratch}", "w", container_options=options)
        self._stack.callback(self._container.close)
        rate = Fraction(self.fps).limit_denominator(1001)
        self._tick_s = 1 / rate if self._codec == "mjpeg" else _TICK_S  # AVI has only a constant rate.
        if self._codec not in av.codecs_available:
            raise TpdnetError(f"{self.path}: this FFmpeg was built without {self._codec}; name an .avi file")
        stream: Any = self._container.add_stream(self._codec, rate, _OPTIONS[self._codec])
        context = stream.codec_context
        context.width, context.height, context.pix_fmt = width, height, "yuv420p"
        stream.time_base = context.time_base = self._tick_s
        try:
            context.open()
        except av.FFmpegError as error:
            cause = f"cannot write a {width}x{height} video at {self.fps:g} fps"
            raise TpdnetError(f"{self.path}: {cause}: {error.strerror}") from error
        self._stream = stream
        self._stack.push(lambda error_type, *_: None if error_type else self._encode(None))

    def _encode(self, picture: av.VideoFrame | None) -> None:
        for packet in self._stream.encode(picture):
            packet.duration = round(1 / (self.fps * packet.time_base))  # It counts for the last frame.
            self._container.mux(packet)

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)
