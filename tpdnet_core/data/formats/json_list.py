"""A JSON file that is one long list, read item by item."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tpdnet_core.data.formats.reading import FRAME_BYTES, limit_size
from tpdnet_core.errors import TpdnetError

LIST_BYTES = 4 << 30
CHUNK_BYTES = 1 << 20
_OPENING = re.compile(r"(?:\xef\xbb\xbf)?\s*\[\s*")
_BETWEEN = re.compile(r"\s*([,\]])\s*")


def items(path: Path) -> Iterator[tuple[Any, int, int]]:
    """Each item, with its offset and its length in bytes.

    The file is read as Latin-1, so that a letter is a byte. Only the ASCII strings of an item are therefore
    right; `item_text` gives the whole.
    """
    limit_size(path, LIST_BYTES)
    decode = json.JSONDecoder().raw_decode
    with path.open(encoding="latin-1", newline="") as file:
        text, passed = file.read(CHUNK_BYTES), 0
        if not (opening := _OPENING.match(text)):
            raise TpdnetError(f"{path}: expected a JSON list")
        at, closed = opening.end(), text.startswith("]", opening.end())
        while not closed:
            try:
                item, end = decode(text, at)
                if not (between := _BETWEEN.match(text, end)):
                    raise ValueError("a comma or the end of the list is missing")
            except (ValueError, RecursionError) as error:
                if len(text) - at > FRAME_BYTES or not (more := file.read(CHUNK_BYTES)):
                    raise TpdnetError(
                        f"{path}: the item at byte {passed + at} is not valid JSON, or is past the limit of "
                        f"{FRAME_BYTES >> 20} MB: {getattr(error, 'msg', error)}"
                    ) from None
                rest = (text[at:] + more).lstrip()
                text, passed, at = rest, passed + len(text) + len(more) - len(rest), 0
                continue
            yield item, passed + at, end - at
            at, closed = between.end(), between[1] == "]"
        if (text[at + (text[at : at + 1] == "]") :] + file.read(CHUNK_BYTES)).strip():
            raise TpdnetError(f"{path}: more follows the end of its JSON list")


def item_text(path: Path, offset: int, length: int) -> str:
    with path.open("rb") as file:
        file.seek(offset)
        try:
            return file.read(length).decode()
        except UnicodeDecodeError:
            raise TpdnetError(f"{path}: not UTF-8 text; save it as UTF-8") from None
