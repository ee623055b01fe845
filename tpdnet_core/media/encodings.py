"""The pixels of sensor_msgs/Image and CompressedImage, as 8-bit BGR."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.lane import Image
from tpdnet_core.media.bit_depth import BitDepth
from tpdnet_core.media.codec.names import video_codec
from tpdnet_core.media.images import check_size, decode_image

MAX_SURPLUS_BYTES = 4095
"""Drivers round buffers up to a memory page. More than that means that a field is wrong."""


@dataclass(frozen=True)
class Packed:
    """An encoding whose channels lie side by side."""

    channels: int
    sample_bytes: int
    to_bgr: int | None


# OpenCV names a mosaic by the second and third cells of its second row, and ROS by its first 2x2 block.
_BAYER = {
    "bayer_rggb": cv2.COLOR_BayerBG2BGR,
    "bayer_bggr": cv2.COLOR_BayerRG2BGR,
    "bayer_gbrg": cv2.COLOR_BayerGR2BGR,
    "bayer_grbg": cv2.COLOR_BayerGB2BGR,
}
_IN_8_OR_16_BITS = {
    "bgr": (3, None),
    "rgb": (3, cv2.COLOR_RGB2BGR),
    "bgra": (4, cv2.COLOR_BGRA2BGR),
    "rgba": (4, cv2.COLOR_RGBA2BGR),
    "mono": (1, cv2.COLOR_GRAY2BGR),
    **{name: (1, code) for name, code in _BAYER.items()},
}
PACKED = {
    **{
        f"{name}{8 * size}": Packed(channels, size, code)
        for name, (channels, code) in _IN_8_OR_16_BITS.items()
        for size in (1, 2)
    },
    "uyvy": Packed(2, 1, cv2.COLOR_YUV2BGR_UYVY),
    "yuyv": Packed(2, 1, cv2.COLOR_YUV2BGR_YUY2),
}
ALIASES = {
    "yuv422": "uyvy",
    "yuv422_yuy2": "yuyv",
    "8uc1": "mono8",
    "8uc3": "bgr8",
    "8uc4": "bgra8",
    "16uc3": "bgr16",
    "16uc4": "bgra16",
}
"""OpenCV's type names say nothing of colour order, and are taken in OpenCV's own."""
DEPTH = ("16uc1", "32fc1")


@dataclass(frozen=True, eq=False)
class Samples:
    """A message's pixels in their own depth and order."""

    pixels: NDArray
    to_bgr: int | None = None

    def image(self, depth: BitDepth) -> Image:
        """As 8-bit BGR."""
        pixels = depth.to_8_bits(self.pixels)
        return np.ascontiguousarray(pixels) if self.to_bgr is None else _convert(pixels, self.to_bgr)


def decode_message(msg: Any, depth: BitDepth | None = None) -> Image:
    """The picture in any object with the fields of Image or CompressedImage, of ROS 1 or 2.

    The result may share the message's memory, and may be read-only. One `depth` for all of a camera's
    messages keeps the brightness of 16-bit frames steady.

    Raises:
        TpdnetError: The message is malformed, or holds no camera picture.
    """
    return samples_of(msg).image(depth or BitDepth())


def samples_of(msg: Any) -> Samples:
    """The part of `decode_message` that does not depend on earlier frames."""
    data = np.frombuffer(msg.data, np.uint8)
    if hasattr(msg, "format"):
        if video_codec(msg):
            raise TpdnetError(f"{msg.format!r} is video, which cannot be decoded from one message alone")
        return _decode_compressed(data, msg.format.lower())
    name = ALIASES.get(msg.encoding.lower(), msg.encoding.lower())
    if name in DEPTH:
        raise TpdnetError(f"{msg.encoding} is a depth image; use the camera's colour or mono topic")
    if name not in PACKED and name not in SEMI_PLANAR:
        raise TpdnetError(f"unsupported encoding {msg.encoding!r}; supported: {', '.join(ENCODINGS)}")
    check_size(msg.width, msg.height)
    if name in SEMI_PLANAR:
        return Samples(SEMI_PLANAR[name](msg, data))
    layout = PACKED[name]
    if layout.channels == 2 and msg.width % 2:
        raise TpdnetError(f"{msg.encoding} needs an even width, not {msg.width}")
    rows = _rows(msg, data, msg.height, msg.step, msg.width * layout.channels * layout.sample_bytes)
    if layout.sample_bytes == 2:
        rows = rows.view(">u2" if msg.is_bigendian else "<u2").astype(np.uint16)
    pixels = rows.reshape(msg.height, msg.width, layout.channels)
    if layout.sample_bytes == 2 and layout.channels == 4:
        pixels[..., 3] = 0  # An opaque alpha would hide how few bits the colours use.
    return Samples(pixels, layout.to_bgr)


