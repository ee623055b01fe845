"""CurveLanes: SPLIT/labels/NAME.lines.json for SPLIT/images/NAME.jpg."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import BaseModel, Field

from tpdnet_core.data.formats.annotation import MAX_SHAPES, Annotation, Entry, Shape, as_points
from tpdnet_core.data.formats.reading import parse_frame, read_text
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.lane import FloatArray

SUFFIX = ".lines.json"


class _Point(BaseModel):
    x: float
    y: float


class _CurveLanesFile(BaseModel):
    Lines: list[list[_Point]] = Field(max_length=MAX_SHAPES)


def read_lines(path: Path) -> list[FloatArray]:
    """Each lane as (n, 2), in file order and unrepaired."""
    lines = parse_frame(_CurveLanesFile, read_text(path), path).Lines
    return [as_points([(point.x, point.y) for point in line], path) for line in lines]


def write_lines(path: Path, lines: Iterable[FloatArray]) -> None:
    """Write a frame in the labels' own form, where numbers are strings."""
    content = {"Lines": [[{"x": f"{x:.3f}", "y": f"{y:.3f}"} for x, y in line] for line in lines]}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(content))


def find(tree: Tree) -> list[str]:
    return tree.ending(SUFFIX)


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    """The folders give the splits; train.txt and valid.txt only repeat them. Test labels are not public."""
    entries = tree.pair((label, tree.image_of(label, SUFFIX)) for label in files)
    return (entry for entry in entries if entry.label or entry.part != "test")


def read(root: Path, entry: Entry) -> Annotation:
    return Annotation([Shape(points) for points in read_lines(root / entry.label)])
