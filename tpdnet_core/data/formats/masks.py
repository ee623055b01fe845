"""Run-length masks of COCO and CVAT, as the polygons around their paint."""

from collections.abc import Sequence

import cv2
import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray

MAX_PIXELS = 1 << 26
MIN_PATCH_PX = 4
"""A patch of fewer rows is a stray touch of the brush, or the frayed tip of a line."""


def unpacked_runs(text: str, where: object) -> list[int]:
    """COCO's compressed counts: signed numbers in groups of five bits, as differences from the fourth on."""
    runs: list[int] = []
    value = shift = 0
    for letter in text:
        bits = ord(letter) - ord("0")
        if not 0 <= bits < 64 or shift > 30:
            raise TpdnetError(f"{where}: the counts of a mask are damaged")
        value |= (bits & 0x1F) << shift
        shift += 5
        if not bits & 0x20:
            value -= (bits & 0x10) << (shift - 4)
            runs.append(value + runs[-2] if len(runs) > 2 else value)
            value = shift = 0
    return runs


def outlines(
    runs: Sequence[int], width: int, height: int, where: object, *, by_column: bool
) -> list[FloatArray]:
    """One (n, 2) polygon for each patch, through the centres of its outermost pixels.

    `runs` alternate between background and paint.
    """
    if not (width > 0 and 0 < width * height <= MAX_PIXELS):
        raise TpdnetError(f"{where}: a mask of {width}x{height} pixels; the limit is {MAX_PIXELS} pixels")
    if sum(runs) != width * height or min(runs) < 0:
        raise TpdnetError(f"{where}: the runs of a mask do not fill its {width}x{height} pixels")
    pixels = np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs)
    mask = np.ascontiguousarray(pixels.reshape((height, width), order="F" if by_column else "C"))
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    patches = (np.asarray(contour, float).reshape(-1, 2) for contour in contours)
    return [patch for patch in patches if np.ptp(patch[:, 1]) + 1 >= MIN_PATCH_PX]
