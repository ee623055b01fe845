"""The one exception that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class TpdnetError(Exception):
    """Bad input or a refused action. The message names the file, where there is one, and the cause."""


@contextmanager
def about(subject: object) -> Iterator[None]:
    """Begin the message of the block's TpdnetError with what it concerns, such as a file."""
    try:
        yield
    except TpdnetError as error:
        raise TpdnetError(f"{subject}: {error}") from error
