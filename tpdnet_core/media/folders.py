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
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=path if path.exists() else path.parent) as holder:
        scratch = Path(holder, path.name)
        yield scratch
        # A folder that is there may be a mount point or the working folder, so it is filled, not replaced.
        moves = {made: path / made.name for made in scratch.iterdir()} if path.exists() else {scratch: path}
        for made, target in moves.items():
            refuse_existing(target)
            made.rename(target)
