"""Video files."""

import math
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path
from tpdnet_core.lane import Image
from tpdnet_core.media.frame import DEFAULT_FPS, NS_PER_S, BadFrame, Frame, FrameSource
from tpdnet_core.media.images import check_size

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
"""What every build of OpenCV can write."""
VIDEO_SUFFIXES = (
    *CODECS,
    *(".m4v", ".webm", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".wmv", ".asf", ".flv", ".ogv", ".3gp"),
    *(".h264", ".264", ".h265", ".265", ".hevc", ".mjpeg", ".mjpg", ".y4m", ".gif"),
)
"""What is read. FFmpeg alone would also play a text file, as a picture of its letters."""
MAX_BAD_RUN = 300
"""OpenCV reports a bad frame and the end alike. This many in a row are the end."""
COUNT_SLACK = 3
"""Some containers only estimate their number of frames."""


class VideoFrames(FrameSource):
    """The frames of a video, stamped with their presentation times."""

    fps: float

    def __init__(self, path: Path) -> None:
        self.path = path
        capture = _open(path)
        fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        capture.release()
        try:
            check_size(*size)
        except TpdnetError as error:
            raise TpdnetError(f"{path}: {error}") from error
        self.fps = fps if 0 < fps < math.inf else DEFAULT_FPS
        self.count = int(count) if count > 0 else None

    @property
    def problems(self) -> list[str]:
        return [f"{self.path.name}: truncated or damaged; it should have {self.count} frames"] * bool(
            self.lost
        )

    def read(self) -> Iterator[Frame | BadFrame]:
        capture, period_ns = _open(self.path), round(NS_PER_S / self.fps)
        index, stamp_ns, bad_run = 0, -period_ns, 0
        try:
            while bad_run < MAX_BAD_RUN:
                decoded, image = capture.read()
                if not decoded:
                    bad_run += 1
                    continue
                for bad in range(bad_run):
                    yield BadFrame("cannot be decoded", stamp_ns + period_ns, self.path.name, index + bad)
                index, bad_run = index + bad_run, 0
                stated_ns = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                stamp_ns = stated_ns if stated_ns > stamp_ns else stamp_ns + period_ns
                yield Frame(np.asarray(image), stamp_ns, self.path.name, index)
                index += 1
        finally:
            capture.release()
        if index == 0:
            raise TpdnetError(
                f"{self.path}: no frame can be decoded: damaged, or in a codec that OpenCV lacks"
            )
        # At a varying rate the count is a guess, so the stated duration must be missed as well.
        short_by = (self.count or 0) - max(index, round(stamp_ns / period_ns) + 1)
        self.lost = (self.count or 0) - index if short_by > COUNT_SLACK else 0


def _open(path: Path) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    if not capture.isOpened():
        raise TpdnetError(f"{path}: the video is truncated or damaged, or in a codec that OpenCV lacks")
    return capture


class VideoWriter:
    """A context manager. The file appears only if the block succeeds, and wrote a frame.

    Frames of another size than the first are scaled to it.
    """

    def __init__(self, path: Path | str, fps: float) -> None:
        self.path, self.fps = Path(path), round(fps, 2)
        if self.path.suffix.lower() not in CODECS:
            raise TpdnetError(f"{path}: a video's name ends in one of {', '.join(CODECS)}")
        self._stack = ExitStack()
        self._writer: cv2.VideoWriter | None = None
        self._written = 0

    def __enter__(self) -> "VideoWriter":
        return self

    def write(self, image: Image) -> None:
        """Append a frame."""
        size = image.shape[1], image.shape[0]
        if self._writer is None:
            self._size = size
            self._scratch = self._stack.enter_context(atomic_path(self.path)).absolute()
            self._stack.push(self._finish)
            codec = cv2.VideoWriter.fourcc(*CODECS[self.path.suffix.lower()])
            self._writer = cv2.VideoWriter(str(self._scratch), cv2.CAP_FFMPEG, codec, self.fps, size)
            if not self._writer.isOpened():
                raise TpdnetError(f"{self.path}: cannot write a {size[0]}x{size[1]} video at {self.fps} fps")
        self._writer.write(image if size == self._size else cv2.resize(image, self._size))
        self._written += 1

    def _finish(self, error_type: type[BaseException] | None, *_: object) -> None:
        assert self._writer is not None
        self._writer.release()
        if error_type is None:  # OpenCV reports no failed write, so the file is asked.
            capture = cv2.VideoCapture(str(self._scratch), cv2.CAP_FFMPEG)
            stored = capture.get(cv2.CAP_PROP_FRAME_COUNT)
            capture.release()
            if stored < self._written:
                raise TpdnetError(f"{self.path}: the video could not be written whole; is the disk full?")

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)
