"""A camera that publishes H.264 or H.265, one picture in each message."""

from collections import deque
from itertools import pairwise
from statistics import median
from typing import Generic

import av

from tpdnet_core.media.codec.bitstream import content_of
from tpdnet_core.media.codec.decoder import DAMAGED, MAX_REORDER, Decoded, Tag, VideoDecoder

LONG_PAUSE_FRAMES = 10
"""H.264 may count its pictures modulo 16, so stamps must tell of a loss of nearly that many."""
_MAX_DESCRIPTION_BYTES = 1 << 16


class MessageStream(Generic[Tag]):
    """Decodes every message of one topic. Each comes back with its tag, as a picture or an error."""

    def __init__(self) -> None:
        self._codec = ""
        self._decoder: VideoDecoder[Tag] | None = None
        self._description = b""
        self._stamps_ns: deque[int] = deque(maxlen=2 * MAX_REORDER)
        self._since_key = self._key_interval = 0
        self._keys_are_regular = False

    def decode(self, codec: str, data: bytes, stamp_ns: int, tag: Tag) -> list[Decoded[Tag]]:
        """The outcomes that this message completes. One with parameter sets alone never has an outcome."""
        done = []
        if self._decoder is None or codec != self._codec:
            done = self.finish()
            self._codec, self._description = codec, b""
            self._decoder = VideoDecoder(av.CodecContext.create(codec, "r"), threaded=False)
        if not data:  # To FFmpeg, that is the end of the stream.
            return [*done, *self.finish(), Decoded(tag, 0, error=DAMAGED)]
        if (content := content_of(codec, data)) == "description":
            self._description = (self._description + data)[-_MAX_DESCRIPTION_BYTES:]
            return done
        packet = av.Packet(len(self._description) + len(data))  # With the padding that decoders read.
        packet.update(self._description + data)
        packet.is_keyframe, self._description = content == "key", b""
        # The codecs' counts of pictures wrap, and restart at key frames, so they miss some losses. A short
        # pause is harmless otherwise: a camera that skips an exposure encodes on without it.
        skipped = self._skipped(stamp_ns)
        after_gap = not -MAX_REORDER <= skipped < LONG_PAUSE_FRAMES
        if after_gap:
            self._stamps_ns.clear()
        self._stamps_ns.append(stamp_ns)
        skipped = 0 if self._decoder.reorders else max(0, skipped)
        self._since_key += 1
        if packet.is_keyframe:
            self._keys_are_regular = self._since_key == self._key_interval > 0
            self._key_interval, self._since_key = self._since_key, 0
        else:
            after_gap |= 0 <= self._key_interval - self._since_key < skipped
        unexplained = 0 if self._keys_are_regular else skipped
        return done + self._decoder.decode(packet, tag, after_gap=after_gap, skipped=unexplained)

    def finish(self) -> list[Decoded[Tag]]:
        """The outcomes that are still due, at the end or where messages are known to be lost."""
        return self._decoder.finish() if self._decoder else []

    def _skipped(self, stamp_ns: int) -> int:
        """How many frames would fit between the latest stamp and this one."""
        known = sorted(self._stamps_ns)
        steps_ns = [later - earlier for earlier, later in pairwise(known) if later > earlier]
        return round((stamp_ns - known[-1]) / median(steps_ns)) - 1 if steps_ns else 0
