"""From a frame of any size to the network's input, and the mapping of points between the two."""

from dataclasses import dataclass

import cv2
import numpy as np

from tpdnet_core.config import CropConfig
from tpdnet_core.lane import FloatArray, Image

_MAX_CROP_SHARE = 0.75


@dataclass(frozen=True)
class View:
    """The part of a frame that the network sees: all rows from `top_px` down.

    Unit coordinates run from 0 to 1 between the centres of the frame's outermost pixels in that part:
    x to the right, and height upward.
    """

    width: int
    height: int
    top_px: int = 0

    @classmethod
    def of(cls, image: Image, crop: CropConfig, horizon_px: float | None = None) -> "View":
        """The configured crop or, where the horizon's row is known, the one that it suggests."""
        height, width = image.shape[:2]
        top: float = crop.top_px_by_height.get(height, crop.top_share * height)
        if horizon_px is not None and np.isfinite(horizon_px):
            top = (horizon_px - crop.horizon_share * height) / (1 - crop.horizon_share)
            top = min(top, _MAX_CROP_SHARE * height)
        return cls(width, height, max(0, min(round(top), height - 2)))

    @property
    def _span(self) -> FloatArray:
        return np.array([max(self.width - 1, 1), -max(self.height - 1 - self.top_px, 1)], dtype=float)

    def to_unit(self, points_px: FloatArray) -> FloatArray:
        return (points_px - (0, self.height - 1)) / self._span

    def to_pixels(self, points: FloatArray) -> FloatArray:
        return points * self._span + (0, self.height - 1)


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
