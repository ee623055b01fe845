"""Drawing a sprite in coordinates from 0 to 1: x to the right, y downward."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from tpdnet_core.synthetic.noise import patch
from tpdnet_core.synthetic.scene.panels import Sprite

LETTERS = "ABCDEFGHKLMNOPRSTUWXYZ0123456789"


class Sketch:
    """Starts transparent. A colour is BGR or a grey level."""

    def __init__(self, rng: Generator, width: int, height: int) -> None:
        self.rng = rng
        self.pixels = np.zeros((height, width, 4), np.uint8)
        self.size = np.array([width, height])

    def box(self, left: float, top: float, right: float, bottom: float, colour: ArrayLike) -> None:
        height, width = self.pixels.shape[:2]
        corners = (int(left * width), int(top * height)), (int(right * width), int(bottom * height))
        cv2.rectangle(self.pixels, *corners, _opaque(colour), -1)

    def shape(self, points: Sequence[Sequence[float]], colour: ArrayLike) -> None:
        cv2.fillPoly(self.pixels, [(np.array(points) * self.size).astype(np.int32)], _opaque(colour))

    def stroke(self, points: ArrayLike, colour: ArrayLike, thickness_px: int = 1) -> None:
        path = (np.array(points) * self.size).astype(np.int32)
        cv2.polylines(self.pixels, [path], False, _opaque(colour), thickness_px)

    def oval(self, x: float, y: float, half_width: float, half_height: float, colour: ArrayLike) -> None:
        centre, axes = (np.array([[x, y], [half_width, half_height]]) * self.size).astype(int).tolist()
        cv2.ellipse(self.pixels, centre, axes, 0, 0, 360, _opaque(colour), -1)

    def text(
        self, left: float, top: float, right: float, bottom: float, colour: ArrayLike, letters: int
    ) -> None:
        """Random letters that fill a box."""
        word = "".join(self.rng.choice(list(LETTERS), letters))
        (width, height), _ = cv2.getTextSize(word, cv2.FONT_HERSHEY_SIMPLEX, 1.5, 3)
        mask = np.zeros((height + 4, width), np.uint8)
        cv2.putText(mask, word, (0, height + 1), cv2.FONT_HERSHEY_SIMPLEX, 1.5, (255,), 3)
        x, y, x_end, y_end = (np.array([left, top, right, bottom]) * np.tile(self.size, 2)).astype(int)
        region = self.pixels[y:y_end, x:x_end]
        if region.size:
            region[cv2.resize(mask, region.shape[1::-1], interpolation=cv2.INTER_AREA) > 100] = _opaque(
                colour
            )

    def sprite(self, dirt: float = 0.05, fade: float = 0.0, wear: float = 0.0, gloss: float = 0.0) -> Sprite:
        """`dirt` mottles the colours, `fade` darkens them downward, and `wear` eats into the shape.

        `gloss` adds level reflections of so many grey levels.
        """
        height, width = self.pixels.shape[:2]
        noise = patch(self.rng, height, width, 1.5)
        gain = 1 + dirt * noise + fade * np.linspace(0.5, -0.5, height, dtype=np.float32)[:, None]
        alpha = self.pixels[..., 3] / np.float32(255) * np.clip(1 - wear * (0.6 + 0.3 * noise), 0, 1)
        colours = self.pixels[..., :3] * gain[..., None]
        if gloss:
            mirrored = cv2.resize(patch(self.rng, height // 2, width // 12, 1.5), (width, height))
            fading = np.linspace(1, 0, height, dtype=np.float32)[:, None]
            colours += (gloss * np.maximum(mirrored + 0.3, 0) * fading)[..., None] * (1.1, 1, 0.9)
        return Sprite(colours, alpha)


def _opaque(colour: ArrayLike) -> tuple[float, ...]:
    return (*(np.asarray(colour, float) * np.ones(3)).tolist(), 255)
