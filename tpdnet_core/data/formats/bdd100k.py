"""BDD100K's lanes: a list of frames for each split, such as lane_train.json, or one file for each image."""

import codecs
import posixpath
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydantic import AliasChoices, BaseModel, Field

from tpdnet_core.data.formats.annotation import (
    CORNER_TO_CENTRE_PX,
    Annotation,
    Entry,
    Shape,
    as_points,
    limit_shapes,
)
from tpdnet_core.data.formats.json_stream import item_text, open_json
from tpdnet_core.data.formats.parts import part_of_file, part_of_folder
from tpdnet_core.data.formats.reading import parse_frame, read_text
from tpdnet_core.data.formats.sides import centres
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.data.problem import Problem
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray

CURVE_POINTS = 12
_SIGNS = (b'"laneDirection"', b'"laneStyle"', b'"lane/')
_PAINT = ("single ", "double ")
_LANE_CATEGORIES = ("lane", "road curb", "crosswalk", *_PAINT)


class _Path(BaseModel):
    vertices: list[tuple[float, float]]
    types: str = ""
    """Per vertex: L on a straight piece; C three times for a cubic Bezier curve."""
    closed: bool = False


class _LaneAttributes(BaseModel):
    kind: str = Field(default="", validation_alias=AliasChoices("laneType", "laneTypes"))
    style: str = Field(default="", validation_alias=AliasChoices("laneStyle", "style"))
    direction: str = Field(default="", validation_alias=AliasChoices("laneDirection", "direction"))


class _Label(BaseModel):
    category: str
    attributes: _LaneAttributes | None = None
    poly2d: list[_Path] | list[tuple[float, float, str]] | None = None


class _Moment(BaseModel):
    objects: list[_Label]


class _Picture(BaseModel):
    name: str
    labels: list[_Label] | None = None
    frames: list[_Moment] = Field([], max_length=1)
    """In the files of one image each, in place of `labels`."""


def find(tree: Tree) -> list[str]:
    """Once one image's file names a lane, so may all beside it. A list is also known by its name."""
    files = tree.json_files()
    lists = [name for name in files if posixpath.basename(name).lower().startswith(("lane_", "bdd100k_"))]
    named = [name for name in lists if _opens_with(tree, name, b"[") and tree.mentions(name, b'"labels"')]
    beside = tree.beside_any(tree.beside_any(files, b'"poly2d"'), *_SIGNS)
    found = [name for name in beside if _image(tree, _stem(name)) or tree.mentions(name, *_SIGNS)]
    return sorted({*named, *found})


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    for label in files:
        if image := _image(tree, _stem(label)):
            yield Entry(image, label, part_of_folder(posixpath.dirname(label)))
        elif _opens_with(tree, label, b"{"):
            yield Entry(
                "", label, part_of_file(label), problem=Problem("left out", "the label has no image", label)
            )
        else:
            yield from _listed(tree, label)


def read(root: Path, entry: Entry) -> Annotation:
    """Both sides of each painted line are drawn; the line is their middle."""
    path = root / entry.label
    where = f"{path} ({entry.image})" if entry.record else path
    text = item_text(path, *map(int, entry.record.split())) if entry.record else read_text(path)
    frame = parse_frame(_Picture, text, where)
    if entry.record and _stem(frame.name) != _stem(entry.image):
        raise TpdnetError(f"{where}: the file has changed since it was opened")
    labels = frame.labels or [label for moment in frame.frames for label in moment.objects]
    shapes = limit_shapes((shape for label in labels for shape in _shapes(label, where)), where)
    sides = [shape for shape in shapes if shape.kind == "polyline" and shape.name.startswith(_PAINT)]
    return Annotation([*centres(sides), *(shape for shape in shapes if shape not in sides)])


def _listed(tree: Tree, label: str) -> Iterator[Entry]:
    path = tree.root / label
    with open_json(path) as stream:
        for item, offset, length in stream.items():
            name = item.get("name") if isinstance(item, dict) else None
            if not isinstance(name, str):
                raise TpdnetError(f"{path}: the item at byte {offset} is no frame with a name")
            yield tree.listed_as(_image(tree, _stem(name)), name, label, f"{offset} {length}")


def _opens_with(tree: Tree, name: str, sign: bytes) -> bool:
    return tree.head(name).removeprefix(codecs.BOM_UTF8).lstrip().startswith(sign)


def _stem(name: str) -> str:
    return posixpath.splitext(name.replace("\\", "/").rpartition("/")[2])[0].lower()


def _image(tree: Tree, stem: str) -> str | None:
    """The masks are PNG files of the same names, and images/10k repeats some frames."""
    found = tree.images_called(stem)
    if len(found) > 1:
        return min(found, key=lambda name: (name.lower().endswith(".png"), "100k/" not in name.lower()))
    return next((name for name in found if "/masks/" not in name and "/colormaps/" not in name), None)


def _shapes(label: _Label, where: object) -> Iterator[Shape]:
    """Cars, signs and the drivable area are in the same files, and are passed over."""
    category, about = label.category.strip().lower(), label.attributes or _LaneAttributes()
    if not category.startswith(_LANE_CATEGORIES):
        return
    name = (about.kind.strip().lower() if category == "lane" else category.removeprefix("lane/")) or "lane"
    name = f"{name} {about.style.strip().lower()}".strip() if name.startswith(_PAINT) else name
    paths = [path for path in label.poly2d or [] if isinstance(path, _Path)]
    if corners := [corner for corner in label.poly2d or [] if isinstance(corner, tuple)]:
        paths.append(_Path(vertices=[(x, y) for x, y, _ in corners], types="".join(t for *_, t in corners)))
    for path in paths:
        points = _flattened(as_points(path.vertices, where), path.types.upper()) + CORNER_TO_CENTRE_PX
        shape = Shape(points, name, "polygon" if path.closed else "polyline")
        yield replace(shape, kind="mark across the road") if about.direction.lower() == "vertical" else shape


def _flattened(vertices: FloatArray, types: str) -> FloatArray:
    t = np.linspace(0, 1, CURVE_POINTS + 1)[1:, None]
    bernstein = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    pieces, at = [vertices[:1]], 1
    while at < len(vertices):
        curved = types[at : at + 1] == "C" and at + 3 <= len(vertices)
        finite = curved and np.isfinite(vertices[at - 1 : at + 3]).all()
        pieces.append(bernstein @ vertices[at - 1 : at + 3] if finite else vertices[at : at + 1])
        at += 3 if finite else 1
    return np.vstack(pieces)
