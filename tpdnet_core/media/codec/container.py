"""The video packets of a file, on one time line, with the signs of damage that its container shows."""

import io
import math
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import av

from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.frame import DEFAULT_FPS

MAX_GAP_S = 10.0
"""In MPEG-TS, a key frame that comes later than this begins another recording, which was appended."""
MAX_HOLE_S = 3600.0
"""Any other frame does so only after this."""
END_SLACK_S = 2.0
"""A file may state a length in time that includes a last picture held on screen."""
_FORMATS = (
    "mov,matroska,avi,asf,flv,mpegts,mpeg,mpegvideo,ogg,gif,h264,hevc,m4v,mjpeg,jpeg_pipe,mpjpeg,yuv4mpegpipe"
)
"""Whatever its name, a file could be a playlist, and FFmpeg would open what that lists."""
_OPEN = {"metadata_errors": "replace"} if int(av.__version__.partition(".")[0]) < 19 else {}
_STATE_THEIR_LENGTH = ("matroska", "asf", "flv")
_HAVE_NO_START = ("mpegts", "mpeg")
_MAX_OVERHEAD_BYTES = 64
_MIN_LEAP_FRAMES = 3
_COUNTER_LAG = 2
_PIECE_START, _PIECE_BYTES = 0x47, (188, 204)
"""MPEG-TS is a series of pieces, which begin with this byte and have one of these sizes."""
_ZEROS = bytes(64)
_MATROSKA_START, _MATROSKA_SEGMENT = b"\x1a\x45\xdf\xa3", b"\x18\x53\x80\x67"
CAUSES = "it is truncated or damaged, has no picture, or is in a codec that FFmpeg lacks"


@dataclass
class TimedPacket:
    """A packet, and when its picture is shown."""

    packet: av.Packet
    time_s: float
    after_gap: bool
    """The container shows that something is missing before it."""


