"""Text, JSON and image sizes from files, with errors that name the file."""

from pathlib import Path
from typing import TypeVar

import PIL.Image
from pydantic import BaseModel, ValidationError

from tpdnet_core.errors import TpdnetError

FRAME_FILE_BYTES = 64 << 20
"""For a file that labels one frame. LabelMe may embed the image."""
SET_FILE_BYTES = 1 << 30
"""For a file that labels or lists many."""
EXIF_ORIENTATION = 0x0112
QUARTER_TURNS = (5, 6, 7, 8)

Model = TypeVar("Model", bound=BaseModel)


def limit_size(path: Path, max_bytes: int) -> None:
    """Raise unless `path` is a file of at most `max_bytes`."""
    if not path.is_file():
        raise TpdnetError(f"{path}: no such file")
    if path.stat().st_size > max_bytes:
        raise TpdnetError(f"{path}: larger than the limit of {max_bytes >> 20} MB")


def read_text(path: Path, max_bytes: int = FRAME_FILE_BYTES) -> str:
    """The text of a UTF-8 file."""
    limit_size(path, max_bytes)
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise TpdnetError(f"{path}: not UTF-8 text; save it as UTF-8") from None
    except OSError as error:
        raise TpdnetError(f"{path}: {error.strerror}") from None


def parse_json(model: type[Model], text: str, where: object) -> Model:
    """`text` as `model`, or an error that names the first bad field."""
    try:
        return model.model_validate_json(text)
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        field = ".".join(map(str, first["loc"]))
        raise TpdnetError(f"{where}: {field}{': ' if field else ''}{first['msg']}") from None


def image_size(path: Path) -> tuple[int, int]:
    """Width and height of the upright image, from its header alone."""
    try:
        with PIL.Image.open(path) as image:
            turned = "exif" in image.info and image.getexif().get(EXIF_ORIENTATION) in QUARTER_TURNS
            return (image.height, image.width) if turned else image.size
    except (OSError, ValueError, SyntaxError, PIL.Image.DecompressionBombError):
        raise TpdnetError(f"{path}: not a readable image") from None
