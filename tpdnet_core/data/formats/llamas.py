"""LLAMAS: labels/SPLIT/DRIVE/NAME.json for color_images/SPLIT/DRIVE/NAME_color_rect.png, dash by dash."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from pydantic import BaseModel, Field

from tpdnet_core.data.formats.annotation import MAX_SHAPES, Annotation, Entry, Shape, as_points, averaged
from tpdnet_core.data.formats.reading import parse_frame, read_text
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError

MIN_RISE_PX = 20
"""Its makers' scripts leave out shorter lines too."""
POINTS_PER_MARKER = 5


class _Pixel(BaseModel):
    x: float
    y: float


class _Marker(BaseModel):
    pixel_start: _Pixel
    pixel_end: _Pixel


class _Markers(BaseModel):
    markers: list[_Marker]


class _LlamasFile(BaseModel):
    lanes: list[_Markers] = Field(max_length=MAX_SHAPES)


def find(tree: Tree) -> list[str]:
    return tree.beside_any(tree.json_files(), b'"pixel_start"')


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    return tree.pair_by_folder(files, ".json", ("_color_rect", "_gray_rect", ""))


def read(root: Path, entry: Entry) -> Annotation:
    """A line's markers come in no order, and may overlap. The files state neither type nor colour."""
    path, shapes = root / entry.label, []
    for lane in parse_frame(_LlamasFile, read_text(path), path).lanes:
        ends = [(end.x, end.y) for marker in lane.markers for end in (marker.pixel_start, marker.pixel_end)]
        pairs = as_points(ends, path).reshape(-1, 2, 2)
        if not np.isfinite(pairs).all():
            raise TpdnetError(f"{path}: a marker's pixel is not a finite number")
        points = averaged(np.linspace(pairs[:, 0], pairs[:, 1], POINTS_PER_MARKER).reshape(-1, 2))
        long_enough = len(points) and np.ptp(points[:, 1]) >= MIN_RISE_PX
        shapes.append(
            Shape(points, "lane", "polyline" if long_enough else f"stub of under {MIN_RISE_PX} rows")
        )
    return Annotation(shapes)
