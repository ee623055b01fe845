"""From a frame of any size to the network's input, and the mapping of points between the two."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from tpdnet_core.config import CropConfig
from tpdnet_core.framing import Framing
from tpdnet_core.lane import FloatArray, Image

_MAX_CROP_SHARE = 0.75
_ABOVE, _BELOW, _ASIDE = 0.25, 1.08, 2.4
"""How far the window on the road reaches from the vanishing point, in the road's depths."""
_LEAST_DEPTH_SHARE = 0.12
"""Of the image's shorter side."""
_TALLEST = 0.8
"""Of the image's width. In a taller window, the lines beside the vehicle have left the image."""


@dataclass(frozen=True)
class View:
    """The rectangle of a frame that the network sees. It ends before `right_px` and `bottom_px`.

    Unit coordinates run from 0 to 1 between the centres of its outermost pixels: x to the right, and
    height upward.
    """

    right_px: int
    bottom_px: int
    top_px: int = 0
    left_px: int = 0

    @classmethod
    def of(cls, image: Image, crop: CropConfig, horizon_px: float | None = None) -> "View":
        """The configured crop or, where the horizon's row is known, the one that it suggests."""
        height, width = image.shape[:2]
        top: float = crop.top_px_by_height.get(height, crop.top_share * height)
        if horizon_px is not None and np.isfinite(horizon_px):
            top = (horizon_px - crop.horizon_share * height) / (1 - crop.horizon_share)
            top = min(top, _MAX_CROP_SHARE * height)
        return cls(width, height, max(0, min(round(top), height - 2)))

    @classmethod
    def on_road(cls, image: Image, framing: Framing, widening: float = 1.0) -> "View":
        """The standard window, as far as the image has it. Any framing gives a usable one."""
        height, width = image.shape[:2]
        least_px = _LEAST_DEPTH_SHARE * min(width, height)
        horizon_px = min(framing.horizon_px, height - least_px)
        depth_px = max(min(framing.near_px, height), least_px, horizon_px + least_px) - horizon_px
        ahead_px, aside_px = min(max(framing.ahead_px, 0), width - 1), widening * _ASIDE * depth_px
        top = max(math.floor(horizon_px - _ABOVE * depth_px), 0)
        bottom = min(horizon_px + _BELOW * depth_px, top + _TALLEST * width, height)
        right, left = min(math.ceil(ahead_px + aside_px), width), max(math.floor(ahead_px - aside_px), 0)
        return cls(right, math.ceil(bottom), top, left)

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.right_px - self.left_px, self.bottom_px - self.top_px

    def crop(self, image: Image) -> Image:
        return image[self.top_px : self.bottom_px, self.left_px : self.right_px]

    @property
    def span_px(self) -> FloatArray:
        """The pixels that one unit of x and one of height span."""
        return np.array([max(self.size[0] - 1, 1), -max(self.size[1] - 1, 1)], dtype=float)

    def to_unit(self, points_px: FloatArray) -> FloatArray:
        return (points_px - (self.left_px, self.bottom_px - 1)) / self.span_px

    def to_pixels(self, points: FloatArray) -> FloatArray:
        return points * self.span_px + (self.left_px, self.bottom_px - 1)


def oversampling(source: tuple[int, int], size: tuple[int, int]) -> int:
    """Large frames go through twice the input's size and are then averaged. Sizes are (width, height).

    That keeps thin paint, at a fraction of the cost of averaging by an uneven factor.
    """
    return 2 if source[0] > 1.5 * size[0] or source[1] > 1.5 * size[1] else 1


def to_input(crop: Image, size: tuple[int, int]) -> Image:
    """Resize an already cropped frame, still as uint8 BGR."""
    scale = oversampling((crop.shape[1], crop.shape[0]), size)
    fine = cv2.resize(crop, (scale * size[0], scale * size[1]))
    return np.asarray(cv2.resize(fine, size, interpolation=cv2.INTER_AREA))


def is_grey(image: Image) -> bool:
    """Whether it comes from a camera without colour."""
    pixels = image[:: max(len(image) // 16, 1), :: max(image.shape[1] // 16, 1)]
    return bool((pixels[..., 0] == pixels[..., 2]).all())
