"""Recognising which format a folder holds, and indexing its frames."""

from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from tpdnet_core.data.formats import (
    bdd100k,
    coco,
    culane,
    curvelanes,
    cvat,
    labelme,
    llamas,
    openlane,
    tusimple,
    vil100,
    yolo,
)
from tpdnet_core.data.formats.annotation import Annotation, Entry
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.data.hints import Hints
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
    "bdd100k": bdd100k,
    "openlane": openlane,
    "llamas": llamas,
    "vil100": vil100,
    "labelme": labelme,
    "cvat": cvat,
    "coco": coco,
    "yolo": yolo,
}
BENCHMARKS = ("tusimple", "culane", "curvelanes")
"""Scored by their own rules."""
PUBLISHED = (*BENCHMARKS, "bdd100k", "openlane", "llamas", "vil100")
"""Data sets that label every line, and whose makers chose the splits."""
WITH_EDGES = ("bdd100k", "openlane")
WITH_PRE_LABELS = ("labelme", "cvat")
"""They can mark a frame as model-labelled."""
SHARED_FILE_LAYOUTS = ("tusimple", "cvat", "coco", "bdd100k")
"""One file labels many frames."""
MAX_EMPTY_SHARE = {"cvat": 0.0, "coco": 0.1, "yolo": 0.1}
"""Up to this share, frames without shapes are roads without lines; past it, unfinished work.

CVAT lists every frame of a task, and has a tag for those that are checked.
"""


def index_folder(root: Path, hints: Hints) -> tuple[str, list[Entry]]:
    """The layout of `root`, and its frames. Those that cannot be used carry a problem."""
    tree = Tree(root)
    if hints.layout and hints.layout.lower() not in FORMATS:
        raise TpdnetError(f"{root}: {hints.layout!r} is none of the layouts {', '.join(FORMATS)}")
    sought = [hints.layout.lower()] if hints.layout else list(FORMATS)
    found = {layout: files for layout in sought if (files := FORMATS[layout].find(tree))}
    if not found:
        raise TpdnetError(
            f"{root}: no labels found beside its {len(tree.images)} images; "
            f"expected UTF-8 files in one of the layouts {', '.join(sought)}"
        )
    if len(found) > 1:
        examples = ", ".join(f"{layout} ({files[0]})" for layout, files in found.items())
        raise TpdnetError(f"{root}: holds labels of several layouts: {examples}; choose one with --layout")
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
    return layout, _without_unlabelled(entries, MAX_EMPTY_SHARE.get(layout, 1), hints)


def _without_unlabelled(entries: list[Entry], max_share: float, hints: Hints) -> list[Entry]:
    usable = [entry.blank for entry in entries if not entry.problem]
    if hints.empty == "roads" or (hints.empty is None and sum(usable) <= max_share * len(usable)):
        return entries
    cause = (
        "the frame has no shape, and may not be labelled yet; --empty roads takes it as a road without lines"
    )
    return [
        entry._replace(problem=Problem("left out", cause, entry.image))
        if entry.blank and not entry.problem
        else entry
        for entry in entries
    ]