def _rows(msg: Any, data: NDArray[np.uint8], count: int, step: int, used_bytes: int) -> NDArray:
    """(count, used_bytes) view of the rows, without their padding."""
    if step < used_bytes or not 0 <= data.size - count * step <= MAX_SURPLUS_BYTES:
        cause = (
            f"step is {step}, but a row takes {used_bytes} bytes"
            if step < used_bytes
            else f"data has {data.size} bytes, but step {step} calls for {count * step}"
        )
        raise TpdnetError(f"malformed {msg.width}x{msg.height} {msg.encoding} image: {cause}")
    return data[: count * step].reshape(count, step)[:, :used_bytes]


def _convert(pixels: NDArray, code: int) -> Image:
    return np.asarray(cv2.cvtColor(pixels, code))


def _luma_step(msg: Any, data: NDArray[np.uint8], bytes_per_pixel: float) -> int:
    """Some drivers count the chroma plane into `step`, to keep the size at step x height."""
    counted_in = msg.step == bytes_per_pixel * msg.width and data.size == msg.step * msg.height
    return int(msg.width if counted_in else msg.step)


def _decode_420(msg: Any, data: NDArray[np.uint8], code: int) -> Image:
    if msg.width % 2 or msg.height % 2:
        raise TpdnetError(f"{msg.encoding} needs an even size, not {msg.width}x{msg.height}")
    return _convert(_rows(msg, data, msg.height * 3 // 2, _luma_step(msg, data, 1.5), msg.width), code)


def _decode_nv24(msg: Any, data: NDArray[np.uint8]) -> Image:
    step, luma_rows = _luma_step(msg, data, 3), msg.height
    luma = _rows(msg, data, 3 * luma_rows, step, msg.width)[:luma_rows]
    chroma = data[luma_rows * step : 3 * luma_rows * step].reshape(luma_rows, 2 * step)[:, : 2 * msg.width]
    # OpenCV has no 4:4:4 conversion in video range. As YUYV, each pixel is a pair of its own.
    doubled = np.stack([luma, chroma[:, 0::2], luma, chroma[:, 1::2]], axis=2).reshape(luma_rows, -1, 2)
    return np.ascontiguousarray(_convert(doubled, cv2.COLOR_YUV2BGR_YUY2)[:, ::2])


SEMI_PLANAR: dict[str, Callable[[Any, NDArray[np.uint8]], Image]] = {
    "nv12": lambda msg, data: _decode_420(msg, data, cv2.COLOR_YUV2BGR_NV12),
    "nv21": lambda msg, data: _decode_420(msg, data, cv2.COLOR_YUV2BGR_NV21),
    "nv24": _decode_nv24,
}
ENCODINGS = (*PACKED, *SEMI_PLANAR, *(name.replace("uc", "UC") for name in ALIASES))


def _decode_compressed(data: NDArray[np.uint8], description: str) -> Samples:
    """`description` is "SOURCE_ENCODING; CODEC compressed STORED_ENCODING", or anything else.

    The channels are counted in the data. The text only adds what data cannot tell: a mosaic, or RGB order.
    """
    source = description.partition(";")[0].strip()
    if "compresseddepth" in description or source in DEPTH:
        raise TpdnetError(f"{description!r} is a depth image; use the camera's colour or mono topic")
    flags = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
    with about(f"CompressedImage of format {description!r}"):
        pixels = decode_image(data.tobytes(), flags)
    if pixels.ndim == 2:
        return Samples(pixels, _BAYER.get(source.rstrip("0123456789"), cv2.COLOR_GRAY2BGR))
    return Samples(pixels, cv2.COLOR_RGB2BGR if "compressed rgb" in description else None)
