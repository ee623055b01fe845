"""COCO: one JSON file, with segmentation polygons or RLE masks."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, ValidationError

from tpdnet_core.data.classes import MAX_NAME_LETTERS
from tpdnet_core.data.formats.annotation import (
    CORNER_TO_CENTRE_PX,
    Annotation,
    Entry,
    Shape,
    as_attributes,
    as_points,
    limit_shapes,
)
from tpdnet_core.data.formats.json_stream import item_text, open_json
from tpdnet_core.data.formats.masks import outlines, unpacked_runs
from tpdnet_core.data.formats.reading import parse_frame
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError
from tpdnet_core.validation import explain

_USUAL_NAME = re.compile(r"(\.coco|(^|/)instances_\w+)\.json$", re.IGNORECASE)
_SIGNS = (b'"file_name"', b'"category_id"', b'"supercategory"')


class _Category(BaseModel):
    id: int | str
    name: str


class _Image(BaseModel):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Mask(BaseModel):
    size: tuple[int, int]
    """Height and width."""
    counts: str | list[int]


class _Owner(BaseModel):
    image_id: int | str
    category_id: int | str


class _Object(_Owner):
    segmentation: list[list[float]] | _Mask | None = None
    attributes: dict[str, Any] | list[Any] | None = None
    """CVAT and X-AnyLabeling add them."""


class _Frame(BaseModel):
    """What the index keeps of a frame."""

    image: _Image
    objects: list[tuple[str, int, int]]
    """Each one's class name, and its offset and length in the file."""


def find(tree: Tree) -> list[str]:
    """By content; and by name, so that a damaged file of one split is an error rather than overlooked."""
    lone = tree.lone(tree.json_files())
    return sorted({*filter(_USUAL_NAME.search, lone), *tree.mentioning(lone, *_SIGNS)})


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    for name in files:
        path = tree.root / name
        classes, images, places = _contents(path)
        if len({str(image.id) for image in images}) < len(images):
            raise TpdnetError(f"{path}: two images have the same id")
        for image in images:
            drawn = places.pop(str(image.id), [])
            if unknown := {category for category, _, _ in drawn} - classes.keys():
                raise TpdnetError(f"{path}: an annotation has the unknown category_id {min(unknown)[:40]}")
            frame = _Frame(image=image, objects=[(classes[kind], at, length) for kind, at, length in drawn])
            yield tree.listed(image.file_name, name, frame.model_dump_json())._replace(blank=not drawn)
        if places:
            raise TpdnetError(f"{path}: an annotation has the unknown image_id {min(places)[:40]}")


def read(root: Path, entry: Entry) -> Annotation:
    path = root / entry.label
    where = f"{path} ({entry.image})"
    frame = parse_frame(_Frame, entry.record, where)
    objects = [
        (name, parse_frame(_Object, item_text(path, offset, length), where))
        for name, offset, length in limit_shapes(frame.objects, where)
    ]
    if any(str(drawn.image_id) != str(frame.image.id) for _, drawn in objects):
        raise TpdnetError(f"{where}: the file has changed since it was opened")
    width, height = frame.image.width, frame.image.height
    sizes = {drawn.segmentation.size[::-1] for _, drawn in objects if isinstance(drawn.segmentation, _Mask)}
    sizes |= {(width, height)} if width and height else set()
    if len(sizes) > 1:
        raise TpdnetError(f"{where}: a mask is not of the image's size")
    return Annotation(limit_shapes(_shapes(objects, where), where), next(iter(sizes), None))


def _shapes(objects: list[tuple[str, _Object]], where: str) -> Iterator[Shape]:
    """The polygons of one object are one line. One mask may hold all the lines of its class."""
    for group, (name, each) in enumerate(objects):
        drawn = each.segmentation
        attributes = as_attributes(each.attributes) if isinstance(each.attributes, dict) else ()
        if isinstance(drawn, _Mask):
            runs = unpacked_runs(drawn.counts, where) if isinstance(drawn.counts, str) else drawn.counts
            for patch in outlines(runs, drawn.size[1], drawn.size[0], where, by_column=True):
                yield Shape(patch, name, "polygon", None, attributes)
        elif drawn:
            for polygon in drawn:
                points = as_points(polygon, where) + CORNER_TO_CENTRE_PX
                yield Shape(points, name, "polygon", group, attributes)
        else:
            yield Shape(np.empty((0, 2)), name, "box")


def _contents(path: Path) -> tuple[dict[str, str], list[_Image], dict[str, list[tuple[str, int, int]]]]:
    """Class names by id; the images; and by image id, each annotation's category id, offset and length."""
    classes, images, missing = {}, [], {"categories", "images", "annotations"}
    places: dict[str, list[tuple[str, int, int]]] = {}
    with open_json(path) as stream:
        for key in map(str, stream.members()):
            if stream.peek() != "[":
                stream.value()
                continue
            missing.discard(key)
            for number, (item, offset, length) in enumerate(stream.items()):
                try:
                    if key == "annotations":
                        owner = _Owner.model_validate(item)
                        places.setdefault(str(owner.image_id), []).append(
                            (str(owner.category_id), offset, length)
                        )
                    elif key == "images":
                        images.append(_Image.model_validate(item))
                    elif key == "categories":
                        category = _Category.model_validate(item)
                        classes[str(category.id)] = category.name[:MAX_NAME_LETTERS]
                except ValidationError as error:
                    raise TpdnetError(f"{path}: {key}.{number}.{explain(error, most=1)}") from None
    if missing:
        raise TpdnetError(f"{path}: lacks the list of {min(missing)}")
    return classes, images, places
