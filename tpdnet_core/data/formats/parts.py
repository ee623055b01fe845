"""The split that the name of a folder or of a file stands for."""

import posixpath
import re
from functools import lru_cache

from tpdnet_core.data.formats.annotation import Part

PARTS: dict[str, Part] = {"train": "train", "val": "val", "valid": "val", "validation": "val", "test": "test"}
_PART = f"({'|'.join(PARTS)})(?:ing)?"
_PART_FOLDER = re.compile(rf"(?:^|/){_PART}(?:[_-]?set|\d*)(?=/|$)")
_PART_WORD = re.compile(rf"(?:^|[_-]){_PART}(?:\d*|_labels?)\.\w+$")


@lru_cache(maxsize=64)
def part_of_folder(folder: str) -> Part:
    """The split that a folder such as valid/images or images/test2017 stands for."""
    found = _PART_FOLDER.findall(folder.lower())
    return PARTS[found[-1]] if found else "train"


@lru_cache(maxsize=64)
def part_of_file(label: str) -> Part:
    """The split that a file such as instances_val.json or test/labels.json stands for."""
    folder, name = posixpath.split(label)
    found = _PART_WORD.search(name.lower())
    return PARTS[found[1]] if found else part_of_folder(folder)
