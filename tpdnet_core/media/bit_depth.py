"""16-bit samples as 8 bits.

Cameras put 10, 12 or 14 bits at the low end of a word and do not say how many, so the high byte alone would
be black.
"""

from collections import Counter, deque

import cv2
import numpy as np
from numpy.typing import NDArray

from tpdnet_core.errors import TpdnetError

SENSOR_BITS = (8, 10, 12, 14, 16)
HOT_SHARE, HOT_SAMPLES = 0.001, 64
"""This share of the brightest samples, or this many if that is more, say nothing of the sensor."""
MEMORY_FRAMES = 300
MAX_CHANGE = 1.03
"""Of the brightness, from one frame to the next."""
_CONFIRMING_FRAMES = 3
_LOOKED_AT = 40_000


class BitDepth:
    """The scale of one camera. A new one scales a frame by the fewest SENSOR_BITS that hold it."""

    def __init__(self) -> None:
        self._recent_bits: deque[int] = deque(maxlen=MEMORY_FRAMES)
        self._white = 0.0

    def to_8_bits(self, pixels: NDArray) -> NDArray[np.uint8]:
        """The next frame. A dark one keeps the scale of the brighter ones before it."""
        if pixels.dtype == np.uint8:
            return pixels
        if pixels.dtype != np.uint16:
            raise TpdnetError(f"the samples are {pixels.dtype}, not 8 or 16 bits: is it a depth image?")
        middle, peak = _middle_and_peak(pixels)
        own_bits = next(bits for bits in SENSOR_BITS if bits >= peak.bit_length())
        self._recent_bits.append(own_bits)
        # A lone frame of far more bits is garbage, and must not black out those that follow.
        counts = Counter(self._recent_bits)
        held = (bits for bits in counts if counts[bits] >= _CONFIRMING_FRAMES or bits <= own_bits + 2)
        full = 2 ** max(held) - 1
        if middle >= self._white or self._white > 5 * full:  # The picture would be white, or black.
            self._white = full
        self._white = min(max(full, self._white / MAX_CHANGE), self._white * MAX_CHANGE)
        return np.asarray(cv2.convertScaleAbs(_mended(pixels, full), alpha=255 / self._white))


def _mended(pixels: NDArray[np.uint16], full: int) -> NDArray[np.uint16]:
    """A sample past the sensor's range takes the value two columns on, which in a mosaic has its colour."""
    if pixels.max() <= full:
        return pixels
    rows = pixels.reshape(len(pixels), pixels.shape[1], -1).copy()
    y, x, channel = np.unravel_index(np.flatnonzero(rows > full), rows.shape)
    rows[y, x, channel] = rows[y, np.abs(x - 2) % rows.shape[1], channel]
    return rows.reshape(pixels.shape)


def _middle_and_peak(pixels: NDArray[np.uint16]) -> tuple[int, int]:
    stride = int((pixels.size / _LOOKED_AT) ** 0.5) | 1  # Odd, to meet every colour of a mosaic.
    samples = np.sort(pixels[::stride, ::stride], axis=None, kind="stable")
    hot = min(max(HOT_SAMPLES, int(HOT_SHARE * samples.size)), samples.size // 20)
    return int(samples[samples.size // 2]), int(samples[-1 - hot])
