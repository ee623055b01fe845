"""Reading MCAP and ROS 1 files from front to back, where their index is missing or a chunk is damaged.

A recorder that loses power leaves such a file, and the rosbags library refuses it whole.
Each scan calls `report` with the damage that it meets.
"""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO

from rosbags.typesys.msg import normalize_msgtype

from tpdnet_core.media.bag.record import MAX_RECORD_BYTES, Record, decompress

Report = Callable[[str], None]
MCAP_MAGIC, ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
TRUNCATED = "truncated, or its recording never finished"
DAMAGED_CHUNK = "a chunk of messages is damaged"
_MCAP_FOOTER, _MCAP_SCHEMA, _MCAP_CHANNEL, MCAP_MESSAGE, _MCAP_CHUNK = 2, 3, 4, 5, 6
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CHUNK_INFO, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x06", b"\x07"
_OWN_ZEROS = 8
"""A whole ROS 1 bag ends in the high bytes of a count."""
_MALFORMED = (ValueError, KeyError, struct.error)


class WrittenPart(io.BufferedReader):
    """A file without the zeros that a power cut leaves at its end, which would pass for black pixels."""

    def __init__(self, path: Path) -> None:
        super().__init__(io.FileIO(path))
        size = self._end = self.seek(0, io.SEEK_END)
        block = b""
        while self._end and not block:
            start = self.seek(max(0, self._end - (1 << 20)))
            block = super().read(self._end - start).rstrip(b"\0")
            self._end = start + len(block)
        if size - self._end <= _OWN_ZEROS:
            self._end = size
        self.seek(0)

    def read(self, size: int | None = -1) -> bytes:
        left = self._end - self.tell()
        return super().read(left if size is None or size < 0 else min(size, left))


def scan_mcap(file: BinaryIO, report: Report) -> Iterator[Record]:
    """Every whole message of an MCAP file."""
    types: dict[int, str] = {}
    channels: dict[int, tuple[str, str]] = {}

    def records(stream: BinaryIO) -> Iterator[Record]:
        while len(head := stream.read(9)) == 9:
            kind, size = struct.unpack("<BQ", head)
            if kind == _MCAP_FOOTER:
                return
            if kind == 0 or size > MAX_RECORD_BYTES:
                break
            body = stream.read(size)
            try:
                if kind == _MCAP_CHUNK and stream is file:
                    yield from records(io.BytesIO(mcap_chunk(body, whole=len(body) == size)))
                elif len(body) < size:
                    break
                elif kind == _MCAP_SCHEMA:
                    types[struct.unpack_from("<H", body)[0]] = _sized(body, 2).decode()
                elif kind == _MCAP_CHANNEL:
                    channel, schema = struct.unpack_from("<HH", body)
                    channels[channel] = _sized(body, 4).decode(), types.get(schema, "")
                elif kind == MCAP_MESSAGE:
                    channel, _, recorded_ns, _ = struct.unpack_from("<HIQQ", body)
                    yield Record(*channels[channel], recorded_ns, body[22:])
            except _MALFORMED:
                report(DAMAGED_CHUNK if len(body) == size else TRUNCATED)
        if stream is file:
            report(TRUNCATED)

    if file.read(len(MCAP_MAGIC)) == MCAP_MAGIC:
        yield from records(file)
    else:
        report("empty, or not an MCAP file")


def mcap_chunk(body: bytes, *, whole: bool) -> bytes:
    """The records inside a chunk."""
    (checksum,) = struct.unpack_from("<I", body, 24)
    method = _sized(body, 28)
    content = decompress(body[40 + len(method) :], method.decode())
    if whole and checksum not in (0, zlib.crc32(content)):
        raise ValueError("wrong checksum")
    return content


def scan_ros1(file: BinaryIO, report: Report) -> Iterator[Record]:
    """Every whole message of a ROS 1 bag."""
    connections: dict[bytes, tuple[str, str]] = {}

    def records(stream: BinaryIO) -> Iterator[Record]:
        finished = False
        while (head := _read_sized(stream))[1]:
            body, whole = _read_sized(stream)
            try:
                fields = _ros1_fields(head[0])
                finished = whole and fields["op"] == _ROS1_CHUNK_INFO
                if fields["op"] == _ROS1_CHUNK and stream is file:
                    yield from records(io.BytesIO(decompress(body, fields["compression"].decode())))
                elif whole and fields["op"] == _ROS1_CONNECTION:
                    kind = normalize_msgtype(_ros1_fields(body)["type"].decode())
                    connections[fields["conn"]] = fields["topic"].decode(), kind
                elif whole and fields["op"] == _ROS1_MESSAGE:
                    seconds, nanoseconds = struct.unpack("<II", fields["time"])
                    yield Record(*connections[fields["conn"]], seconds * 10**9 + nanoseconds, body)
            except _MALFORMED:
                report(DAMAGED_CHUNK if whole else TRUNCATED)
            if not head[0]:
                break
        if stream is file and not finished:
            report(TRUNCATED)

    if file.read(len(ROS1_MAGIC)) == ROS1_MAGIC:
        yield from records(file)
    else:
        report("empty, or not a ROS 1 bag of version 2.0")


def _ros1_fields(header: bytes) -> dict[str, bytes]:
    fields, at = {}, 0
    while at < len(header):
        field = _sized(header, at)
        name, value = field.split(b"=", 1)
        fields[name.decode()] = value
        at += 4 + len(field)
    return fields


def _sized(data: bytes, at: int) -> bytes:
    """The bytes that follow a 32-bit length."""
    return data[at + 4 : at + 4 + struct.unpack_from("<I", data, at)[0]]


def _read_sized(stream: BinaryIO) -> tuple[bytes, bool]:
    """The bytes that follow a 32-bit length, and whether all were there."""
    prefix = stream.read(4)
    size = int.from_bytes(prefix, "little")
    data = stream.read(size) if size <= MAX_RECORD_BYTES else b""
    return data, len(prefix) == 4 and len(data) == size
