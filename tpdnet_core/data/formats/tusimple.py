"""TuSimple: one JSON object a line, with each lane's x at the rows `h_samples`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, Field, RootModel

from tpdnet_core.data.formats.annotation import (
    MAX_COORDINATE_PX,
    MAX_POINTS,
    MAX_SHAPES,
    Annotation,
    Entry,
    Shape,
)
from tpdnet_core.data.formats.reading import SET_FILE_BYTES, parse_frame, parse_json, read_rows, read_text
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray

SIZE = (1280, 720)
LINE_TYPES = {
    1: "single yellow solid",
    2: "single white solid",
    3: "single dashed",
    4: "double dashed",
    5: "dots",
    6: "double yellow solid",
}
"""The classes of Pizzati et al. (arXiv 1907.01294). 7 is unknown."""

_Row = Annotated[
    list[Annotated[float, Field(ge=-MAX_COORDINATE_PX, le=MAX_COORDINATE_PX)]], Field(max_length=MAX_POINTS)
]


_LineTypes = RootModel[dict[str, Annotated[list[int], Field(max_length=MAX_SHAPES)]]]


class _Named(BaseModel):
    raw_file: str


class FrameRecord(_Named):
    """One frame of a label file or of a submission."""

    lanes: list[_Row] = Field(max_length=MAX_SHAPES)
    """Per lane, x at each row; negative where the lane is absent."""
    h_samples: _Row | None = None
    """A submission need not repeat the rows."""
    run_time: float | list[float] | None = None
    """Milliseconds; in a submission only."""

    def rows(self, where: object) -> FloatArray:
        """`h_samples`, which a label must have."""
        if not self.h_samples:
            raise TpdnetError(f"{where}: {self.raw_file} has no h_samples")
        return np.array(self.h_samples)

    def xs(self, rows: int, where: object) -> FloatArray:
        """The lanes as (lanes, rows)."""
        if any(len(lane) != rows for lane in self.lanes):
            raise TpdnetError(f"{where}: a lane of {self.raw_file} lacks one x for each of {rows} h_samples")
        return np.array(self.lanes, dtype=float).reshape(len(self.lanes), rows)


class _Typed(BaseModel):
    label: FrameRecord
    classes: list[int]


def read_records(path: Path) -> list[FrameRecord]:
    """Every record of a file, unrepaired."""
    return [parse_frame(FrameRecord, line, where) for where, line in _lines(path)]


def record_of(root: Path, entry: Entry) -> FrameRecord:
    """The record of a frame in the index."""
    return _typed(root, entry).label


def find(tree: Tree) -> list[str]:
    """The benchmark's own label files; failing those, any in its format."""
    files = tree.json_files()
    official = [n for n in files if n.rpartition("/")[2].lower().startswith(("label_data", "test_label."))]
    return official or tree.mentioning(tree.lone(files), b'"h_samples"')


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    classes: dict[str, list[int]] = {}
    for name in tree.named("line_types.json"):
        path = tree.root / name
        classes |= parse_json(_LineTypes, read_text(path, SET_FILE_BYTES), path).root
    for name in files:
        for where, line in _lines(tree.root / name):
            image = parse_frame(_Named, line, where).raw_file
            yield tree.listed(image, name, f'{{"label":{line},"classes":{classes.get(image, [])}}}')


def read(root: Path, entry: Entry) -> Annotation:
    where, typed = root / entry.label, _typed(root, entry)
    ys = typed.label.rows(where)
    lanes = typed.label.xs(len(ys), where)
    if typed.classes and len(typed.classes) != len(lanes):
        raise TpdnetError(
            f"{where}: {entry.image} has {len(lanes)} lanes, but line_types.json has {len(typed.classes)}"
        )
    return Annotation(
        [
            Shape(np.column_stack([xs, ys])[xs >= 0], LINE_TYPES.get(kind, ""))
            for xs, kind in zip(lanes, typed.classes or [0] * len(lanes), strict=True)
            if (xs >= 0).any()
        ]
    )


def _typed(root: Path, entry: Entry) -> _Typed:
    return parse_json(_Typed, entry.record, f"{root / entry.label} ({entry.image})")


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each record's place and text."""
    number = 0
    for number, line in read_rows(path, SET_FILE_BYTES):
        if line[0] + line[-1] != "{}":
            raise TpdnetError(f"{path}, line {number}: expected one whole JSON object on each line")
        yield f"{path}, line {number}", line
    if not number:
        raise TpdnetError(f"{path}: holds no records")
