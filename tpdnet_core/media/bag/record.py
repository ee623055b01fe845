"""A serialised message, and the limits and compression that all bag formats share."""

import bz2
import sys
from typing import Any, NamedTuple

import lz4.frame

from tpdnet_core.errors import TpdnetError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["MAX_RECORD_BYTES", "ZSTD_MAGIC", "Record", "Topic", "decompress", "zstd"]

MAX_RECORD_BYTES = 1 << 30
"""A raw 8K frame has a tenth of this."""
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_DECOMPRESSORS: dict[str, Any] = {
    "zstd": zstd.ZstdDecompressor,
    "lz4": lz4.frame.LZ4FrameDecompressor,
    "bz2": bz2.BZ2Decompressor,
}


class Topic(NamedTuple):
    """A topic's type, spelled as in ROS 2, and its number of messages."""

    type: str
    count: int  # type: ignore[assignment]


class Record(NamedTuple):
    """One message, as stored."""

    topic: str
    type: str
    recorded_ns: int
    data: bytes


def decompress(data: bytes, method: str) -> bytes:
    """As much as `data` holds, also where it is cut short.

    Raises ValueError where it is damaged, and TpdnetError past MAX_RECORD_BYTES.
    """
    if method in ("", "none"):
        return data
    try:
        content = bytes(_DECOMPRESSORS[method]().decompress(data, max_length=MAX_RECORD_BYTES + 1))
    except (KeyError, OSError, RuntimeError, zstd.ZstdError) as error:
        raise ValueError(f"data compressed as {method!r} cannot be unpacked") from error
    if len(content) > MAX_RECORD_BYTES:
        raise TpdnetError(
            f"a message or chunk unpacks to more than the limit of {MAX_RECORD_BYTES >> 30} GiB"
        )
    return content
