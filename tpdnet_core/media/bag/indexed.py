"""Reading MCAP and ROS 1 files through their index.

rosbags parses the index. It would unpack chunks without a limit, so these subclasses unpack them instead.
"""

import bz2
import heapq
import struct
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from operator import itemgetter
from typing import Any

import lz4.frame
from rosbags import rosbag1
from rosbags.interfaces import Connection
from rosbags.rosbag1.reader import Chunk
from rosbags.rosbag2.storage_mcap import ChunkInfo, McapReader

from tpdnet_core.media.bag.record import decompress
from tpdnet_core.media.bag.salvage import MCAP_MESSAGE, mcap_chunk

_ROS1_METHODS = {bz2.decompress: "bz2", lz4.frame.decompress: "lz4"}
_RECORD_HEAD, _MESSAGE_HEAD = struct.Struct("<BQ"), struct.Struct("<HIQQ")


class IndexedRos1(rosbag1.Reader):
    """A ROS 1 bag."""

    def read_chunk(self) -> Chunk:
        chunk = super().read_chunk()
        method = _ROS1_METHODS.get(chunk.decompressor, "none")
        return chunk._replace(decompressor=partial(decompress, method=method))


class IndexedMcap(McapReader):
    """An MCAP file. It gives only the messages of indexed chunks; a scan finds the others."""

    def meta_scan(self) -> None:
        raise ValueError("the file has no index")

    def messages(self, connections: Collection[Connection], *_: Any, **__: Any) -> Any:
        """(connection, recording time, data), in the order of time."""
        wanted = {connection.id: connection for connection in connections}
        chunks = [
            self._unpacked(chunk, wanted)
            for chunk in self.chunks
            if not chunk.message_index_offsets or wanted.keys() & chunk.message_index_offsets
        ]
        return (message for message in heapq.merge(*chunks, key=itemgetter(1)) if message[0])

    def _unpacked(self, chunk: ChunkInfo, wanted: dict[int, Connection]) -> Iterator[tuple[Any, int, bytes]]:
        yield None, chunk.message_start_time, b""  # Keeps the chunk on disk until the merge reaches it.
        assert self.bio
        self.bio.seek(chunk.chunk_start_offset + _RECORD_HEAD.size)
        found = []
        with suppress(ValueError, struct.error):  # Other chunks keep their order. A scan names the damage.
            body = self.bio.read(chunk.chunk_length - _RECORD_HEAD.size)
            for channel, recorded_ns, data in _messages_in(mcap_chunk(body, whole=True)):
                if channel in wanted:
                    found.append((wanted[channel], recorded_ns, data))
            del body
        yield from sorted(found, key=itemgetter(1))


def _messages_in(content: bytes) -> Iterator[tuple[int, int, bytes]]:
    """The channel, recording time and data of each message in a chunk, up to any damage."""
    end = 0
    while end < len(content):
        kind, size = _RECORD_HEAD.unpack_from(content, end)
        start, end = end + _RECORD_HEAD.size, end + _RECORD_HEAD.size + size
        if kind == 0 or end > len(content):
            return
        if kind == MCAP_MESSAGE:
            channel, _, recorded_ns, _ = _MESSAGE_HEAD.unpack_from(content, start)
            yield channel, recorded_ns, content[start + _MESSAGE_HEAD.size : end]
