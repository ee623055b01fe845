"""A large JSON file, read item by item in flat memory."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from tpdnet_core.data.formats.reading import FRAME_BYTES, limit_size
from tpdnet_core.errors import TpdnetError

STREAM_BYTES = 4 << 30
CHUNK_BYTES = 1 << 20
_SIGN = re.compile(r"\s*(\S)")
_END = re.compile(r"\s*[,:\]}]")
_decode = json.JSONDecoder().raw_decode


class JsonItem(NamedTuple):
    """A value, and its place in the file, in bytes."""

    value: Any
    offset: int
    length: int


class JsonStream:
    """The file is read as Latin-1, so that a letter is a byte. Items that are not ASCII are decoded again."""

    def __init__(self, path: Path, file: TextIO) -> None:
        self._path, self._file = path, file
        self._text, self._passed = file.read(CHUNK_BYTES), 0
        self._at = 3 if self._text.startswith("\xef\xbb\xbf") else 0

    def items(self) -> Iterator[JsonItem]:
        """Of the list that comes next."""
        return (self.value() for _ in self._entries("[", "]"))

    def members(self) -> Iterator[Any]:
        """The keys of the object that comes next. After each, the caller takes its `value` or its `items`."""
        for _ in self._entries("{", "}"):
            key = self.value().value
            self._take(":")
            yield key

    def value(self) -> JsonItem:
        """The next one in a list or an object."""
        self.peek()
        while True:
            try:
                value, end = _decode(self._text, self._at)
                if not _END.match(self._text, end):
                    raise ValueError("a comma or a closing bracket is missing")
                if not self._text.isascii() and not (text := self._text[self._at : end]).isascii():
                    value = json.loads(text.encode("latin-1").decode())
                break
            except UnicodeDecodeError:
                raise TpdnetError(f"{self._path}: not UTF-8 text; save it as UTF-8") from None
            except (ValueError, RecursionError) as error:
                if len(self._text) - self._at > FRAME_BYTES:
                    raise self._error(
                        f"an item is damaged, or past the limit of {FRAME_BYTES >> 20} MB"
                    ) from None
                if not self._read_on():
                    raise self._error(str(getattr(error, "msg", error))) from None
        item = JsonItem(value, self._passed + self._at, end - self._at)
        self._at = end
        return item

    def peek(self) -> str:
        """Move to the next sign, and give it. Empty at the end of the file."""
        while not (found := _SIGN.match(self._text, self._at)):
            self._at = len(self._text)
            if not self._read_on():
                return ""
        self._at = found.start(1)
        return found[1]

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._take(opening)
        sign = self._take(closing) if self.peek() == closing else ","
        while sign == ",":
            yield
            sign = self._take("," + closing)

    def _take(self, signs: str) -> str:
        if not (sign := self.peek()) or sign not in signs:
            raise self._error(f"expected {' or '.join(signs)}")
        self._at += 1
        return sign

    def _read_on(self) -> bool:
        more = self._file.read(CHUNK_BYTES)
        self._text, self._passed, self._at = self._text[self._at :] + more, self._passed + self._at, 0
        return bool(more)

    def _error(self, cause: str) -> TpdnetError:
        return TpdnetError(f"{self._path}: invalid JSON from byte {self._passed + self._at} on: {cause}")


@contextmanager
def open_json(path: Path) -> Iterator[JsonStream]:
    """The block must read the file's one value to its end."""
    limit_size(path, STREAM_BYTES)
    with path.open(encoding="latin-1", newline="") as file:
        yield (stream := JsonStream(path, file))
        if stream.peek():
            raise TpdnetError(f"{path}: more follows the end of its JSON")


def item_text(path: Path, offset: int, length: int) -> str:
    """An item again. If the file has changed, it will not parse, or be another."""
    with path.open("rb") as file:
        file.seek(offset)
        return file.read(length).decode(errors="replace")
