"""Strokes, dots, tints and text that scale with the picture."""

import textwrap
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import cv2
import numpy as np
from numpy.typing import NDArray

from tpdnet_core.lane import FloatArray, Image

Colour = tuple[int, int, int]
"""BGR."""
WHITE, BLACK = (255, 255, 255), (0, 0, 0)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FRACTION_BITS = 4
_MAX_PIECES = 200


class Pen:
    """Draws on `canvas`, in place."""

    def __init__(self, canvas: Image, side_px: int | None = None) -> None:
        """Sizes suit a picture whose longer side is `side_px`, by default the canvas's."""
        self.canvas, side_px = canvas, side_px or max(canvas.shape[:2])
        self.side_px, self.unit_px = side_px, max(1, round(side_px / 450))
        self._scale = max(0.33, side_px / 2200)
        self._weight, self._margin_px = max(1, round(1.4 * self._scale)), round(7 * self._scale)

    def stroke(self, pieces: FloatArray, colour: Colour, thickness_px: int) -> None:
        """(pieces, points, 2) polylines."""
        cv2.polylines(
            self.canvas, list(_fixed(pieces)), False, colour, thickness_px, cv2.LINE_AA, _FRACTION_BITS
        )

    def outlined(self, pieces: FloatArray, colour: Colour, thickness_px: int) -> None:
        """A stroke that shows on any background."""
        self.stroke(pieces, BLACK, thickness_px + 1 + (self.unit_px > 1))
        self.stroke(pieces, colour, thickness_px)

    def fill(self, outline: FloatArray, colour: Colour) -> None:
        """A polygon of (points, 2)."""
        cv2.fillPoly(self.canvas, [_fixed(outline)], colour, cv2.LINE_8, _FRACTION_BITS)

    @contextmanager
    def tinting(self, opacity: float) -> Iterator["Pen"]:
        """A pen whose work lets the canvas show through."""
        layer = Pen(self.canvas.copy(), self.side_px)
        yield layer
        cv2.addWeighted(layer.canvas, opacity, self.canvas, 1 - opacity, 0, dst=self.canvas)

    def text_size(self, text: str) -> tuple[int, int]:
        """The width and height of its box."""
        width, height = (cv2.getTextSize(each, _FONT, self._scale, self._weight)[0] for each in (text, "H"))
        return width[0] + 2 * self._margin_px, height[1] + 2 * self._margin_px

    def write(self, text: str, x: float, y: float, colour: Colour) -> int:
        """ASCII on a black box whose top left is as near (x, y) as fits. Returns the box's bottom row."""
        (height, width), (box_width, box_height) = self.canvas.shape[:2], self.text_size(text)
        left, top = int(max(0, min(x, width - box_width))), int(max(0, min(y, height - box_height)))
        cv2.rectangle(self.canvas, (left, top), (left + box_width, top + box_height), BLACK, cv2.FILLED)
        origin = (left + self._margin_px, top + box_height - self._margin_px - 1)
        cv2.putText(self.canvas, text, origin, _FONT, self._scale, colour, self._weight, cv2.LINE_AA)
        return top + box_height

    def wrapped(self, text: str, width_px: int, max_lines: int) -> Sequence[str]:
        """The lines of `text` in a column of about this width."""
        letters = max(8, int(0.93 * len(text) * width_px / self.text_size(text)[0]))
        return textwrap.wrap(text, letters, max_lines=max_lines, placeholder="...")


def dashes(points: FloatArray, period_px: float, share: float) -> FloatArray:
    """(n, 3, 2) pieces of a polyline, which cover this share of it. A share of 0 gives dots."""
    along = np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
    count = int(np.clip(along[-1] / period_px, 1, _MAX_PIECES))
    at = (np.arange(count)[:, None] + 0.5 + share * np.array([-0.5, 0, 0.5])) * along[-1] / count
    return np.stack([np.interp(at, along, points[:, 0]), np.interp(at, along, points[:, 1])], axis=-1)


def _fixed(points: FloatArray) -> NDArray[np.int32]:
    return np.round(np.clip(points, -3e4, 3e4) * 2**_FRACTION_BITS).astype(np.int32)
