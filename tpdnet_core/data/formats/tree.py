"""The files under a data folder: listed once, and looked up without regard to letter case."""

import posixpath
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path, PureWindowsPath

from tpdnet_core.data.formats.annotation import Entry
from tpdnet_core.data.formats.parts import part_of_file, part_of_folder
from tpdnet_core.data.problem import Problem
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import files_below
from tpdnet_core.media.images import IMAGE_SUFFIXES

HEAD_BYTES = 1 << 16
MAX_TRIED = 500
MIN_TRIED = 2
"""Files opened to recognise a layout: in all, and in each folder."""


class Tree:
    """Paths are posix and relative to `root`. Hidden files are left out."""

    def __init__(self, root: Path) -> None:
        if not root.is_dir():
            raise TpdnetError(f"{root}: not a folder")
        self.root = root
        self.files = files_below(root)
        self._lowered = [name.lower() for name in self.files]
        self._exact = set(self.files)
        self._spelled = dict(zip(self._lowered, self.files, strict=True))

    def ending(self, *suffixes: str) -> list[str]:
        """The files with one of these lower-case endings."""
        return [name for name, low in zip(self.files, self._lowered, strict=True) if low.endswith(suffixes)]

    def json_files(self) -> list[str]:
        """But for CurveLanes' NAME.lines.json."""
        return self._json_files

    @cached_property
    def _json_files(self) -> list[str]:
        return [name for name in self.ending(".json") if not name.lower().endswith(".lines.json")]

    def lone(self, files: Iterable[str]) -> list[str]:
        """Those that are not named after an image, and so may label many."""
        return [name for name in files if not self.image_of(name, name[name.rfind(".") :])]

    def named(self, *names: str) -> list[str]:
        """The files, in any folder, with one of these lower-case names."""
        return [name for name in self.ending(*names) if posixpath.basename(name).lower() in names]

    def get(self, name: str) -> str | None:
        """`name` as the disk spells it."""
        return name if name in self._exact else self._spelled.get(name.lower())

    def head(self, name: str) -> bytes:
        """The start of a file."""
        if not (self.root / name).is_file():
            return b""
        with (self.root / name).open("rb") as file:
            return file.read(HEAD_BYTES)

    def mentions(self, name: str, *words: bytes) -> bool:
        """Whether the start of a file holds any of `words`."""
        head = self.head(name)
        return any(word in head for word in words)

    def beside_any(self, files: Iterable[str], *words: bytes) -> list[str]:
        """All `files` of the folders in which some mention one of `words`. A large folder is sampled."""
        folders: dict[str, list[str]] = {}
        for name in files:
            folders.setdefault(name.rpartition("/")[0], []).append(name)
        tried = max(MIN_TRIED, MAX_TRIED // max(1, len(folders)))
        return [
            name
            for names in folders.values()
            if any(self.mentions(name, *words) for name in names[:: -(-len(names) // tried)])
            for name in names
        ]

    def mentioning(self, files: Iterable[str], *words: bytes) -> list[str]:
        """Those of `beside_any` that mention one of `words` themselves."""
        return [name for name in self.beside_any(files, *words) if self.mentions(name, *words)]

    @cached_property
    def images(self) -> list[str]:
        return self.ending(*IMAGE_SUFFIXES)

    @cached_property
    def _by_stem(self) -> dict[str, str]:
        """Where a frame has several images, such as a JPEG and a PNG mask, the first by name wins."""
        return {name.rpartition(".")[0].lower(): name for name in reversed(self.images)}

    @cached_property
    def _by_basename(self) -> dict[str, str | None]:
        found: dict[str, str | None] = {}
        for name in self.images:
            key = name.rpartition("/")[2].lower()
            found[key] = None if key in found else name
        return found

    @cached_property
    def _by_base_stem(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in self.images:
            found.setdefault(name.rpartition("/")[2].rpartition(".")[0].lower(), []).append(name)
        return found

    def images_called(self, stem: str) -> list[str]:
        """The images, in any folder, with this lower-case name before their suffix."""
        return self._by_base_stem.get(stem, [])

    def image_of(self, label: str, suffix: str) -> str | None:
        """The image that shares a label file's stem: beside it, or in images/ for one in labels/."""
        stem = label[: -len(suffix)].lower()
        if stem in self._by_stem:
            return self._by_stem[stem]
        before, found, after = f"/{stem}".rpartition("/labels/")
        return self._by_stem.get(f"{before}/images/{after}"[1:]) if found else None

    def image_named(self, name: str, label: str) -> str | None:
        """The image that the file `label` calls `name`. CVAT names the frames of a video without a suffix."""
        name = name.replace("\\", "/")
        for folder in _image_folders(label):
            path = posixpath.normpath(folder + name.lstrip("/"))
            if found := self.get(path) or self._by_stem.get(path.lower()):
                return found
        only = self._by_basename.get(name.rpartition("/")[2].lower())
        elsewhere = only and (PureWindowsPath(name).root or name.startswith("../"))
        return only if elsewhere or f"/{only}".lower().endswith(f"/{name}".lower()) else None

    def pair(self, labels: Iterable[tuple[str, str | None]], *, everywhere: bool = True) -> Iterator[Entry]:
        """Entries for (label file, its image), and one with a problem for each image without a label.

        Unless `everywhere`, only the images beside labelled ones are missed.
        """
        used: set[str] = set()
        for label, image in labels:
            if image:
                used.add(image)
                yield Entry(image, label, part_of_folder(posixpath.dirname(image)))
            else:
                problem = Problem("left out", "the label has no image", label)
                yield Entry("", label, part_of_folder(posixpath.dirname(label)), problem=problem)
        folders = {image.rpartition("/")[0] for image in used}
        yield from self.unlabelled(
            image
            for image in self.images
            if image not in used and (everywhere or image.rpartition("/")[0] in folders)
        )

    def pair_by_folder(
        self, labels: Iterable[str], suffix: str, endings: Sequence[str] = ("",)
    ) -> Iterator[Entry]:
        """`pair`, where a label and its image share only their own folder's name and their stem.

        An image's stem may go on with one of `endings`. A JPEG comes before a PNG, which may be a mask.
        """
        images = {
            _last_two(name).rpartition(".")[0]: name
            for name in sorted(self.images, key=_is_png, reverse=True)
        }

        def image_of(label: str) -> str | None:
            key = _last_two(label)[: -len(suffix)]
            return next((images[key + end] for end in endings if key + end in images), None)

        return self.pair(
            ((label, image_of(label) or self.image_of(label, suffix)) for label in labels), everywhere=False
        )

    def unlabelled(self, images: Iterable[str]) -> Iterator[Entry]:
        for image in images:
            problem = Problem("left out", "the image has no label file", image)
            yield Entry(image, "", part_of_folder(posixpath.dirname(image)), problem=problem)

    def listed(self, name: str, label: str, record: str) -> Entry:
        """The entry for an image that a file of many frames names."""
        return self.listed_as(self.image_named(name, label), name, label, record)

    def listed_as(self, image: str | None, name: str, label: str, record: str) -> Entry:
        part = part_of_file(label)
        if not image:
            problem = Problem("left out", "the label has no image", f"{label} ({name})")
            return Entry(name, label, part, problem=problem)
        if part == "train":
            part = part_of_folder(posixpath.dirname(image))
        return Entry(image, label, part, record)


def _last_two(name: str) -> str:
    return "/".join(name.lower().rsplit("/", 2)[-2:])


def _is_png(name: str) -> bool:
    return name.lower().endswith(".png")


@lru_cache(maxsize=64)
def _image_folders(label: str) -> list[str]:
    """Where tools keep the images of a label file: instances_val.json has images/val, for one."""
    subset = Path(label).stem.rpartition("_")[2]
    inner = ("", f"images/{subset}/", "images/", f"{subset}/", f"{part_of_file(label)}_set/")
    return [f"{parent.as_posix()}/{name}" for parent in Path(label).parents for name in inner]
