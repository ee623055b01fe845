"""Video files."""

import math
import os
from collections.abc import Container, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.files import atomic_path
from tpdnet_core.lane import Image
from tpdnet_core.media.frame import DEFAULT_FPS, NS_PER_S, BadFrame, Frame, StoredFrames
from tpdnet_core.media.images import check_size

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # Quiet: FFmpeg prints a line for each damaged packet.

CODECS = {".mp4": "mp4v", ".mov": "mp4v", ".mkv": "mp4v", ".avi": "MJPG"}
"""What every build of OpenCV can write."""
COUNTED = (".mp4", ".mov", ".m4v", ".3gp", ".avi")
"""These state their number of frames."""
TIMED = (".mkv", ".webm", ".wmv", ".asf", ".flv")
"""These state the duration of their longest track, which may be the sound. Streams state nothing."""
VIDEO_SUFFIXES = (
    *COUNTED,
    *TIMED,
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".ogv", ".h264", ".264", ".h265", ".265", ".hevc"),
    *(".mjpeg", ".mjpg", ".y4m", ".gif"),
)
"""What is read. FFmpeg alone would also play a text file, as a picture of its letters."""
MAX_BAD_RUN = 300
"""OpenCV reports a bad frame and the end alike. This many in a row are the end."""
COUNT_SLACK = 3
MAX_SOUND_OVERHANG_S = 2.0
_CAUSES = "it is truncated or damaged, has no picture, or is in a codec that OpenCV lacks"


class VideoFrames(StoredFrames):
    """The frames of a video, stamped with their presentation times."""

    fps: float

    def __init__(self, path: Path) -> None:
        self.path = path
        capture = _open(path)
        fps, count = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        size = int(capture.get(cv2.CAP_PROP_FRAME_WIDTH)), int(capture.get(cv2.CAP_PROP_FRAME_HEIGHT))
        capture.release()
        with about(path):
            check_size(*size)
        self.fps = fps if 0 < fps < math.inf else DEFAULT_FPS
        self.count = int(count) if count > 0 else None

    @property
    def problems(self) -> list[str]:
        problem = f"{self.path.name}: truncated or damaged; it should have {self.count} frames"
        return [problem] if self.lost else []

    def select(self, indices: Container[int]) -> Iterator[Frame | BadFrame]:
        capture, period_ns = _open(self.path), round(NS_PER_S / self.fps)
        index, stamp_ns, bad_run = 0, -period_ns, 0
        try:
            while bad_run < MAX_BAD_RUN:
                grabbed, image = capture.read() if index + bad_run in indices else (capture.grab(), None)
                if not grabbed:
                    bad_run += 1
                    continue
                for bad in range(index, index + bad_run):
                    if bad in indices:
                        yield BadFrame("cannot be decoded", stamp_ns + period_ns, self.path.name, bad)
                index, bad_run = index + bad_run, 0
                stated_ns = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                stamp_ns = stated_ns if stated_ns > stamp_ns else stamp_ns + period_ns
                if image is not None:
                    yield Frame(np.asarray(image), stamp_ns, self.path.name, index)
                index += 1
        finally:
            capture.release()
        if index == 0:
            raise TpdnetError(f"{self.path}: no frame can be decoded: {_CAUSES}")
        # At a varying rate a count may be a guess from the duration, so the duration must be missed as well.
        if self.count and self._is_cut(self.count - max(index, round(stamp_ns / period_ns) + 1)):
            self.lost = self.count - index

    def _is_cut(self, short_by: int) -> bool:
        """Whether a video that ended this many frames early is damaged."""
        suffix = self.path.suffix.lower()
        if suffix in COUNTED:  # A clip that was cut without re-encoding holds frames that it does not show.
            return short_by > COUNT_SLACK and _stored_frames(self.path) != self.count
        return suffix in TIMED and short_by > MAX_SOUND_OVERHANG_S * self.fps


def _open(path: Path) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    if not capture.isOpened():
        raise TpdnetError(f"{path}: cannot be opened as a video: {_CAUSES}")
    capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # OpenCV 4.11 leaves it off.
    return capture


def _stored_frames(path: Path) -> int:
    """Counted without decoding them."""
    capture, count = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, [cv2.CAP_PROP_FORMAT, -1]), 0
    while capture.grab():
        count += 1
    capture.release()
    return count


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
        if error_type is not None:
            return
        # OpenCV reports no failed write. So the file must have room to grow, and must hold every frame.
        size = self._scratch.stat().st_size
        with self._scratch.open("ab", buffering=0) as file:
            file.write(b"\0")
            file.truncate(size)
        if _stored_frames(self._scratch) < self._written:
            raise TpdnetError(f"{self.path}: the video could not be written whole; is the disk full?")

    def __exit__(self, *error: Any) -> None:
        self._stack.__exit__(*error)
