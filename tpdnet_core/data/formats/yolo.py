"""YOLO segmentation: per image a text file of `class x y x y ...`, in fractions of the image's size."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
from tpdnet_core.data.formats.yolo_splits import listed_parts
from tpdnet_core.data.problem import Problem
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
    yaml_file, content = _description(tree)
    record, parts = json.dumps(_class_names(tree, yaml_file, content)), listed_parts(tree, yaml_file, content)
    exhaustive = "train" in parts.values()
    for entry in tree.pair((label, tree.image_of(label, SUFFIX)) for label in files):
        entry = entry._replace(record=record, part=parts.get(entry.image, entry.part))
        if entry.problem:
            yield entry
        elif exhaustive and entry.part == "train" and entry.image not in parts:
            yield entry._replace(
                problem=Problem("left out", f"no split of {yaml_file} has the image", entry.image)
            )
        else:
            yield entry._replace(blank=_is_blank(tree, entry.label))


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
        name = names.get(whole := whole.lstrip("0") or "0", whole)
        shapes.append(
            Shape(fractions * size + CORNER_TO_CENTRE_PX, name, "box" if len(values) == 4 else "polygon")
        )
    return Annotation(shapes)


def _is_blank(tree: Tree, label: str) -> bool:
    path = tree.root / label
    return path.is_file() and path.stat().st_size < 8 and not tree.head(label).strip(b"\xef\xbb\xbf \t\r\n")


def _description(tree: Tree) -> tuple[str, dict[Any, Any]]:
    """The YAML file that names the classes, and its content. data.yaml comes before any other."""
    for name in sorted(tree.ending(".yaml", ".yml"), key=lambda name: not name.lower().endswith("data.yaml")):
        if tree.mentions(name, b"names", b"train:"):
            content = parse_yaml(read_text(tree.root / name, CLASS_FILE_BYTES), tree.root / name)
            if isinstance(content, dict) and ("names" in content or {"train", "val"} <= set(content)):
                return name, content
    return "", {}


def _class_names(tree: Tree, yaml_file: str, content: dict[Any, Any]) -> dict[str, str]:
    """By class number: `names` of the YAML file, or the lines of classes.txt or of Darknet's obj.names."""
    if "names" in content:
        path = tree.root / yaml_file
        names = dict(enumerate(content["names"])) if isinstance(content["names"], list) else content["names"]
        if not isinstance(names, dict) or not all(isinstance(v, str | int) for v in names.values()):
            raise TpdnetError(f"{path}: names must be a list of class names, or map numbers to them")
        return _limited(names, path)
    for name in tree.named("classes.txt", "obj.names"):
        path = tree.root / name
        return _limited(dict(enumerate(row for _, row in read_rows(path, CLASS_FILE_BYTES))), path)
    return {}


def _limited(names: dict[int, str], path: Path) -> dict[str, str]:
    if len(names) > MAX_CLASSES:
        raise TpdnetError(f"{path}: more than {MAX_CLASSES} classes")
    return {str(number): str(name)[:MAX_NAME_LETTERS] for number, name in names.items()}
