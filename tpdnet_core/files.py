"""Listing a folder, and writing results without losing earlier ones or leaving half a file."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tpdnet_core.errors import TpdnetError

MAX_FILES = 5_000_000
_SCRATCH = ".partial-"


def files_below(root: Path) -> list[str]:
    """The sorted, relative posix paths of all files but hidden ones.

    It follows links, as data sets are often linked together, and visits each folder once.
    """
    files: list[str] = []
    seen = set()
    for folder, folders, names in os.walk(root, followlinks=True):
        real = os.path.realpath(folder)
        if real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        prefix = f"{Path(folder).relative_to(root).as_posix()}/".removeprefix("./")
        files += [prefix + name for name in names if not name.startswith(".")]
        if len(files) > MAX_FILES:
            raise TpdnetError(f"{root}: holds more than {MAX_FILES} files")
    return sorted(files)


def refuse_existing(path: Path) -> None:
    """Raise unless `path` is free, or is an empty folder."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise TpdnetError(f"{path}: already exists, and is never overwritten; choose another path")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with `path`'s suffix, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f"{_SCRATCH}{os.getpid()}-{path.name}")
    try:
        with _errors_naming(path):
            yield scratch
            with scratch.open("rb") as written:
                os.fsync(written.fileno())
            scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a free path with `path`'s name. The folder made there becomes `path` if the block succeeds."""
    refuse_existing(path)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    beside = path if path.exists() else path.parent
    with _errors_naming(path), TemporaryDirectory(prefix=_SCRATCH, dir=beside) as holder:
        scratch = Path(holder, path.name)
        yield scratch
        # A folder that is there may be a mount point or the working folder, so it is filled, not replaced.
        moves = {made: path / made.name for made in scratch.iterdir()} if path.exists() else {scratch: path}
        for made, target in moves.items():
            refuse_existing(target)
            made.rename(target)


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """A write to a full disk names no file, and other failures name a scratch file that users never see."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if (is_full and error.filename is None) or _SCRATCH in str(error.filename):
            error.filename = str(path)
        raise
