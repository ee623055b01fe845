"""LabelMe and X-AnyLabeling: one JSON file per image, with line strips, lines or polygons."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from tpdnet_core.data.classes import CLASS_NAMES, paint_words
from tpdnet_core.data.formats.annotation import (
    CORNER_TO_CENTRE_PX,
    MAX_SHAPES,
    Annotation,
    Entry,
    Shape,
    as_attributes,
    as_points,
)
from tpdnet_core.data.formats.parts import part_of_file
from tpdnet_core.data.formats.reading import parse_frame, read_text
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.data.problem import Problem
from tpdnet_core.data.road_facts import RoadFacts
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path
from tpdnet_core.lane import Lane

SUFFIX = ".json"
FILE_BYTES = 64 << 20
"""LabelMe may embed the image."""
MODEL_LABELLED = "model_labelled"
"""A flag of the frame, which LabelMe shows as a check box."""
KINDS = {"linestrip": "polyline", "line": "polyline"}
_SIGNS = (b'"shapes"', b'"imageData"')


class _Shape(BaseModel):
    label: str | int = ""
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | None = None
    flags: dict[str, bool] | None = None
    attributes: dict[str, Any] | None = None


class _LabelMeFile(BaseModel):
    shapes: list[_Shape] = Field(max_length=MAX_SHAPES)
    flags: dict[str, bool] | None = None
    imagePath: str = ""
    imageWidth: int | None = None
    imageHeight: int | None = None
    tpdnet_road: RoadFacts | None = None


def write_labelme(
    json_path: Path,
    image_name: str,
    width: int,
    height: int,
    lanes: Sequence[Lane],
    *,
    model_labelled: bool = False,
    extra: dict[str, Any] | None = None,
) -> None:
    """Write `lanes` as line strips. `extra` adds top-level keys, which LabelMe keeps when it saves."""
    shapes = [
        {
            "label": CLASS_NAMES[lane.type],
            "points": (lane.points.astype(float) - CORNER_TO_CENTRE_PX).round(2).tolist(),
            "group_id": None,
            "shape_type": "linestrip",
            "flags": dict.fromkeys(paint_words(lane.colour, lane.double).values(), True),
        }
        for lane in lanes
    ]
    content = {
        **(extra or {}),
        "version": "5.4.1",
        "flags": {MODEL_LABELLED: True} if model_labelled else {},
        "shapes": shapes,
        "imagePath": image_name,
        "imageData": None,
        "imageHeight": height,
        "imageWidth": width,
    }
    with atomic_path(json_path, replace=True) as scratch:
        scratch.write_text(json.dumps(content) + "\n", encoding="utf-8")


def find(tree: Tree) -> list[str]:
    """Once one file is LabelMe's, so is every JSON file that is named after an image."""
    files = tree.json_files()
    if not tree.beside_any(files, *_SIGNS):
        return []
    return [name for name in files if tree.image_of(name, SUFFIX) or tree.mentions(name, *_SIGNS)]


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    """A file is opened only if no image shares its name."""
    pairs = []
    for label in files:
        try:
            image = tree.image_of(label, SUFFIX) or tree.image_named(
                _parse(tree.root / label).imagePath, label
            )
            pairs.append((label, image))
        except TpdnetError as error:
            cause = str(error).removeprefix(f"{tree.root / label}: ")
            yield Entry("", label, part_of_file(label), problem=Problem("error", cause, label))
    yield from tree.pair(pairs)


def read(root: Path, entry: Entry) -> Annotation:
    path = root / entry.label
    file = _parse(path)
    shapes = []
    for shape in file.shapes:
        kind = (shape.shape_type or "polygon").strip().lower()
        attributes = as_attributes({**(shape.flags or {}), **(shape.attributes or {})})
        points = as_points(shape.points, path) + CORNER_TO_CENTRE_PX
        shapes.append(Shape(points, str(shape.label), KINDS.get(kind, kind), shape.group_id, attributes))
    size = (file.imageWidth, file.imageHeight) if file.imageWidth and file.imageHeight else None
    return Annotation(shapes, size, (file.flags or {}).get(MODEL_LABELLED, False), file.tpdnet_road)


def _parse(path: Path) -> _LabelMeFile:
    return parse_frame(_LabelMeFile, read_text(path, FILE_BYTES), path)
