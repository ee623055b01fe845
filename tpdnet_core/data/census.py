"""What was understood of a set of labels: each class, and all that was dropped."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

from tqdm import tqdm

from tpdnet_core.data.classes import ambiguous, meaning_of
from tpdnet_core.data.formats.annotation import LINE_KINDS
from tpdnet_core.data.labels import DataFolder, LabelSet
from tpdnet_core.data.layouts import PUBLISHED
from tpdnet_core.data.problem import Problem
from tpdnet_core.data.sample import Sample
from tpdnet_core.data.splits import shared_drives
from tpdnet_core.errors import TpdnetError
from tpdnet_core.parallel import on_all_cores
from tpdnet_core.tables import aligned
from tpdnet_core.terminal import printable

CHUNK_FRAMES = 256
MAX_ROWS = 60
NAME_LETTERS = 60


@dataclass
class Census:
    """Of any number of frames."""

    classes: Counter[tuple[str, str]] = field(default_factory=Counter)
    """Shapes, by class name and by what they became."""
    dropped: Counter[str] = field(default_factory=Counter)
    """Shapes that are left out, by cause."""
    empty: int = 0
    """Frames without a line."""
    model_labelled: int = 0

    def add(self, other: "Census") -> None:
        self.classes.update(other.classes)
        self.dropped.update(other.dropped)
        self.empty += other.empty
        self.model_labelled += other.model_labelled

    @property
    def unclear(self) -> str | None:
        """The error for its ambiguous class names, if it has any."""
        names = [name for (name, became), _ in self.classes.most_common() if became == "ambiguous"]
        return ambiguous(names) if names else None


def count_frame(labels: LabelSet, index: int) -> tuple[Sample, list[Problem], Census]:
    """A frame, its problems but for ambiguous names, and its census."""
    annotation = labels.annotation(index)
    sample, problems = labels.inspect(index, annotation)
    census = Census(empty=not sample.lanes, model_labelled=sample.model_labelled)
    for shape in annotation.shapes:
        meaning = meaning_of(shape.name, shape.attributes, labels.classes)
        census.classes[shape.name.strip(), str(meaning) if shape.kind in LINE_KINDS else "left out"] += 1
    census.dropped.update(problem.cause for problem in problems if problem.outcome == "left out")
    return sample, [problem for problem in problems if problem.outcome != "error"], census


def take_census(*sets: LabelSet) -> Census:
    """Read every label, so that a broken file or an ambiguous name stops a long job before it starts."""
    census = Census()
    for labels in sets:
        counted = on_all_cores(partial(_census_of, labels), range(len(labels)), CHUNK_FRAMES)
        for frame in tqdm(counted, desc="labels", total=len(labels), unit="frame", leave=False, disable=None):
            census.add(frame)
    if census.unclear:
        raise TpdnetError(f"{sets[0].root}: {census.unclear}")
    return census


def _census_of(labels: LabelSet, index: int) -> Census:
    return count_frame(labels, index)[2]


def understood(folder: DataFolder, census: Census) -> str:
    """The table of classes; whether the labels count as partial; the frames and shapes that are left out."""
    rows = [
        (printable(name[:NAME_LETTERS]) or "(no name)", became, str(count))
        for (name, became), count in census.classes.most_common(MAX_ROWS)
    ]
    lines = aligned([("Class", "Became", "Shapes"), *rows], left=(0, 1)).splitlines() if rows else []
    if len(census.classes) > MAX_ROWS:
        lines.append(f"and {len(census.classes) - MAX_ROWS} rarer ones")
    extent = "partial, the ego lane's lines only" if folder.partial else "full, every line"
    lines.append(f"Labels: {'in doubt' if folder.doubt else extent} ({folder.partial_because}).")
    if census.empty:
        role = (
            "teach nothing, as the labels are partial" if folder.partial else "count as roads without lines"
        )
        lines.append(f"{census.empty} frames have no line, and {role}.")
    if census.model_labelled and folder.hints.checked:
        lines.append(
            f"{census.model_labelled} frames are marked as model-labelled, and are taken as checked."
        )
    frames = Counter(
        e.problem.cause for e in folder.unusable if e.problem and e.problem.outcome == "left out"
    )
    for unit, causes in (("frames", frames), ("shapes", census.dropped)):
        lines += [f"Left out, {n} {unit}: {printable(cause)}." for cause, n in causes.most_common(MAX_ROWS)]
    if folder.layout not in PUBLISHED:
        held_out = folder.frames("test") if folder.val_is_carved else folder.frames("val", "test")
        if shared := shared_drives(folder.frames("train").drives, held_out.drives):
            lines.append(f"Warning: train shares drives with val or test, such as {shared[0]!r}.")
    return "\n".join(f"  {line}" for line in lines)
