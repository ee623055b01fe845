"""Writing results without losing earlier ones or leaving half a file."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tpdnet_core.errors import TpdnetError


def refuse_existing(path: Path) -> None:
    """Raise unless `path` is free, or is an empty folder."""
    if path.exists() and not (path.is_dir() and not any(path.iterdir())):
        raise TpdnetError(f"{path}: already exists, and is never overwritten; choose another path")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path with `path`'s suffix, which becomes `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial-{os.getpid()}-{path.name}")
    try:
        yield scratch
        with scratch.open("rb") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)
