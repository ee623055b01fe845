"""A labelled data set in any layout, as a lazy sequence of samples."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, overload

import numpy as np

from tpdnet_core.data.formats.annotation import Annotation, Entry, limit_lanes
from tpdnet_core.data.formats.reading import image_size
from tpdnet_core.data.layouts import BENCHMARKS, FORMATS, SHARED_FILE_LAYOUTS, index_folder
from tpdnet_core.data.packed import PackedStrings
from tpdnet_core.data.problem import Problem
from tpdnet_core.data.repair import to_lanes
from tpdnet_core.data.sample import Sample
from tpdnet_core.data.splits import carve_validation, drives_of
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import LaneType

Split = Literal["train", "val", "test", "all"]
SURVEY_FRAMES = 60
MAX_CROWDED_SHARE = 0.05
"""Labels are taken as ego-only unless more than this share of frames has three or more lines."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class LabelSet(Sequence[Sample]):
    """Frames whose labels are read when asked for. Picklable, and flat in memory in loader workers."""

    root: Path
    layout: str
    names: PackedStrings
    """Image paths: posix, relative to `root`."""
    drives: PackedStrings
    label_files: PackedStrings
    records: PackedStrings
    partial: bool = False
    edges_labelled: bool = False
    left_out: int = 0
    """Frames of this split that lack their image or their label."""

    def __len__(self) -> int:
        return len(self.names)

    @overload
    def __getitem__(self, index: int) -> Sample: ...
    @overload
    def __getitem__(self, index: slice) -> "LabelSet": ...
    def __getitem__(self, index: int | slice) -> "Sample | LabelSet":
        if isinstance(index, slice):
            return self.subset(range(len(self))[index])
        sample, problems = self.inspect(index)
        for problem in problems:
            if problem.outcome == "error":
                raise TpdnetError(f"{self.root}/{problem}")
        return sample

    def __iter__(self) -> Iterator[Sample]:
        return (self[i] for i in range(len(self)))

    def subset(self, indices: Iterable[int]) -> "LabelSet":
        """These frames, in this order."""
        chosen = [int(i) for i in indices]
        return replace(
            self,
            names=PackedStrings(self.names[i] for i in chosen),
            drives=PackedStrings(self.drives[i] for i in chosen),
            label_files=PackedStrings(self.label_files[i] for i in chosen),
            records=PackedStrings(self.records[i] for i in chosen),
        )

    def entry(self, index: int) -> Entry:
        index = int(index)
        return Entry(self.names[index], self.label_files[index], record=self.records[index])

    def annotation(self, index: int) -> Annotation:
        """A frame's shapes as its file has them. The benchmarks are scored against these."""
        return FORMATS[self.layout].read(self.root, self.entry(index))

    def inspect(self, index: int) -> tuple[Sample, list[Problem]]:
        """A frame, and what had to be repaired or left out."""
        entry, annotation = self.entry(index), self.annotation(index)
        file = f"{entry.label} ({entry.image})" if self.layout in SHARED_FILE_LAYOUTS else entry.label
        width, height = image_size(self.root / entry.image)
        if annotation.size not in (None, (width, height)):
            stated = "x".join(map(str, annotation.size or ()))
            raise TpdnetError(
                f"{self.root}/{file}: drawn on {stated} pixels, but the image has {width}x{height}"
            )
        lanes, problems = to_lanes(annotation.shapes, width, height)
        limit_lanes([lane.points for lane in lanes], f"{self.root}/{file}")
        edges_labelled = self.edges_labelled or any(lane.type == LaneType.EDGE for lane in lanes)
        sample = Sample(
            self.root / entry.image, tuple(lanes), self.partial, annotation.model_labelled, edges_labelled
        )
        return sample, [replace(problem, file=file) for problem in problems]


