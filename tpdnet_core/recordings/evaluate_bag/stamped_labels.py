"""Labels of a bag's frames, from a topic or from extracted frames, found by stamp."""

import re
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np

from tpdnet_core.data.duplicates import NEAR_DUPLICATE, thumbnail, thumbnail_difference
from tpdnet_core.data.hints import Hints
from tpdnet_core.data.labels import DataFolder
from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.lane import Lane
from tpdnet_core.media.bag.frames import choose_topic
from tpdnet_core.media.bag.reader import Bag, stamp_ns
from tpdnet_core.media.bag.record import Record
from tpdnet_core.media.frame import Frame
from tpdnet_core.media.images import read_image
from tpdnet_core.messages.builder import LANE_ARRAY, read_lanes

TOLERANCE_NS = 1_000_000
"""Wider than the rounding of a stamp that went through a float, and narrower than any frame period."""
STAMP_DIGITS = 19
_STAMP_IN_NAME = re.compile(rf"(?<![0-9])[0-8][0-9]{{{STAMP_DIGITS - 1}}}(?![0-9])")


class StampedLabels(ABC):
    """Each label serves one frame. They wait in a temporary file, so that memory stays flat."""

    name: str
    partial: bool
    """Only the ego lane's lines are labelled."""

    def __init__(self, stamped: Iterable[tuple[int | None, bytes | int]]) -> None:
        self._table = sqlite3.connect("")
        self._table.execute("CREATE TABLE waiting (stamp_ns INTEGER, content)")
        self.unmatched = self._table.executemany("INSERT INTO waiting VALUES (?, ?)", stamped).rowcount
        self._table.execute("CREATE INDEX by_stamp ON waiting (stamp_ns)")
        self.model_labelled = 0
        """Matched frames that are still marked as a model's pre-labels."""

    def take(self, frame: Frame) -> Sequence[Lane] | None:
        """The labelled lanes of this frame, in its pixels. None: it has no label."""
        near = self._table.execute(
            "SELECT rowid, content FROM waiting WHERE stamp_ns BETWEEN ? AND ? "
            "ORDER BY stamp_ns, rowid LIMIT 16",
            (frame.stamp_ns - TOLERANCE_NS, frame.stamp_ns + TOLERANCE_NS),
        )
        for row, content in near.fetchall():
            if (lanes := self._lanes(content, frame)) is not None:
                self._table.execute("DELETE FROM waiting WHERE rowid = ?", (row,))
                self.unmatched -= 1
                return lanes
        return None

    def close(self) -> None:
        self._table.close()

    @abstractmethod
    def _lanes(self, content: bytes | int, frame: Frame) -> Sequence[Lane] | None:
        """None where the label has the frame's stamp, but belongs to another picture."""


class TopicLabels(StampedLabels):
    """LaneArrays that carry their images' stamps."""

    def __init__(self, bag: Bag, topic: str, partial: bool = False) -> None:
        self._bag, self.partial = bag, partial
        self.name = choose_topic(bag, (LANE_ARRAY,), topic, "--label-topic")
        super().__init__((self._stamp_ns(record), record.data) for record in bag.records([self.name]))

    def _stamp_ns(self, record: Record) -> int | None:
        message = self._bag.message(record)
        return None if message is None else stamp_ns(message.header) or record.recorded_ns

    def _lanes(self, content: bytes | int, frame: Frame) -> Sequence[Lane]:
        message = self._bag.deserialize(Record(self.name, LANE_ARRAY, 0, bytes(content)))
        with about(f"{self._bag.path}: {self.name!r}, for frame {frame.index}"):
            lanes = read_lanes(message)
            if not all(len(lane.points) > 1 and np.isfinite(lane.points).all() for lane in lanes):
                raise TpdnetError("a lane has fewer than two points, or one that is not finite")
        rising = [replace(lane, points=lane.points[np.argsort(-lane.points[:, 1])]) for lane in lanes]
        return _scaled(rising, message.width, message.height, frame)


class FolderLabels(StampedLabels):
    """Labelled images, in any layout, whose names hold their stamps as `tpdnet extract` writes them."""

    def __init__(self, root: Path, partial: bool | None = None) -> None:
        folder = DataFolder(root, Hints(partial))
        splits = [folder.open(split) for split in ("all", "test") if folder.size(split)]
        self._frames = [(labels, index) for labels in splits for index in range(len(labels))]
        self.name, self.partial = root.resolve().name, folder.partial
        stamps = [_STAMP_IN_NAME.findall(PurePosixPath(each.names[i]).name) for each, i in self._frames]
        if not any(stamps):
            raise TpdnetError(
                f"{root}: no image's name holds a stamp of {STAMP_DIGITS} digits, as tpdnet extract "
                "writes it; score other data sets with tpdnet evaluate"
            )
        super().__init__((int(found[-1]) if found else None, at) for at, found in enumerate(stamps))
        self.unmatched += sum(labels.left_out for labels in splits)

    def _lanes(self, content: bytes | int, frame: Frame) -> Sequence[Lane] | None:
        labels, index = self._frames[int(content)]
        sample = labels[index]
        image = read_image(sample.image_path)
        # Simulated time begins at zero in every bag, and cameras side by side share their stamps.
        if thumbnail_difference(thumbnail(image), thumbnail(frame.image)) >= NEAR_DUPLICATE:
            return None
        self.model_labelled += sample.model_labelled
        return _scaled(sample.lanes, image.shape[1], image.shape[0], frame)


def _scaled(lanes: Sequence[Lane], width: int, height: int, frame: Frame) -> Sequence[Lane]:
    """From an image of this size to the frame's. A size of zero stands for the frame's own."""
    size = frame.image.shape[1::-1]
    if not width or not height or (width, height) == size:
        return lanes
    scale = np.divide(size, (width, height))
    return [replace(lane, points=(lane.points + 0.5) * scale - 0.5) for lane in lanes]
