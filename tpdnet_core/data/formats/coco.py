"""COCO: one JSON file, with segmentation polygons or RLE masks."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field

from tpdnet_core.data.classes import MAX_NAME_LETTERS, Attributes
from tpdnet_core.data.formats.annotation import (
    CORNER_TO_CENTRE_PX,
    Annotation,
    Entry,
    Shape,
    as_attributes,
    as_points,
    limit_shapes,
)
from tpdnet_core.data.formats.masks import outlines, unpacked_runs
from tpdnet_core.data.formats.reading import FRAME_BYTES, SET_FILE_BYTES, parse_frame, parse_json, read_text
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError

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


class _Object(BaseModel):
    image_id: int | str
    category_id: int | str
    segmentation: list[list[float]] | _Mask | None = None
    attributes: dict[str, Any] | list[Any] | None = None
    """CVAT and X-AnyLabeling add them."""


class _CocoFile(BaseModel):
    categories: list[_Category] = Field(fail_fast=True)
    images: list[_Image] = Field(fail_fast=True)
    annotations: list[_Object] = Field(fail_fast=True)


class _Frame(BaseModel, ser_json_inf_nan="constants"):
    image: _Image
    objects: list[tuple[str, list[list[float]] | _Mask | None, Attributes]]
    """Class name, polygons or mask, and attributes."""


def find(tree: Tree) -> list[str]:
    """By content; and by name, so that a damaged file of one split is an error rather than overlooked."""
    lone = tree.lone(tree.json_files())
    return sorted({*filter(_USUAL_NAME.search, lone), *tree.mentioning(lone, *_SIGNS)})


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    for name in files:
        path = tree.root / name
        file = _parse(path)
        classes = {str(category.id): category.name[:MAX_NAME_LETTERS] for category in file.categories}
        frames = {str(image.id): _Frame(image=image, objects=[]) for image in file.images}
        if len(frames) < len(file.images):
            raise TpdnetError(f"{path}: two images have the same id")
        for number, drawn in enumerate(file.annotations):
            frame, class_name = frames.get(str(drawn.image_id)), classes.get(str(drawn.category_id))
            if frame is None or class_name is None:
                raise TpdnetError(f"{path}: annotations.{number} has an unknown image_id or category_id")
            attributes = as_attributes(drawn.attributes) if isinstance(drawn.attributes, dict) else ()
            frame.objects.append((class_name, drawn.segmentation, attributes))
        for frame in frames.values():
            yield tree.listed(frame.image.file_name, name, frame.model_dump_json())._replace(
                blank=not frame.objects
            )


def read(root: Path, entry: Entry) -> Annotation:
    where = f"{root / entry.label} ({entry.image})"
    frame = parse_frame(_Frame, entry.record, where)
    limit_shapes(frame.objects, where)
    width, height = frame.image.width, frame.image.height
    sizes = {drawn.size[::-1] for _, drawn, _ in frame.objects if isinstance(drawn, _Mask)}
    sizes |= {(width, height)} if width and height else set()
    if len(sizes) > 1:
        raise TpdnetError(f"{where}: a mask is not of the image's size")
    return Annotation(limit_shapes(_shapes(frame, where), where), next(iter(sizes), None))


def _shapes(frame: _Frame, where: str) -> Iterator[Shape]:
    """The polygons of one object are one line. One mask may hold all the lines of its class."""
    for group, (name, drawn, attributes) in enumerate(frame.objects):
        if isinstance(drawn, _Mask):
            runs = unpacked_runs(drawn.counts, where) if isinstance(drawn.counts, str) else drawn.counts
            for patch in outlines(runs, drawn.size[1], drawn.size[0], where, by_column=True):
                yield Shape(patch, name, "polygon", None, attributes)
        elif drawn:
            for polygon in drawn:
                yield Shape(
                    as_points(polygon, where) + CORNER_TO_CENTRE_PX, name, "polygon", group, attributes
                )
        else:
            yield Shape(np.empty((0, 2)), name, "box")


def _parse(path: Path) -> _CocoFile:
    text = read_text(path, SET_FILE_BYTES)
    if any(text.find("{", at, at + FRAME_BYTES) < 0 for at in range(0, len(text) - FRAME_BYTES, FRAME_BYTES)):
        raise TpdnetError(f"{path}: an object is past the limit of {FRAME_BYTES >> 20} MB")
    return parse_json(_CocoFile, text, path)
