"""The little of H.264 and H.265 that FFmpeg does not tell: what a packet holds, and whether one is missing.

A packet is a series of NAL units: parameter sets, remarks, and the slices of a picture.
"""

from collections.abc import Container, Iterator
from contextlib import suppress
from typing import Literal

_START = b"\0\0\1"
_HEAD_BYTES = 1024
"""All that is read of a unit lies within these."""
_H264_SLICE, _H264_IDR, _H264_SPS = 1, 5, 7
_H264_PROFILES_WITH_CHROMA = (44, 83, 86, 100, 110, 118, 122, 128, 134, 135, 138, 139, 244)
_SLICES: dict[str, tuple[Container[int], Container[int]]] = {
    "h264": ((_H264_SLICE, _H264_IDR), (_H264_IDR,)),
    "hevc": (range(32), range(16, 22)),
}
"""The kinds of unit that hold a slice, and those of a key frame."""


def nal_units(data: bytes, length_bytes: int = 0) -> Iterator[bytes]:
    """The beginning of each unit. Units follow start codes, or with `length_bytes` their lengths."""
    at = 0
    while length_bytes and at + length_bytes < len(data):
        size, at = int.from_bytes(data[at : at + length_bytes], "big"), at + length_bytes
        if not size:
            return
        yield data[at : at + min(size, _HEAD_BYTES)]
        at += size
    while not length_bytes and 3 <= (at := data.find(_START, at) + 3) < len(data):
        yield data[at : at + _HEAD_BYTES]


def content_of(codec: str, data: bytes) -> Literal["key", "other", "description"]:
    """A description has units but no slice, like the parameter sets that some cameras send apart."""
    slices, keys = _SLICES[codec]
    kind = None
    for unit in nal_units(data):
        kind = unit[0] & 31 if codec == "h264" else unit[0] >> 1
        if kind in slices:
            return "key" if kind in keys else "other"
    return "other" if kind is None else "description"


class FrameNumbers:
    """Follows H.264's count of reference pictures. FFmpeg fills a gap in it with a copy, and says nothing."""

    def __init__(self, extradata: bytes | None) -> None:
        """`extradata` is a container's: parameter sets after start codes, or an AVC configuration record."""
        self._length_bytes = self._number_bits = 0
        self._has_fields = self._has_planes = False
        self._reference: int | None = None
        if extradata and extradata[0] == 1 and len(extradata) > 8:
            self.follows(_START + extradata[8:])
            self._length_bytes = (extradata[4] & 3) + 1
        elif extradata:
            self.follows(extradata)

    def follows(self, data: bytes, skipped: int = 0) -> bool:
        """Take the next packet. False where a picture that others are built on may be missing before it.

        `skipped` frames were either lost or never made. The count restarts at a key frame among them.
        """
        with suppress(EOFError):  # The decoder reports a header that is cut short.
            for unit in nal_units(data, self._length_bytes):
                kind = unit[0] & 31
                if kind == _H264_SPS:
                    self._read_sequence(_Bits(unit[1:]))
                elif kind in (_H264_SLICE, _H264_IDR) and self._number_bits:
                    follows = self._read_slice(_Bits(unit[1:24]), bool(unit[0] & 0x60), skipped)
                    return follows or kind == _H264_IDR
        return True

    def _read_slice(self, bits: "_Bits", is_reference: bool, skipped: int) -> bool:
        """Section 7.3.3 of the standard, as far as frame_num."""
        bits.skip_codes(3)
        bits.read(2 * self._has_planes)
        number, modulus, last = bits.read(self._number_bits), 1 << self._number_bits, self._reference
        self._reference = number if is_reference else (number - 1) % modulus
        if last is None or 0 < number <= skipped:
            return last is None
        return number == (last + 1) % modulus or (number == last and self._has_fields and bool(bits.read(1)))

    def _read_sequence(self, bits: "_Bits") -> None:
        """Section 7.3.2.1.1, as far as frame_mbs_only_flag."""
        profile = bits.read(24) >> 16
        bits.skip_codes(1)
        if profile in _H264_PROFILES_WITH_CHROMA:
            is_444 = bits.code() == 3
            self._has_planes = is_444 and bool(bits.read(1))
            bits.skip_codes(2)
            for matrix in range((12 if is_444 else 8) if bits.read(2) & 1 else 0):
                if bits.read(1):
                    _skip_scaling_list(bits, 16 if matrix < 6 else 64)
        self._number_bits = min(bits.code() + 4, 16)
        order_type = bits.code()
        if order_type == 0:
            bits.skip_codes(1)
        elif order_type == 1:
            bits.read(1)
            bits.skip_codes(2)
            bits.skip_codes(bits.code())
        bits.skip_codes(1)
        bits.read(1)
        bits.skip_codes(2)
        self._has_fields = not bits.read(1)


def _skip_scaling_list(bits: "_Bits", size: int) -> None:
    scale = 8
    for _ in range(size):
        code = bits.code()
        scale = (scale + ((code + 1) // 2 if code % 2 else -code // 2)) % 256
        if not scale:
            return


class _Bits:
    """A unit's payload, bit by bit. Reading past its end raises EOFError."""

    def __init__(self, payload: bytes) -> None:
        payload = payload.replace(b"\0\0\3", b"\0\0")
        self._rest, self._count = int.from_bytes(payload, "big"), 8 * len(payload)

    def read(self, count: int) -> int:
        if count > self._count:
            raise EOFError
        self._count -= count
        value, self._rest = divmod(self._rest, 1 << self._count)
        return value

    def code(self) -> int:
        """An exponential Golomb code."""
        return self.read(2 * (self._count - self._rest.bit_length()) + 1) - 1

    def skip_codes(self, count: int) -> None:
        for _ in range(count):
            self.code()
