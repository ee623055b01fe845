"""Text, JSON and image sizes from files, with errors that name the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO, TypeVar

import PIL.Image
from pydantic import BaseModel, ValidationError

from tpdnet_core.errors import TpdnetError
from tpdnet_core.validation import explain

FRAME_BYTES = 8 << 20
"""For the labels of one frame."""
SET_FILE_BYTES = 1 << 30
"""For a file that labels or lists many."""
MAX_FRAME_VALUES = 250_000
"""In one frame's JSON. Parsed, a value takes some fifty times the two bytes that it may take in the file."""
EXIF_ORIENTATION = 0x0112
QUARTER_TURNS = (5, 6, 7, 8)

Model = TypeVar("Model", bound=BaseModel)


def limit_size(path: Path, max_bytes: int) -> None:
    """Raise unless `path` is a file of at most `max_bytes`."""
    if not path.is_file():
        raise TpdnetError(f"{path}: no such file")
    if path.stat().st_size > max_bytes:
        raise TpdnetError(f"{path}: larger than the limit of {max_bytes >> 20} MB")


def read_text(path: Path, max_bytes: int = FRAME_BYTES) -> str:
    """The text of a UTF-8 file."""
    with _opened(path, max_bytes) as file:
        return file.read()


def read_rows(
    path: Path, max_bytes: int = FRAME_BYTES, keep_blank: bool = False
) -> Iterator[tuple[int, str]]:
    """The stripped lines of a UTF-8 file, one at a time, with their numbers."""
    with _opened(path, max_bytes) as file:
        for number, row in enumerate(map(str.strip, file), 1):
            if row or keep_blank:
                yield number, row


def parse_frame(model: type[Model], text: str, where: object) -> Model:
    """`parse_json` for the labels of one frame."""
    if text.count(",") >= MAX_FRAME_VALUES:
        raise TpdnetError(f"{where}: more than {MAX_FRAME_VALUES} values in one frame")
    return parse_json(model, text, where)


def parse_json(model: type[Model], text: str, where: object) -> Model:
    """`text` as `model`, or an error that names the first bad field."""
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        raise TpdnetError(f"{where}: {explain(error, most=1)}") from None


def image_size(path: Path) -> tuple[int, int]:
    """Width and height of the upright image, from its header alone."""
    try:
        with PIL.Image.open(path) as image:
            turned = "exif" in image.info and image.getexif().get(EXIF_ORIENTATION) in QUARTER_TURNS
            return (image.height, image.width) if turned else image.size
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        raise TpdnetError(f"{path}: not a readable image") from None


@contextmanager
def _opened(path: Path, max_bytes: int) -> Iterator[TextIO]:
    limit_size(path, max_bytes)
    try:
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except UnicodeDecodeError:
        raise TpdnetError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise TpdnetError(f"{path}: {error.strerror}") from None
