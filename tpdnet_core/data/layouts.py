"""Recognising which format a folder holds, and indexing its frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from tpdnet_core.data.formats import coco, culane, curvelanes, cvat, labelme, tusimple, yolo
from tpdnet_core.data.formats.annotation import Annotation, Entry
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.data.problem import Problem
from tpdnet_core.errors import TpdnetError


class Format(Protocol):
    """What each module of `formats` offers."""

    def find(self, tree: Tree) -> list[str]:
        """Its label files."""

    def index(self, tree: Tree, files: list[str]) -> Iterator[Entry]:
        """Every frame. Files that label a single frame stay unread."""

    def read(self, root: Path, entry: Entry) -> Annotation:
        """One frame's shapes."""


FORMATS: dict[str, Format] = {
    "tusimple": tusimple,
    "culane": culane,
    "curvelanes": curvelanes,
    "labelme": labelme,
    "cvat": cvat,
    "coco": coco,
    "yolo": yolo,
}
BENCHMARKS = ("tusimple", "culane", "curvelanes")
SHARED_FILE_LAYOUTS = ("tusimple", "cvat", "coco")
"""One file labels many frames."""


def index_folder(root: Path) -> tuple[str, list[Entry]]:
    """The layout of `root`, and its frames. Those that cannot be used carry a problem."""
    tree = Tree(root)
    found = {layout: files for layout, reader in FORMATS.items() if (files := reader.find(tree))}
    if not found:
        raise TpdnetError(
            f"{root}: no labels found beside its {len(tree.images)} images; "
            f"expected UTF-8 files in one of the layouts {', '.join(FORMATS)}"
        )
    if len(found) > 1:
        examples = ", ".join(f"{layout} ({files[0]})" for layout, files in found.items())
        raise TpdnetError(f"{root}: holds labels of several layouts: {examples}; give a folder with only one")
    ((layout, files),) = found.items()

    entries: list[Entry] = []
    seen: dict[str, Entry] = {}
    for entry in FORMATS[layout].index(tree, files):
        first = entry if entry.problem else seen.setdefault(entry.image, entry)
        if first is entry:
            entries.append(entry)
        elif first == entry:
            entries.append(
                entry._replace(problem=Problem("repaired", "the image is listed twice", entry.image))
            )
        else:
            cause = f"labelled twice: in {first.label} ({first.part}) and in {entry.label} ({entry.part})"
            problem = Problem("error", cause, entry.image)
            entries += [entry._replace(part=part, problem=problem) for part in {first.part, entry.part}]
    return layout, entries
