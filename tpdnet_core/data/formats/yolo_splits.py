"""The splits that YOLO's data.yaml names: folders, or text files that list images."""

import posixpath
from collections.abc import Iterable, Mapping
from typing import Any

from tpdnet_core.data.formats.annotation import Part
from tpdnet_core.data.formats.parts import PARTS
from tpdnet_core.data.formats.reading import SET_FILE_BYTES, read_rows
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError


def listed_parts(tree: Tree, yaml_file: str, content: Mapping[Any, Any]) -> dict[str, Part]:
    """The split of each image that the file reaches. Of several, the one that is held out most."""
    folder = posixpath.dirname(yaml_file)
    bases = [posixpath.join(folder, str(content.get("path") or "")), folder, ""]
    images: dict[Part, set[str]] = {"train": set(), "val": set(), "test": set()}
    for key, value in content.items():
        if part := PARTS.get(str(key).lower()):
            for place in value if isinstance(value, list) else [value] if value else []:
                images[part].update(_images(tree, str(place), bases, yaml_file))
    if not any(images.values()):  # Darknet has only the lists.
        for listing in tree.named("val.txt", "valid.txt", "test.txt"):
            images[PARTS[posixpath.basename(listing)[:-4].lower()]].update(_listed(tree, listing, bases))
    parts: dict[str, Part] = {}
    for number, (part, names) in enumerate(images.items()):
        # Ultralytics demands a val, so people without one repeat train, or repeat val as test.
        if names not in list(images.values())[:number]:
            parts |= dict.fromkeys(names, part)
    return parts


def _images(tree: Tree, place: str, bases: list[str], yaml_file: str) -> list[str]:
    if not place.lower().endswith(".txt"):
        for folder in _readings(place, bases):
            prefix = f"{folder}/".removeprefix("./").lower()
            if found := [name for name in tree.images if name.lower().startswith(prefix)]:
                return found
        return []  # Exports name a test folder even where they have none.
    listing = next(filter(None, map(tree.get, _readings(place, bases))), None)
    if not listing:
        raise TpdnetError(f"{tree.root / yaml_file}: names the list {place[:200]!r}, which is not there")
    if not (found := _listed(tree, listing, bases)) and tree.head(listing).strip():
        raise TpdnetError(f"{tree.root / listing}: none of its images is there")
    return found


def _listed(tree: Tree, listing: str, bases: list[str]) -> list[str]:
    bases = [posixpath.dirname(listing), *bases]
    rows = (row for _, row in read_rows(tree.root / listing, SET_FILE_BYTES))
    return [
        image for row in rows if (image := next(filter(None, map(tree.get, _readings(row, bases))), None))
    ]


def _readings(place: str, bases: list[str]) -> Iterable[str]:
    """Paths are often those of another machine, so ever shorter ends of them are tried."""
    steps = place.replace("\\", "/").strip("/").split("/")[-32:]
    for start in range(len(steps)):
        # A bare "images" would stand for the folders of all splits.
        if start == 0 or steps[start:] != ["images"] or not PARTS.keys() & steps:
            yield from (posixpath.normpath(posixpath.join(base, *steps[start:])) for base in bases)