class DataFolder:
    """Every split of a folder, from one pass over its files."""

    def __init__(self, root: Path, partial: bool | None = None) -> None:
        self.root = Path(root)
        self.layout, entries = index_folder(self.root)
        self.unusable = [entry for entry in entries if entry.problem]
        self._entries = [entry for entry in entries if not entry.problem]
        if not self._entries:
            example = f"; for one, {self.unusable[0].problem}" if self.unusable else ""
            raise TpdnetError(f"{root}: no frame has both an image and a label{example}")
        self._drives = [""] * len(self._entries)
        self._indices: dict[str, list[int]] = {}
        for part in ("train", "val", "test"):
            indices = self._indices[part] = [i for i, entry in enumerate(self._entries) if entry.part == part]
            for i, drive in zip(indices, drives_of([self._entries[i].image for i in indices]), strict=True):
                self._drives[i] = drive

        train = self._indices["train"]
        self._indices["all"] = train + self._indices["val"]
        self.val_is_carved = not self._indices["val"]
        if self.val_is_carved:
            carved = carve_validation(
                [self._entries[i].image for i in train], [self._drives[i] for i in train]
            )
            self._indices["val"] = [i for n, i in enumerate(train) if n in carved]
            self._indices["train"] = [i for n, i in enumerate(train) if n not in carved]

        self.edges_labelled = False
        ego_only = self.layout not in BENCHMARKS and self._survey()
        self.partial = ego_only if partial is None else partial

    def size(self, split: Split) -> int:
        return len(self._indices[split])

    def frames(self, *splits: Split) -> LabelSet:
        """The usable frames of these splits, however few."""
        indices = [index for split in splits for index in self._indices[split]]
        return replace(self._pack(indices), partial=self.partial, edges_labelled=self.edges_labelled)

    def open(self, split: Split) -> LabelSet:
        """A split that is fit for use: not empty, and without an error in its index."""
        parts = {"all": ("train", "val"), "val": ("train",) if self.val_is_carved else ("val",)}.get(
            split, (split,)
        )
        problems = [entry.problem for entry in self.unusable if entry.problem and entry.part in parts]
        if errors := [problem for problem in problems if problem.outcome == "error"]:
            more = f" (and {len(errors) - 1} more; tpdnet check-data lists them)" if len(errors) > 1 else ""
            raise TpdnetError(f"{self.root}/{errors[0]}{more}")
        if not self.size(split):
            sizes = ", ".join(f"{name} has {len(indices)}" for name, indices in self._indices.items())
            raise TpdnetError(f"{self.root}: the {split} split has no labelled frames ({sizes})")
        left_out = [problem for problem in problems if problem.outcome == "left out"]
        if left_out:
            logger.warning("%s: %d frames are left out, such as %s", self.root, len(left_out), left_out[0])
        return replace(self.frames(split), left_out=len(left_out))

    def _pack(self, indices: Sequence[int]) -> LabelSet:
        return LabelSet(
            self.root,
            self.layout,
            names=PackedStrings(self._entries[i].image for i in indices),
            drives=PackedStrings(self._drives[i] for i in indices),
            label_files=PackedStrings(self._entries[i].label for i in indices),
            records=PackedStrings(self._entries[i].record for i in indices),
        )

    def _survey(self) -> bool:
        """Whether evenly spread frames look ego-only. Raises if they hold shapes, but not one lane.

        Full labels taken as partial cost some negative examples. The reverse teaches that real lines are
        background, so doubt counts as partial.
        """
        count = len(self._entries)
        surveyed = self._pack(np.linspace(0, count - 1, min(count, SURVEY_FRAMES)).astype(int).tolist())
        lanes: Counter[int] = Counter()
        dropped: list[Problem] = []
        for i in range(len(surveyed)):
            try:
                sample, problems = surveyed.inspect(i)
            except TpdnetError:
                continue  # Whoever reads this frame gets the error.
            self.edges_labelled |= sample.edges_labelled
            lanes[min(sum(lane.type != LaneType.EDGE for lane in sample.lanes), 3)] += 1
            dropped += [problem for problem in problems if problem.outcome == "left out"]
        if dropped and set(lanes) == {0} and not self.edges_labelled:
            raise TpdnetError(f"{self.root}: no lane in {lanes[0]} frames; for one, {dropped[0]}")
        return lanes[3] <= MAX_CROWDED_SHARE * len(surveyed)


def open_labels(root: Path, split: Split = "all", *, partial: bool | None = None) -> LabelSet:
    """The frames of one split of the data set in `root`.

    Args:
        split: "val" is the folder's own, or else is carved from "train" by drive. "all" is both of them,
            and never holds the test split.
        partial: whether only the ego lane's lines are labelled. None: judge from the labels.
    """
    return DataFolder(root, partial).open(split)
