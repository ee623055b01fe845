"""From a frame of any size to the network's input, and the mapping of points between the two."""

from dataclasses import dataclass

import cv2
import numpy as np

from tpdnet_core.config import CropConfig, DetectorConfig, ModelConfig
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
    def of(cls, width: int, height: int, crop: CropConfig, horizon_px: float | None = None) -> "View":
        """The configured crop or, where the horizon's row is known, the one that it suggests."""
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


def preprocess(image: Image, config: DetectorConfig, horizon_px: float | None = None) -> tuple[Image, View]:
    """The network's input for a frame, and the part of the frame that it shows."""
    view = View.of(image.shape[1], image.shape[0], config.crop, horizon_px)
    return to_input(image[view.top_px :], config.model), view


def to_input(image: Image, model: ModelConfig) -> Image:
    """Resize an already cropped frame, still as uint8 BGR.

    Large frames go through twice the size and are then averaged. That keeps thin paint, at a
    fraction of the cost of averaging by an uneven factor.
    """
    size = (model.input_width, model.input_height)
    if image.shape[1] > 1.5 * size[0] or image.shape[0] > 1.5 * size[1]:
        doubled = cv2.resize(image, (2 * size[0], 2 * size[1]))
        return np.asarray(cv2.resize(doubled, size, interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(image, size))
