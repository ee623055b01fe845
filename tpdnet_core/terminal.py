"""Names come from users' files, and must not move the cursor, start lines or retitle a terminal."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any, TextIO

_PROGRESS_BAR = re.compile(r"\r|(\x1b\[A)+\Z|")
"""All that tqdm needs: a return to the line's start before its text, and steps up on their own."""


def printable(text: str) -> str:
    """One line, with its control characters spelled out."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def printable_error(message: str) -> str:
    """An error's own further lines are indented. Any other line break comes from a name."""
    return "\n  ".join(map(printable, message.split("\n  ")))


@contextmanager
def guarded_output() -> Iterator[None]:
    """Whatever the block prints or logs has no control character but line breaks."""
    out, errors = _Guarded(sys.stdout), _Guarded(sys.stderr)
    with redirect_stdout(out), redirect_stderr(errors):
        yield


class _Guarded:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        kept = match.end() if (match := _PROGRESS_BAR.match(text)) else 0
        self._stream.write(text[:kept] + "\n".join(map(printable, text[kept:].split("\n"))))
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)
