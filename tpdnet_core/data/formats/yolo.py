"""YOLO segmentation: per image a text file of `class x y x y ...`, in fractions of the image's size."""

import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from tpdnet_core.config_files import parse_yaml
from tpdnet_core.data.classes import MAX_NAME_LETTERS
from tpdnet_core.data.formats.annotation import (
    CORNER_TO_CENTRE_PX,
    Annotation,
    Entry,
    Shape,
    as_points,
    limit_shapes,
)
from tpdnet_core.data.formats.reading import image_size, read_rows, read_text
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError

SUFFIX = ".txt"
MAX_FRACTION = 2.0
MAX_CLASSES = 1000
CLASS_FILE_BYTES = 1 << 20


def find(tree: Tree) -> list[str]:
    files = [name for name in tree.ending(SUFFIX) if not name.lower().endswith((".lines.txt", "classes.txt"))]
    paired = {name for name in files if tree.image_of(name, SUFFIX)}
    return [name for name in files if name in paired or "/labels/" in f"/{name.lower()}"] if paired else []


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    record = json.dumps(_class_names(tree))
    for entry in tree.pair((label, tree.image_of(label, SUFFIX)) for label in files):
        yield entry._replace(record=record)


def read(root: Path, entry: Entry) -> Annotation:
    path = root / entry.label
    names, size = json.loads(entry.record), image_size(root / entry.image)
    shapes = []
    for number, row in limit_shapes(read_rows(path), path):
        where = f"{path}, line {number}"
        class_id, *values = row.split()
        whole, _, decimals = class_id.partition(".")
        if not whole.isdecimal() or decimals.strip("0"):
            raise TpdnetError(f"{where}: {class_id[:40]!r} is not a class number")
        fractions = as_points(values, where)
        if (np.abs(fractions) > MAX_FRACTION).any():
            raise TpdnetError(f"{where}: coordinates must be fractions of the image's size, from 0 to 1")
        name = names.get(whole.lstrip("0") or "0", "")
        shapes.append(
            Shape(fractions * size + CORNER_TO_CENTRE_PX, name, "box" if len(values) == 4 else "polygon")
        )
    return Annotation(shapes)


def _class_names(tree: Tree) -> dict[str, str]:
    """By class number: `names` of a YAML file, or the lines of classes.txt."""
    for name in tree.ending(".yaml", ".yml"):
        if not tree.mentions(name, b"names"):
            continue
        path = tree.root / name
        content = parse_yaml(read_text(path, CLASS_FILE_BYTES), path)
        if not isinstance(content, dict) or "names" not in content:
            continue
        names = dict(enumerate(content["names"])) if isinstance(content["names"], list) else content["names"]
        if not isinstance(names, dict) or not all(isinstance(v, str | int) for v in names.values()):
            raise TpdnetError(f"{path}: names must be a list of class names, or map numbers to them")
        return _limited(names, path)
    for name in tree.named("classes.txt"):
        path = tree.root / name
        return _limited(dict(enumerate(row for _, row in read_rows(path, CLASS_FILE_BYTES))), path)
    return {}


def _limited(names: dict[int, str], path: Path) -> dict[str, str]:
    if len(names) > MAX_CLASSES:
        raise TpdnetError(f"{path}: more than {MAX_CLASSES} classes")
    return {str(number): str(name)[:MAX_NAME_LETTERS] for number, name in names.items()}
