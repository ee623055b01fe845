"""Listing a folder, and writing results without losing earlier ones or leaving half a file.

A result is made in a hidden folder beside its path. The writing process locks that folder, so a later run
can tell what a killed one left, and removes it.
"""

import errno
import fcntl
import hashlib
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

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
    """Raise unless `path` is free, or is a folder without a finished file."""
    if path.exists() and not (path.is_dir() and all(at.name.startswith(_SCRATCH) for at in path.iterdir())):
        raise TpdnetError(f"{path}: already exists, and is never overwritten; choose another path")


@contextmanager
def atomic_path(path: Path, *, replace: bool = False) -> Iterator[Path]:
    """Yield a scratch path with `path`'s name, which becomes `path` only if the block succeeds.

    Without `replace`, a file that is at `path` by then stays, and TpdnetError says where the result went.
    """
    if not replace:
        refuse_existing(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    with _errors_naming(path), _scratch_path(path.parent, path.name) as scratch:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        if replace:
            scratch.replace(path)
        elif not _moved(scratch, path):
            raise _kept_beside(scratch, path)


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a free path with `path`'s name. The folder made there becomes `path` if the block succeeds.

    Files that are in its way by then stay, and TpdnetError says where the result went.
    """
    refuse_existing(path)
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with _errors_naming(path), _scratch_path(path if path.exists() else path.parent, path.name) as scratch:
        yield scratch
        # A folder that is there may be a mount point or the working folder, so it is filled, not replaced.
        moves = {made: path / made.name for made in scratch.iterdir()} if path.is_dir() else {scratch: path}
        if any(map(os.path.lexists, moves.values())) or not all(_moved(*move) for move in moves.items()):
            raise _kept_beside(scratch, path / path.name if scratch.is_relative_to(path) else path, path)


@contextmanager
def _scratch_path(folder: Path, name: str) -> Iterator[Path]:
    holder = folder / f"{_SCRATCH}{hashlib.sha256(os.fsencode(name)).hexdigest()[:16]}"
    holder.mkdir(exist_ok=True)
    if holder.is_symlink():
        raise TpdnetError(f"{holder}: is a link, where {name} would be prepared; remove it")
    with (holder / "lock").open("a") as lock:
        try:
            fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # Unlike flock, it is not left with a child.
        except OSError as error:  # Other errors come from a file system that has no locks.
            if error.errno in (errno.EAGAIN, errno.EACCES):
                raise TpdnetError(f"{name}: another run is writing it in {folder}") from None
        try:
            shutil.rmtree(holder / "new", ignore_errors=True)
            (holder / "new").mkdir()
            yield holder / "new" / name
        finally:
            shutil.rmtree(holder, ignore_errors=True)
    with suppress(OSError):  # NFS keeps the name of a deleted file until it is closed.
        holder.rmdir()


def _moved(made: Path, target: Path) -> bool:
    """Rename, unless `target` exists. A hard link makes that one step, where the file system has them."""
    try:
        os.link(made, target)
    except OSError:
        if os.path.lexists(target):
            return False
        made.rename(target)
    return True


def _kept_beside(made: Path, near: Path, wanted: Path | None = None) -> TpdnetError:
    """Save the finished work under a free name, and return the error that says so."""
    names = (near.with_name(f"{near.stem}-{number}{near.suffix}") for number in count(2))
    kept = next(name for name in names if _moved(made, name))
    return TpdnetError(
        f"{wanted or near}: something else was written there during the run, and is never overwritten; "
        f"this run's result is {kept}"
    )


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """A write to a full disk names no file, and other failures name a scratch file that users never see."""
    try:
        yield
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        if (is_full and error.filename is None) or _SCRATCH in str(error.filename):
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
