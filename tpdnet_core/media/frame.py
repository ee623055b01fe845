"""Frames, and what every source of frames offers."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Image

if TYPE_CHECKING:
    from typing_extensions import Self

NS_PER_S = 10**9
DEFAULT_FPS = 30.0
"""For sources that state no rate."""


@dataclass(frozen=True, eq=False)
class Frame:
    """One decoded picture."""

    image: Image
    stamp_ns: int
    """In a bag, the header's stamp, or the time of recording where that is zero. Elsewhere it starts at 0."""
    name: str
    """An image's path below its folder, a video's file name or a bag's topic."""
    index: int
    """From 0. Bad frames count too."""
    header: Any = None
    """Bags only: the message's header."""
    camera_info: Any = None
    """Bags only: the latest CameraInfo. Frames before the first one get the first."""
    recorded_ns: int = 0
    """Bags only: when the message was recorded."""


@dataclass(frozen=True)
class BadFrame:
    """A frame that is there, but gave no result."""

    error: str
    stamp_ns: int
    name: str
    index: int


class FrameSource(ABC):
    """Frames in their order. It can be read again, and is a context manager."""

    path: Path
    count: int | None = None
    """How many frames the source says it has."""
    fps: float | None = None
    is_sequence: bool = True
    """False for images and folders, whose frames need not belong together."""
    lost: int = 0
    """After reading: frames that the source says it has, but that were not found."""

    @property
    def problems(self) -> list[str]:
        """Damage to the source as a whole, each with its file's name. Complete after reading."""
        return []

    @abstractmethod
    def read(self) -> Iterator[Frame | BadFrame]:
        """Every frame, bad ones included."""

    def __iter__(self) -> Iterator[Frame]:
        """Every frame. A bad one raises TpdnetError; `read` goes on past it."""
        for frame in self.read():
            if isinstance(frame, BadFrame):
                raise TpdnetError(f"{self.path}: frame {frame.index}: {frame.error}")
            yield frame

    def close(self) -> None:  # noqa: B027 (most sources hold nothing between readings)
        """Release files."""

    def __enter__(self) -> "Self":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class StoredFrames(FrameSource):
    """Frames in files, which take time to decode."""

    @abstractmethod
    def select(self, indices: Container[int]) -> Iterator[Frame | BadFrame]:
        """The frames with these indices, bad ones included. The others are passed over quickly."""

    def read(self) -> Iterator[Frame | BadFrame]:
        return self.select(range(sys.maxsize))
