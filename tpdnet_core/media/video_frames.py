"""The frames of a video file."""

import heapq
from collections import deque
from collections.abc import Container, Iterator
from pathlib import Path

from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.media.codec.container import CAUSES, VideoFile
from tpdnet_core.media.codec.converter import PictureConverter
from tpdnet_core.media.codec.decoder import MAX_REORDER, Decoded, VideoDecoder
from tpdnet_core.media.frame import NS_PER_S, BadFrame, Frame, StoredFrames
from tpdnet_core.media.images import check_size

VIDEO_SUFFIXES = (
    *(".mp4", ".mov", ".m4v", ".3gp", ".avi", ".mkv", ".webm", ".wmv", ".asf", ".flv"),
    *(".ts", ".mts", ".m2ts", ".mpg", ".mpeg", ".ogv", ".h264", ".264", ".h265", ".265", ".hevc"),
    *(".mjpeg", ".mjpg", ".y4m", ".gif"),
)
_SORTED_FRAMES = 8
"""A packet without a picture has no place in the decoder's order of showing, and finds it among this many."""
_UNTIMED = ("avi", "h264", "hevc", "mpegvideo", "mpeg")
"""These may not say when a picture is shown. The n-th that is shown takes the n-th time."""


class VideoFrames(StoredFrames):
    """The frames of a video, stamped with the time from the first of them."""

    fps: float

    def __init__(self, path: Path) -> None:
        self.path = path
        with VideoFile(path) as file, about(path):
            context = file.stream.codec_context
            check_size(context.width or 1, context.height or 1)  # A stream may tell it only later.
            self.fps, self.count = file.fps, file.stream.frames or None
        self._first_loss = ""

    @property
    def problems(self) -> list[str]:
        return [f"{self.path.name}: {self._first_loss}"] if self.lost else []

    def select(self, indices: Container[int]) -> Iterator[Frame | BadFrame]:
        convert, name, period_s = PictureConverter(), self.path.name, 1 / self.fps
        damage_s: deque[float] = deque(maxlen=1024)
        index = whole = stamp_ns = self.lost = 0
        first_s = last_s = 0.0
        with VideoFile(self.path) as file:
            for time_s, each in _in_order(file, damage_s):
                if index == 0:
                    first_s = time_s
                else:
                    # A long step alone is no loss, since the rate of a video may vary.
                    missing, reach_s = round((time_s - last_s) / period_s) - 1, MAX_REORDER * period_s
                    if missing > 0 and any(last_s - reach_s <= at <= time_s + reach_s for at in damage_s):
                        self._lose(missing, f"damaged; frames are missing after {stamp_ns / NS_PER_S:.2f} s")
                    stated_ns = round((time_s - first_s) * NS_PER_S)
                    stamp_ns = max(stated_ns, stamp_ns + 1)
                if index in indices and each.picture is None:
                    yield BadFrame(each.error, stamp_ns, name, index)
                elif index in indices and each.picture is not None:
                    with about(self.path):
                        image = convert(each.picture)
                    yield Frame(image, stamp_ns, name, index)
                index, whole, last_s = index + 1, whole + (not each.error), time_s
            if not whole:
                raise TpdnetError(f"{self.path}: no frame can be decoded: {CAUSES}")
            if missing := max(file.missing_at_end(), file.failed):
                self._lose(missing, f"truncated or damaged; it ends after {stamp_ns / NS_PER_S:.2f} s")
        self.count = index + self.lost

    def _lose(self, frames: int, problem: str) -> None:
        self._first_loss = self._first_loss if self.lost else problem
        self.lost += frames


def _in_order(file: VideoFile, damage_s: deque[float]) -> Iterator[tuple[float, Decoded[float]]]:
    """Each frame with its time. Appends the times around which the file is damaged to `damage_s`."""
    decoder: VideoDecoder[float] = VideoDecoder(file.stream.codec_context, threaded=True)
    times_s: list[float] = []

    def outcomes() -> Iterator[Decoded[float]]:
        last_s = 0.0
        for each in file.packets():
            last_s = each.time_s
            if each.after_gap:
                damage_s.append(each.time_s)
            if file.format in _UNTIMED:
                heapq.heappush(times_s, each.time_s)
            yield from decoder.decode(each.packet, each.time_s, after_gap=each.after_gap)
        if file.missing_at_end():
            damage_s.append(last_s)
        yield from decoder.finish()

    window: list[tuple[float, int, Decoded[float]]] = []
    for each in outcomes():
        time_s = heapq.heappop(times_s) if times_s else each.tag
        if each.error:
            damage_s.append(time_s)
        heapq.heappush(window, (time_s, each.number, each))
        if len(window) > _SORTED_FRAMES:
            yield heapq.heappop(window)[::2]
    yield from (entry[::2] for entry in sorted(window))
