"""CVAT for images 1.1: one XML file, with polylines or polygons."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from tpdnet_core.data.classes import CLASS_NAMES
from tpdnet_core.data.formats.annotation import (
    CORNER_TO_CENTRE_PX,
    Annotation,
    Entry,
    Shape,
    as_points,
    limit_shapes,
)
from tpdnet_core.data.formats.reading import FRAME_BYTES, SET_FILE_BYTES, limit_size
from tpdnet_core.data.formats.tree import PARTS, Tree
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path
from tpdnet_core.lane import Lane

CHUNK_BYTES = 1 << 20


def write_cvat(
    xml_path: Path, frames: Iterable[tuple[str, int, int, Sequence[Lane]]], *, model_labelled: bool = False
) -> None:
    """Write each frame's (image name, width, height, lanes) as polylines."""
    document = ElementTree.Element("annotations")
    ElementTree.SubElement(document, "version").text = "1.1"
    task = ElementTree.SubElement(ElementTree.SubElement(document, "meta"), "task")
    labels = ElementTree.SubElement(task, "labels")
    for name in CLASS_NAMES.values():
        ElementTree.SubElement(ElementTree.SubElement(labels, "label"), "name").text = name
    for number, (name, width, height, lanes) in enumerate(frames):
        attributes = {"id": str(number), "name": name, "width": str(width), "height": str(height)}
        image = ElementTree.SubElement(document, "image", attributes)
        for lane in lanes:
            ElementTree.SubElement(
                image,
                "polyline",
                label=CLASS_NAMES[lane.type],
                source="auto" if model_labelled else "manual",
                occluded="0",
                points=";".join(f"{x:.2f},{y:.2f}" for x, y in lane.points - CORNER_TO_CENTRE_PX),
                z_order="0",
            )
    ElementTree.indent(document)
    with atomic_path(xml_path) as scratch:
        ElementTree.ElementTree(document).write(scratch, encoding="utf-8", xml_declaration=True)


def find(tree: Tree) -> list[str]:
    lone = tree.lone(tree.ending(".xml"))
    return [n for n in lone if n.lower().endswith("annotations.xml") or tree.mentions(n, b"<annotations")]


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    for name in files:
        path = tree.root / name
        try:
            for image in _images(path):
                yield _entry(tree, name, image)
                image.clear()
        except (ElementTree.ParseError, LookupError, ValueError, RecursionError) as error:
            raise TpdnetError(f"{path}: not valid XML: {error}") from None


def read(root: Path, entry: Entry) -> Annotation:
    where = f"{root / entry.label} ({entry.image})"
    image = ElementTree.fromstring(entry.record)
    drawn = limit_shapes((element for element in image if element.tag != "tag"), where)
    shapes = []
    for element in drawn:
        points = as_points(re.findall(r"[^,;\s]+", element.get("points", "")), where) + CORNER_TO_CENTRE_PX
        attributes = tuple((each.get("name", ""), each.text or "") for each in element.iter("attribute"))
        group = _whole(element, "group_id", where) or None
        shapes.append(Shape(points, element.get("label", ""), element.tag, group, attributes))
    width, height = _whole(image, "width", where), _whole(image, "height", where)
    untouched = bool(drawn) and all(element.get("source") == "auto" for element in drawn)
    return Annotation(shapes, (width, height) if width and height else None, untouched)


def _images(path: Path) -> Iterator[ElementTree.Element]:
    """Each <image> as it ends. `iterparse` could not stop within one that is too large."""
    limit_size(path, SET_FILE_BYTES)
    parser: Any = ElementTree.XMLPullParser()
    open_bytes, chunk = 0, b"start"
    with path.open("rb") as file:
        while chunk:
            if chunk := file.read(CHUNK_BYTES):
                parser.feed(chunk)
            else:
                parser.close()
            open_bytes += len(chunk)
            for _, element in parser.read_events():
                if element.tag == "track":
                    raise TpdnetError(f"{path}: holds tracks; export as 'CVAT for images 1.1'")
                if element.tag == "image":
                    open_bytes = 0
                    yield element
            if open_bytes > FRAME_BYTES:
                raise TpdnetError(f"{path}: an element is past the limit of {FRAME_BYTES >> 20} MB")


def _entry(tree: Tree, label: str, image: ElementTree.Element) -> Entry:
    """A project's export keeps each subset's images in a folder of that name."""
    name, subset = image.get("name", ""), image.get("subset", "")
    if subset and tree.image_named(f"{subset}/{name}", label):
        name = f"{subset}/{name}"
    image.tail = None
    entry = tree.listed(name, label, ElementTree.tostring(image, encoding="unicode"))
    return entry._replace(part=PARTS.get(subset.lower(), entry.part))


def _whole(element: ElementTree.Element, attribute: str, where: str) -> int:
    try:
        return int(element.get(attribute) or 0)
    except ValueError:
        raise TpdnetError(f"{where}: {attribute} is not a whole number") from None
