"""OpenLane: lane3d_1000/SPLIT/SEGMENT/NAME.json for images/SPLIT/SEGMENT/NAME.jpg. In 2D only."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from tpdnet_core.data.formats.annotation import MAX_SHAPES, Annotation, Entry, Shape, as_points, averaged
from tpdnet_core.data.formats.reading import parse_frame, read_text
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError

_STYLES = (
    "single dashed",
    "single solid",
    "double dashed",
    "double solid",
    "double dashed and solid",
    "double solid and dashed",
)
CATEGORIES = {
    0: "unknown line",
    **{1 + number: f"white {style}" for number, style in enumerate(_STYLES)},
    **{7 + number: f"yellow {style}" for number, style in enumerate(_STYLES)},
    20: "left curbside",
    21: "right curbside",
}


class _Line(BaseModel):
    category: int
    uv: tuple[list[float], list[float]]


class _OpenLaneFile(BaseModel):
    lane_lines: list[_Line] = Field(max_length=MAX_SHAPES)


def find(tree: Tree) -> list[str]:
    """The scene cases under test/ repeat validation frames, and results/ holds a model's lanes."""
    files = [
        n for n in tree.json_files() if not any(f"{part}/" in n.lower() for part in ("_case", "results"))
    ]
    return tree.beside_any(tree.beside_any(files, b'"lane_lines"'), b'"uv"', b'"extrinsic"')


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    """lane3d_300 is a part of lane3d_1000."""
    if any("lane3d_1000/" in name for name in files):
        files = [name for name in files if "lane3d_300/" not in name]
    return tree.pair_by_folder(files, ".json")


def read(root: Path, entry: Entry) -> Annotation:
    """The points are projected from a laser scanner's, and scatter around the line."""
    path, shapes = root / entry.label, []
    for line in parse_frame(_OpenLaneFile, read_text(path), path).lane_lines:
        if len(line.uv[0]) != len(line.uv[1]):
            raise TpdnetError(f"{path}: a line has {len(line.uv[0])} values of u, but {len(line.uv[1])} of v")
        points = averaged(as_points(np.column_stack(line.uv), path))
        shapes.append(Shape(points, CATEGORIES.get(line.category, f"category {line.category}")))
    return Annotation(shapes)
