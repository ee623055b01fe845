"""CULane: NAME.lines.txt beside NAME.jpg holds `x y x y ...`, a lane a line; list/ holds the splits."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tpdnet_core.data.formats.annotation import Annotation, Entry, Part, Shape, as_points, limit_shapes
from tpdnet_core.data.formats.reading import SET_FILE_BYTES, read_rows
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.data.problem import Problem
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray
from tpdnet_core.media.images import IMAGE_SUFFIXES

SIZE = (1640, 590)
SUFFIX = ".lines.txt"
LISTS: dict[Part, tuple[str, ...]] = {
    "train": ("train.txt", "train_gt.txt"),
    "val": ("val.txt", "val_gt.txt"),
    "test": ("test.txt",),
}
CATEGORIES = {
    "Normal": "test0_normal.txt",
    "Crowded": "test1_crowd.txt",
    "Dazzle": "test2_hlight.txt",
    "Shadow": "test3_shadow.txt",
    "No line": "test4_noline.txt",
    "Arrow": "test5_arrow.txt",
    "Curve": "test6_curve.txt",
    "Cross": "test7_cross.txt",
    "Night": "test8_night.txt",
}
_LISTED = re.compile(rf"(.*?(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))}))(?:\s|$)", re.IGNORECASE)


def read_lines(path: Path, *, keep_blank: bool = False) -> list[FloatArray]:
    """Each lane as (n, 2), in file order and unrepaired. `keep_blank` makes a blank line an empty lane."""
    rows = limit_shapes(read_rows(path, keep_blank=keep_blank), path)
    return [as_points(row.split(), f"{path}, line {number}") for number, row in rows]


def write_lines(path: Path, lines: Iterable[FloatArray]) -> None:
    """Write a frame as the official scorer reads it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(" ".join(f"{v:.3f}" for v in line.ravel().tolist()) + "\n" for line in lines))


def read_list(path: Path) -> list[str]:
    """The images in a list file, without the leading slash and any further columns."""
    names = []
    for number, row in read_rows(path, SET_FILE_BYTES):
        if not (found := _LISTED.match(row)):
            raise TpdnetError(f"{path}, line {number}: {row[:80]!r} is not the path of an image")
        names.append(found[1].replace("\\", "/").removeprefix("./").lstrip("/"))
    return names


def read_categories(list_folder: Path) -> dict[str, list[str]]:
    """The test categories of each listed frame, by the name of its label file."""
    categories: dict[str, list[str]] = {}
    for category, name in CATEGORIES.items():
        if (path := list_folder / "test_split" / name).is_file():
            for image in read_list(path):
                categories.setdefault(label_name(image), []).append(category)
    return categories


def base_of(root: Path, image: str) -> str:
    """What `image` has before its path in the lists: the folder below `root` that holds list/, or nothing."""
    holders = (above for above in Path(image).parents if (root / above / "list").is_dir())
    return f"{next(holders, Path()).as_posix()}/".removeprefix("./")


def label_name(image: str) -> str:
    return image.rpartition(".")[0] + SUFFIX


def find(tree: Tree) -> list[str]:
    return tree.ending(SUFFIX)


def index(tree: Tree, files: list[str]) -> Iterator[Entry]:
    """The frames that list/ names; without lists, every image that has a label."""
    lists: dict[Part, str] = {}
    for part, names in LISTS.items():
        found = [
            name for name in tree.named(*names) if f"/{posixpath.dirname(name).lower()}".endswith("/list")
        ]
        if len({posixpath.dirname(name) for name in found}) > 1:
            raise TpdnetError(f"{tree.root}: holds several list folders; give the folder of one data set")
        if found:
            lists[part] = found[0]
    if not lists:
        yield from tree.pair((label, tree.image_of(label, SUFFIX)) for label in files)
    for part, listing in lists.items():
        base = posixpath.dirname(listing)[: -len("list")]
        for name in read_list(tree.root / listing):
            image, label = tree.get(base + name), tree.get(label_name(base + name))
            problem = None
            if not image:
                problem = Problem("left out", "the list names an image that is absent", base + name)
            elif not label:
                problem = Problem("error", "the list names an image that has no label file", image)
            yield Entry(image or base + name, label or "", part, problem=problem)


def read(root: Path, entry: Entry) -> Annotation:
    return Annotation([Shape(points) for points in read_lines(root / entry.label)])
