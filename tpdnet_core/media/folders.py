"""A folder of results that appears whole, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tpdnet_core.files import refuse_existing


@contextmanager
def atomic_folder(path: Path) -> Iterator[Path]:
    """Yield a free path with `path`'s name. The folder made there becomes `path` if the block succeeds."""
    refuse_existing(path)
    path = path.resolve()
    existed = path.exists()  # An empty folder may be a mount point or the working folder: it is only filled.
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path if existed else path.parent) as holder:
        scratch = Path(holder, path.name)
        yield scratch
        for made in scratch.iterdir() if existed else [scratch]:
            target = path / made.name if existed else path
            refuse_existing(target)
            made.rename(target)
