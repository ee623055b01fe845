"""LabelMe: one JSON file per image, with line strips, lines or polygons."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from tpdnet_core.data.classes import CLASS_NAMES
from tpdnet_core.data.formats.annotation import (
    CORNER_TO_CENTRE_PX,
    MAX_SHAPES,
    Annotation,
    Entry,
    Shape,
    as_points,
)
from tpdnet_core.data.formats.reading import parse_json, read_text
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path
from tpdnet_core.lane import Lane

SUFFIX = ".json"
MODEL_LABELLED = "model_labelled"
"""A flag of the frame, which LabelMe shows as a check box."""
KINDS = {"linestrip": "polyline", "line": "polyline"}


class _Shape(BaseModel):
    label: str | int = ""
    points: list[tuple[float, float]]
    shape_type: str | None = None
    group_id: int | None = None
    flags: dict[str, bool] | None = None


class _File(BaseModel):
    shapes: list[_Shape] = Field(max_length=MAX_SHAPES)
    flags: dict[str, bool] | None = None
    imagePath: str = ""
    imageWidth: int | None = None
    imageHeight: int | None = None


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
            "flags": {},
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
    with atomic_path(json_path) as scratch:
        scratch.write_text(json.dumps(content) + "\n", encoding="utf-8")


def find(tree: Tree) -> list[str]:
    files = [name for name in tree.ending(SUFFIX) if not name.lower().endswith(".lines.json")]
    first = next((name for name in files if tree.mentions(name, b'"shapes"')), None)
    return [n for n in files if tree.image_of(n, SUFFIX) or tree.mentions(n, b'"shapes"')] if first else []


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    """A file is opened only if no image shares its name."""
    return tree.pair((label, tree.image_of(label, SUFFIX) or _stated_image(tree, label)) for label in files)


def read(root: Path, entry: Entry) -> Annotation:
    path = root / entry.label
    file = parse_json(_File, read_text(path), path)
    shapes = []
    for shape in file.shapes:
        kind = (shape.shape_type or "polygon").lower()
        name = " ".join([str(shape.label), *(flag for flag, on in (shape.flags or {}).items() if on)])
        points = as_points(shape.points, path) + CORNER_TO_CENTRE_PX
        shapes.append(Shape(points, name, KINDS.get(kind, kind), shape.group_id))
    size = (file.imageWidth, file.imageHeight) if file.imageWidth and file.imageHeight else None
    return Annotation(shapes, size, (file.flags or {}).get(MODEL_LABELLED, False))


def _stated_image(tree: Tree, label: str) -> str | None:
    path = tree.root / label
    try:
        return tree.image_named(parse_json(_File, read_text(path), path).imagePath, label)
    except TpdnetError:
        return None
