"""A labelled data set in any layout, as a lazy sequence of samples."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, overload

import numpy as np

from tpdnet_core.data.classes import Meaning, stated_meanings
from tpdnet_core.data.formats.annotation import Annotation, Entry, limit_lanes
from tpdnet_core.data.formats.reading import image_size
from tpdnet_core.data.hints import Hints
from tpdnet_core.data.layouts import (
    FORMATS,
    PUBLISHED,
    SHARED_FILE_LAYOUTS,
    WITH_EDGES,
    WITH_PRE_LABELS,
    index_folder,
)
from tpdnet_core.data.packed import PackedStrings
from tpdnet_core.data.problem import Problem
from tpdnet_core.data.repair import to_lanes
from tpdnet_core.data.sample import Sample
from tpdnet_core.data.splits import split_entries
from tpdnet_core.data.survey import SURVEY_FRAMES, Survey
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import LaneType

Split = Literal["train", "val", "test", "all"]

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
    classes: Mapping[str, Meaning] = field(default_factory=dict)
    """What the user said of the class names."""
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

    def inspect(self, index: int, annotation: Annotation | None = None) -> tuple[Sample, list[Problem]]:
        """A frame, and what had to be repaired or left out."""
        entry, annotation = self.entry(index), annotation or self.annotation(index)
        file = f"{entry.label} ({entry.image})" if self.layout in SHARED_FILE_LAYOUTS else entry.label
        width, height = image_size(self.root / entry.image)
        if annotation.size not in (None, (width, height)):
            stated = "x".join(map(str, annotation.size or ()))
            raise TpdnetError(
                f"{self.root}/{file}: drawn on {stated} pixels, but the image has {width}x{height}"
            )
        lanes, problems = to_lanes(annotation.shapes, width, height, self.classes)
        limit_lanes([lane.points for lane in lanes], f"{self.root}/{file}")
        edges_labelled = self.edges_labelled or any(lane.type == LaneType.EDGE for lane in lanes)
        sample = Sample(
            self.root / entry.image,
            tuple(lanes),
            self.partial,
            annotation.model_labelled,
            edges_labelled,
            annotation.facts,
        )
        return sample, [replace(problem, file=file) for problem in problems]


class DataFolder:
    """Every split of a folder, from one pass over its files."""

    def __init__(self, root: Path, hints: Hints | None = None) -> None:
        self.root = Path(root)
        self.hints = (hints or Hints()).with_those_of(self.root)
        self._classes = stated_meanings(self.hints.classes)
        self.layout, entries = index_folder(self.root, self.hints)
        self._split(entries)
        self.edges_labelled = self.layout in WITH_EDGES
        self.partial, self.partial_because = False, "as its layout has it"
        self.doubt: str | None = None
        """Why the user must say whether the labels are partial."""
        if self.layout not in PUBLISHED:
            self._survey()
        if self.hints.partial is not None:
            self.settle(self.hints.partial, "as stated")

    def settle(self, partial: bool, because: str) -> None:
        """Say whether the labels are partial."""
        self.partial, self.partial_because, self.doubt = partial, because, None

    def leave_out_unchecked(self) -> bool:
        """Drop the frames that are still marked as model-labelled. False, and no change, if all are."""
        if self.layout not in WITH_PRE_LABELS or self.hints.checked:
            return True
        read = FORMATS[self.layout].read
        marks = [read(self.root, entry).model_labelled for entry in self._entries]
        if any(marks) and not all(marks):
            cause = "the frame is model-labelled and unchecked; --checked takes it as checked"
            entries = [
                entry._replace(problem=Problem("left out", cause, entry.image)) if marked else entry
                for entry, marked in zip(self._entries, marks, strict=True)
            ]
            self._split(self.unusable + entries)
        return not all(marks)

    def size(self, split: Split) -> int:
        return len(self._indices[split])

    def frames(self, *splits: Split) -> LabelSet:
        """The usable frames of these splits, however few."""
        indices = [index for split in splits for index in self._indices[split]]
        return replace(self._pack(indices), partial=self.partial, edges_labelled=self.edges_labelled)

    def open(self, split: Split) -> LabelSet:
        """A split that is fit for use: not empty, and without an error in its index."""
        if self.doubt:
            raise TpdnetError(f"{self.root}: {self.doubt}")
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
            classes=self._classes,
        )

    def _split(self, entries: Sequence[Entry]) -> None:
        self.unusable = [entry for entry in entries if entry.problem]
        self._entries = [entry for entry in entries if not entry.problem]
        if not self._entries:
            example = f"; for one, {self.unusable[0].problem}" if self.unusable else ""
            raise TpdnetError(f"{self.root}: no frame has both an image and a label{example}")
        self._drives, self._indices, self.val_is_carved = split_entries(self._entries)

    def _survey(self) -> None:
        """Judge from evenly spread frames. Raises if they hold shapes, but not one lane."""
        count = len(self._entries)
        surveyed = self._pack(np.linspace(0, count - 1, min(count, SURVEY_FRAMES)).astype(int).tolist())
        frames = []
        for index in range(len(surveyed)):
            with suppress(TpdnetError):  # Whoever reads this frame gets the error.
                frames.append(surveyed.inspect(index))
        survey = Survey.of(frames)
        if survey.dropped and not survey.with_lines + survey.with_edges:
            raise TpdnetError(f"{self.root}: no lane in {len(frames)} frames; for one, {survey.dropped}")
        self.edges_labelled = survey.with_edges > 0
        self.settle(survey.partial is not False, f"{survey}; --partial overrides")
        self.doubt = survey.doubt


def open_labels(
    root: Path,
    split: Split = "all",
    *,
    partial: bool | None = None,
    layout: str | None = None,
    classes: Mapping[str, str] | None = None,
    empty: Literal["roads", "unlabelled"] | None = None,
) -> LabelSet:
    """The frames of one split of the data set in `root`. `Hints` describes the keywords.

    "val" is the folder's own, or else is carved from "train" by drive. "all" is both of them, and never
    holds the test split.
    """
    return DataFolder(root, Hints(partial, layout, dict(classes or {}), empty)).open(split)