class VideoFile:
    """A context manager, for one reading of a file's main video track."""

    def __init__(self, path: Path) -> None:
        with path.open("rb") as file:
            self._stated_bytes = _matroska_size(file.read(256))
            file.seek(max(0, file.seek(0, io.SEEK_END) - max(_PIECE_BYTES)))
            tail = file.read().rjust(max(_PIECE_BYTES))
            self._ends_in_a_whole_piece = any(tail[-size] == _PIECE_START for size in _PIECE_BYTES)
        try:
            options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
            self._container: Any = av.open(f"file:{path}", container_options=options, **_OPEN)  # type: ignore[call-overload]
        except av.FFmpegError as error:
            raise TpdnetError(f"{path}: cannot be opened as a video: {CAUSES}") from error
        self.stream = self._container.streams.best("video")
        if self.stream is None or self.stream.codec_context is None:
            self._container.close()
            raise TpdnetError(f"{path}: cannot be opened as a video: {CAUSES}")
        self.format = self._container.format.name.partition(",")[0]
        rates = (self.stream.average_rate, self.stream.guessed_rate)
        if self.format in ("h264", "hevc"):  # Their demuxers say 25, whatever the stream states.
            rates = (self.stream.codec_context.framerate, *rates)  # type: ignore[assignment]
        self.fps = next((float(rate) for rate in rates if rate), DEFAULT_FPS)
        self._has_units = self.stream.codec_context.name in ("h264", "hevc")
        self._packets, self._rate_varies = 0, False
        self._ticks_s: dict[int, float] = {}
        self._end_s = self._video_end_s = 0.0
        self.failed = False
        """After reading: FFmpeg could not go on to the end."""

    def __enter__(self) -> "VideoFile":
        return self

    def __exit__(self, *_: object) -> None:
        self._container.close()

    def packets(self) -> Iterator[TimedPacket]:
        """In their stored order."""
        ahead: deque[TimedPacket] = deque()
        for each in self._timed():
            if self.format == "mpegts" and ahead:
                self._judge_counters(ahead, each)
            # A hole begins within the packet before it, and a decoder may take what is there for a picture.
            if ahead and (each.after_gap or (self._has_units and memoryview(each.packet)[:64] == _ZEROS)):
                ahead[-1].packet.is_corrupt = True
            ahead.append(each)
            if len(ahead) > _COUNTER_LAG:
                yield ahead.popleft()
        if ahead and self.format == "mpegts" and not self._ends_in_a_whole_piece:
            ahead[-1].packet.is_corrupt = True
        yield from ahead

    def missing_at_end(self) -> int:
        """After reading: how many more frames the file says that it has."""
        unread = len(self.stream.index_entries) - self._packets if self.format in ("mov", "avi") else 0
        if self.format == "mov":
            return max(0, unread)
        if self.format == "avi":  # It counts the ticks of its clock, also those without a new picture.
            stated_s = float(self.stream.frames * self.stream.time_base)
        else:
            stated_s = (self._container.duration or 0) / av.time_base  # The longest track may be the sound.
            slack_s = 0.5 / self.fps if self._container.size < self._stated_bytes else END_SLACK_S
            if self.format not in _STATE_THEIR_LENGTH or stated_s - self._end_s < slack_s:
                return 0
        return max(0, unread, round((stated_s - self._video_end_s) * self.fps))

    def _timed(self) -> Iterator[TimedPacket]:
        period_s, shift_s, latest_s = 1 / self.fps, 0.0, None
        for packet, skipped_bytes in self._demuxed():
            next_s, stated_s = 0.0 if latest_s is None else latest_s + period_s, self._stated_s(packet)
            time_s = next_s if stated_s is None else stated_s + shift_s
            late_s = 0.0 if latest_s is None else time_s - next_s
            # In Matroska, FFmpeg passes over what it cannot parse, and says nothing.
            after_gap = (
                self.format == "matroska" and skipped_bytes > _MAX_OVERHEAD_BYTES and late_s > period_s / 2
            )
            earliest_s = -1.5 * period_s if packet.is_keyframe else -MAX_GAP_S
            longest_s = MAX_GAP_S if packet.is_keyframe else MAX_HOLE_S
            if late_s < earliest_s or (self.format in _HAVE_NO_START and late_s > longest_s):  # Appended.
                shift_s, time_s, after_gap = shift_s - late_s, next_s, not packet.is_keyframe
            latest_s = time_s if latest_s is None else max(latest_s, time_s)
            yield TimedPacket(packet, time_s, after_gap)

    def _stated_s(self, packet: av.Packet) -> float | None:
        ticks = {"avi": packet.dts, "h264": None, "hevc": None}.get(self.format, packet.pts)
        return None if ticks is None else ticks * self._ticks_s[packet.stream_index]

    def _judge_counters(self, earlier: Sequence[TimedPacket], each: TimedPacket) -> None:
        """MPEG-TS numbers its pieces, and FFmpeg marks a packet shortly before a break in the numbers.

        They break at a hole, but also where a whole file was appended, whose first frame is a key frame.
        One hole in 16 leaves them whole. The decoder finds that, unless a key frame follows, so a leap to a
        key frame counts too in a file whose rate was constant until then.
        """
        before, now = earlier[-1].packet.dts, each.packet.dts
        step_s = 0.0 if before is None or now is None else float((now - before) * self.stream.time_base)
        is_marked, is_key = any(other.packet.is_corrupt for other in earlier), each.packet.is_keyframe
        if 1.5 / self.fps < step_s < MAX_GAP_S:
            leaps = is_key and not earlier[-1].packet.is_keyframe and step_s > _MIN_LEAP_FRAMES / self.fps
            each.after_gap |= is_marked or (leaps and not self._rate_varies)
            self._rate_varies |= not each.after_gap
        if is_key and now is not None and not each.after_gap:
            for other in earlier:
                other.packet.is_corrupt = False

    def _demuxed(self) -> Iterator[tuple[av.Packet, float]]:
        """Each video packet, with the most bytes that lay between two packets since the one before."""
        end_byte, skipped_bytes = None, 0.0
        try:
            for packet in self._container.demux():
                if not packet.size:
                    continue
                if (index := packet.stream_index) not in self._ticks_s:
                    self._ticks_s[index] = float(packet.time_base)
                is_video = index == self.stream.index
                if packet.pos is not None:
                    between = 0 if end_byte is None else packet.pos - end_byte
                    # Video that overlaps the packet before shows that FFmpeg went back, to search.
                    skipped_bytes = max(skipped_bytes, math.inf if between < 0 and is_video else between)
                    end_byte = max(end_byte or 0, packet.pos) + packet.size  # Laced packets share a place.
                end_s = (self._stated_s(packet) or 0.0) + (packet.duration or 0) * self._ticks_s[index]
                self._end_s = max(self._end_s, end_s)
                if is_video:
                    self._packets, self._video_end_s = self._packets + 1, max(self._video_end_s, end_s)
                    yield packet, skipped_bytes
                    skipped_bytes = 0
        except av.FFmpegError:
            self.failed = True


def _matroska_size(head: bytes) -> int:
    """The size of the whole file that begins with `head`. 0: it is not Matroska, or does not say."""
    at = head.find(_MATROSKA_SEGMENT) + 4
    if not head.startswith(_MATROSKA_START) or not 4 <= at < len(head) or not head[at]:
        return 0
    length = 9 - head[at].bit_length()
    unknown = (1 << 7 * length) - 1
    size = int.from_bytes(head[at : at + length], "big") & unknown
    return 0 if size == unknown else at + length + size
