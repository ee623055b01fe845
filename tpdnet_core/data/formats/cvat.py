"""CVAT 1.1, for images or for video: one XML file, with polylines, polygons or masks."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

from tpdnet_core.data.classes import CLASS_NAMES, paint_words
from tpdnet_core.data.formats.annotation import (
    CORNER_TO_CENTRE_PX,
    Annotation,
    Entry,
    Shape,
    as_points,
    limit_shapes,
)
from tpdnet_core.data.formats.cvat_xml import CvatFrame, Element, read_frames
from tpdnet_core.data.formats.masks import outlines
from tpdnet_core.data.formats.parts import PARTS
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.data.problem import Problem
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path
from tpdnet_core.lane import Lane

CHECKED = "checked"
"""A tag by which a person says that a frame is right as it is: with its pre-labels, or without lines."""
UNTOUCHED = ("auto", "file")
"""CVAT's importer turns the first source into the second, and an edit turns either into another."""


def write_cvat(
    xml_path: Path, frames: Iterable[tuple[str, int, int, Sequence[Lane]]], *, model_labelled: bool = False
) -> None:
    """Write each frame's (image name, width, height, lanes) as polylines."""
    document = ElementTree.Element("annotations")
    ElementTree.SubElement(document, "version").text = "1.1"
    task = ElementTree.SubElement(ElementTree.SubElement(document, "meta"), "task")
    labels = ElementTree.SubElement(task, "labels")
    for name in (*CLASS_NAMES.values(), CHECKED):
        ElementTree.SubElement(ElementTree.SubElement(labels, "label"), "name").text = name
    for number, (name, width, height, lanes) in enumerate(frames):
        attributes = {"id": str(number), "name": name, "width": str(width), "height": str(height)}
        image = ElementTree.SubElement(document, "image", attributes)
        if not lanes and not model_labelled:
            ElementTree.SubElement(image, "tag", label=CHECKED, source="manual")
        for lane in lanes:
            line = ElementTree.SubElement(
                image,
                "polyline",
                label=CLASS_NAMES[lane.type],
                source="auto" if model_labelled else "manual",
                occluded="0",
                points=";".join(f"{x:.2f},{y:.2f}" for x, y in lane.points - CORNER_TO_CENTRE_PX),
                z_order="0",
            )
            for attribute, word in paint_words(lane.colour, lane.double).items():
                ElementTree.SubElement(line, "attribute", name=attribute).text = word
    ElementTree.indent(document)
    with atomic_path(xml_path, replace=True) as scratch:
        ElementTree.ElementTree(document).write(scratch, encoding="utf-8", xml_declaration=True)


def find(tree: Tree) -> list[str]:
    lone = tree.lone(tree.ending(".xml"))
    return [n for n in lone if n.lower().endswith("annotations.xml") or tree.mentions(n, b"<annotations")]


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    named = set()
    for label in files:
        frames = read_frames(tree.root / label)[::-1]
        while frames:  # Each frame's memory is freed as its entry is made.
            entry = _entry(tree, label, frames.pop())
            named.add(entry.image)
            yield entry
    # An export for video says nothing of the frames that no track reaches.
    yield from tree.unlabelled(name for name in tree.images if name not in named and "frame_" in name)


def read(root: Path, entry: Entry) -> Annotation:
    where = f"{root / entry.label} ({entry.image})"
    size, elements = json.loads(entry.record)
    drawn = limit_shapes((element for element in elements if element[0] != "tag"), where)
    shapes = limit_shapes((shape for element in drawn for shape in _shapes(element, where)), where)
    checked = any(kind == "tag" and _is_checked(values) for kind, values, _ in elements)
    untouched = bool(drawn) and all(values.get("source") in UNTOUCHED for _, values, _ in drawn)
    width, height = (_whole(text, where) for text in size)
    return Annotation(shapes, (width, height) if width and height else None, untouched and not checked)


def _entry(tree: Tree, label: str, frame: CvatFrame) -> Entry:
    """A project's export keeps each subset's images in a folder of that name."""
    name = frame.name
    if frame.subset and tree.image_named(f"{frame.subset}/{name}", label):
        name = f"{frame.subset}/{name}"
    entry = tree.listed(name, label, frame.record())
    entry = entry._replace(part=PARTS.get(frame.subset.lower(), entry.part))
    if entry.problem:
        if name.startswith("frame_") and "." not in name:
            cause = "the video's frame has no image; export with 'Save images', a task of images 'for images'"
            return entry._replace(problem=Problem("left out", cause, entry.problem.file))
        return entry
    if frame.elements and not frame.attended:
        cause = "the frame only has tracks that run on past their last key frame"
        return entry._replace(problem=Problem("left out", cause, entry.image))
    tags = (json.loads(element)[1] for element in frame.elements)
    blank = all(element.startswith(b'["tag"') for element in frame.elements) and not any(
        map(_is_checked, tags)
    )
    return entry._replace(blank=True) if blank else entry


def _is_checked(tag: dict[str, str]) -> bool:
    return tag.get("label", "").strip().lower() == CHECKED


def _shapes(element: Element, where: str) -> list[Shape]:
    kind, values, pairs = element
    name, attributes = values.get("label", ""), tuple((name, value) for name, value in pairs)
    if kind == "mask":
        left, top, width, height = (
            _whole(values.get(key, ""), where) for key in ("left", "top", "width", "height")
        )
        runs = [_whole(run, where) for run in values.get("rle", "").split(",")]
        corner = as_points([left, top], where)
        patches = outlines(runs, width, height, where, by_column=False)
        return [Shape(patch + corner, name, "polygon", None, attributes) for patch in patches]
    points = as_points(re.findall(r"[^,;\s]+", values.get("points", "")), where) + CORNER_TO_CENTRE_PX
    return [Shape(points, name, kind, _whole(values.get("group_id", ""), where) or None, attributes)]


def _whole(text: str, where: str) -> int:
    if not re.fullmatch(r"\s*-?\d{0,9}\s*", text) or text.strip() == "-":
        raise TpdnetError(f"{where}: {text[:40]!r} is not a whole number")
    return int(text.strip() or 0)
