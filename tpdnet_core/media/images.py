"""Image files, and compressed images in memory, as 8-bit BGR."""

import io
import re
from pathlib import Path

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.files import atomic_path
from tpdnet_core.lane import Image
from tpdnet_core.media.bit_depth import BitDepth

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm")
"""In lower case: compare with `path.suffix.lower()`."""
MAX_PIXELS = 80_000_000
"""An 8K frame has 33 million."""
MAX_FILE_BYTES = 1 << 30
JPEG_QUALITY = 95
_HEADER_FORMATS = ("JPEG", "PNG", "BMP", "PPM", "TIFF", "WEBP")
_JPEG_START, _JPEG_END = b"\xff\xd8", b"\xff\xd9"


def read_image(path: Path | str) -> Image:
    """Read a colour, grey, RGBA or 16-bit image, turned upright by its EXIF tag as labelling tools do."""
    path = Path(path)
    with about(path):
        try:
            if path.stat().st_size > MAX_FILE_BYTES:
                raise TpdnetError(f"larger than the limit of {MAX_FILE_BYTES >> 30} GiB for an image")
            data = path.read_bytes()
        except OSError as error:
            raise TpdnetError(error.strerror) from error
        return BitDepth().to_8_bits(decode_image(data, cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH))


def write_image(path: Path | str, image: Image) -> None:
    """Write a new file atomically, in the format of its suffix."""
    path = Path(path)
    if path.suffix.lower() not in IMAGE_SUFFIXES:
        raise TpdnetError(f"{path}: an image's name ends in one of {', '.join(IMAGE_SUFFIXES)}")
    with atomic_path(path) as scratch, about(path):
        scratch.write_bytes(encode_image(image, path.suffix))


def encode_image(image: Image, suffix: str = ".jpg", jpeg_quality: int = JPEG_QUALITY) -> bytes:
    """The bytes of an image file with this suffix."""
    suffix = suffix.lower()
    options = [cv2.IMWRITE_JPEG_QUALITY, jpeg_quality] if suffix in (".jpg", ".jpeg") else []
    pixels = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) if suffix == ".pgm" else image
    done, data = cv2.imencode(suffix, pixels, options)
    if not done:
        raise TpdnetError(f"a {image.shape[1]}x{image.shape[0]} image cannot be stored as {suffix}")
    return data.tobytes()


def decode_image(data: bytes, flags: int) -> NDArray:
    """`cv2.imdecode`, which alone would allocate for any header and fill in what a cut JPEG lacks."""
    if not data:
        raise TpdnetError("the image is empty")
    stream = io.BytesIO(data)
    try:
        width, height = PIL.Image.open(stream, formats=_HEADER_FORMATS).size
    except PIL.Image.DecompressionBombError as error:
        raise TpdnetError(f"the image is past the limit of {MAX_PIXELS:,} pixels") from error
    except (OSError, ValueError) as error:
        raise TpdnetError(f"not an image ({', '.join(_HEADER_FORMATS)}), or its header is damaged") from error
    check_size(width, height)
    # The stream now stands at the first scan, past any thumbnail with an end marker of its own.
    if data.startswith(_JPEG_START) and data.rfind(_JPEG_END, stream.tell()) < 0:
        raise TpdnetError("the JPEG is truncated")
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise TpdnetError("the image is truncated or damaged")
    return pixels


def check_size(width: int, height: int) -> None:
    """Raise for an image without pixels, or past MAX_PIXELS."""
    if width <= 0 or height <= 0:
        raise TpdnetError(f"the image is empty ({width}x{height})")
    if width * height > MAX_PIXELS:
        raise TpdnetError(f"the image is {width}x{height}, past the limit of {MAX_PIXELS:,} pixels")


def natural_order(name: str) -> tuple[list[int | str], str]:
    """A sort key that puts numbered files in the order of their numbers."""
    parts = re.split(r"([0-9]+)", name.lower())
    return [int(part) if at % 2 else part for at, part in enumerate(parts)], name
