"""A video decoder that tells whole pictures from broken ones.

Most pictures are stored as changes to earlier ones. Where one of those is damaged or missing, FFmpeg patches
over it, and shows plausible but wrong pictures until the next key frame.
"""

import os
from collections import deque
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import av

from tpdnet_core.media.codec.bitstream import FrameNumbers
from tpdnet_core.media.images import MAX_PIXELS

Tag = TypeVar("Tag")
DAMAGED = "the video packet is damaged"
WAITING = "waiting for a key frame, since earlier video packets are missing or damaged"
MAX_REORDER = 16
"""No codec shows a picture later than this many others that were stored after it."""
_MAX_THREADS = 16
_SILENT_ON_DAMAGE = ("hevc", "mjpeg")
"""These must be told to fail. The others mark the picture, and would then fail on harmless oddities too."""


@dataclass(eq=False)
class Decoded(Generic[Tag]):
    """What became of one packet: a picture, or an error."""

    tag: Tag
    number: int
    """In the order of decoding."""
    picture: av.VideoFrame | None = None
    error: str = ""
    shown_at: int = 0
    """In the order of showing, from 1."""
    is_settled: bool = False


class VideoDecoder(Generic[Tag]):
    """Takes packets in their stored order, each with a tag of the caller's, and gives them back as shown.

    A picture is held until all that was stored before it is known to be whole. That adds no delay unless
    the stream has B-frames.
    """

    def __init__(self, context: Any, *, threaded: bool) -> None:
        """`context` is an unopened CodecContext. `threaded` takes several packets at once, with a delay."""
        self._context = context
        strict = {"err_detect": "explode"} if context.name in _SILENT_ON_DAMAGE else {}
        context.options = {"max_pixels": str(MAX_PIXELS), **strict}
        context.thread_count = min(len(os.sched_getaffinity(0)) + 1, _MAX_THREADS) if threaded else 1
        context.thread_type = "FRAME"
        self._delay = 2 * _MAX_THREADS if threaded else 0
        self._numbers = FrameNumbers(context.extradata) if context.name == "h264" else None
        self._stored: deque[Decoded[Tag]] = deque()
        self._shown: deque[Decoded[Tag]] = deque()
        self._sent = self._received = self._key_received = 0
        self._failed_at = self._key_sent = -1
        self._whole_from: int | None = None
        """The `shown_at` of the picture with which the stream became whole. None: it is not whole now."""
        self._needs_restart = False

    @property
    def reorders(self) -> bool:
        """Whether pictures are stored in another order than they are shown."""
        return bool(self._context.has_b_frames)

    def decode(
        self, packet: av.Packet, tag: Tag, *, after_gap: bool = False, skipped: int = 0
    ) -> list[Decoded[Tag]]:
        """The outcomes that this packet completes.

        With `after_gap`, packets are missing before it. `skipped` frames were either lost or never made.
        """
        follows = self._numbers is None or self._numbers.follows(bytes(packet), skipped)
        key_is_due = bool(self._stored) and self._key_sent >= self._stored[0].number
        # H.265 skips the frames that look back past a key frame only if it starts there.
        is_first_key = packet.is_keyframe and self._key_sent < 0 and self._numbers is None
        restarts = after_gap or not follows or is_first_key or (self._needs_restart and not key_is_due)
        done = self.finish() if restarts and self._sent else []
        if packet.is_keyframe:
            self._key_sent = self._sent
        packet.pts, packet.dts = self._sent, None  # The picture keeps it, and so finds its packet.
        if not packet.is_discard:  # A clip that was cut without re-encoding holds frames that it never shows.
            self._stored.append(Decoded(tag, self._sent, error=DAMAGED if packet.is_corrupt else ""))
        self._sent += 1
        self._send(packet)
        return done + self._settle(self._delay + (2 * MAX_REORDER if self.reorders else 0))

    def finish(self) -> list[Decoded[Tag]]:
        """All outcomes that are still due. Later packets begin anew, and wait for a key frame."""
        for _ in range(len(self._stored) + 1):  # An error ends a call early.
            if self._send(None):
                break
        done = self._settle(0)
        self._context.flush_buffers()
        self._whole_from, self._needs_restart, self._key_sent = None, False, -1
        return done

    def _send(self, packet: av.Packet | None) -> bool:
        try:
            pictures = self._context.decode(packet) if self._sent else []
        except av.EOFError:
            return True
        except av.FFmpegError:
            self._failed_at = self._sent - 1  # With threads, the fault may be that of any packet at work.
            return False
        for picture in pictures:
            each = next((each for each in self._stored if each.number == picture.pts), None)
            if each is not None and each.picture is None:
                self._received += 1
                each.picture, each.shown_at = picture, self._received
                self._shown.append(each)
                if picture.key_frame:
                    self._key_received = each.number
        return True

    def _settle(self, patience: int) -> list[Decoded[Tag]]:
        """Judge packets in their stored order. One is given up after `patience` more, or a key frame."""
        done = []
        while self._stored:
            each = self._stored[0]
            if each.picture is None and each.number >= max(self._sent - patience, self._key_received):
                break
            self._judge(self._stored.popleft())
            if each.error and not each.shown_at:
                done.append(each)
            while self._shown and self._shown[0].is_settled:
                done.append(self._shown.popleft())
        return done

    def _judge(self, each: Decoded[Tag]) -> None:
        """A packet without a picture need not be bad: an interlaced frame's second half has none."""
        picture, was_whole = each.picture, self._whole_from is not None
        if each.error or (picture.is_corrupt if picture else was_whole and each.number <= self._failed_at):
            each.error, self._whole_from, self._needs_restart = DAMAGED, None, True
        elif picture and not was_whole and (picture.key_frame or self._recovers()):
            self._whole_from, self._needs_restart = each.shown_at, False
        elif self._whole_from is None or 0 < each.shown_at < self._whole_from:
            each.error = WAITING
        each.picture, each.is_settled = None if each.error else picture, True

    def _recovers(self) -> bool:
        """Started anew, FFmpeg shows H.264 only once it is whole, also where it is refreshed in stripes."""
        return self._numbers is not None and not self._needs_restart
