"""Results that are slow to compute at start, kept in the user's cache folder. Losing them costs only time."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path

MAX_ENTRIES = 8
_DIGEST_BYTES = hashlib.sha256().digest_size


def cached(key: Iterable[Any], compute: Callable[[], bytes]) -> bytes:
    """What `compute` gave for these bytes or arrays before. A damaged or unwritable cache is passed over."""
    name = hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in key)).hexdigest()
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "tpdnet")
    path = folder / f"{name}.cache"
    with suppress(OSError):
        stored = path.read_bytes()
        if hashlib.sha256(content := stored[_DIGEST_BYTES:]).digest() == stored[:_DIGEST_BYTES]:
            return content
    content = compute()
    with suppress(OSError, TpdnetError):  # Another process may be writing the same.
        with atomic_path(path, replace=True) as scratch:
            scratch.write_bytes(hashlib.sha256(content).digest() + content)
        for old in sorted(folder.glob("*.cache"), key=os.path.getmtime)[:-MAX_ENTRIES]:
            old.unlink()
    return content
