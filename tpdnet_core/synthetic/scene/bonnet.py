"""The vehicle's own bonnet and dashboard, at the bottom of the frame."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tpdnet_core.synthetic.noise import Map, patch, pick
from tpdnet_core.synthetic.scene.panels import Canvas, blend
from tpdnet_core.synthetic.scene.sketch import Sketch
from tpdnet_core.synthetic.scene.vehicles import PAINTS


@dataclass(frozen=True, eq=False)
class Bonnet:
    """It covers the frame's lowest rows."""

    pixels: Canvas
    """Premultiplied."""
    mirror: Map
    """How much of the scene each pixel reflects."""

    @property
    def hidden_rows(self) -> int:
        """Near the middle, where it is highest."""
        width = self.pixels.shape[1]
        return int((self.pixels[:, width // 3 : 2 * width // 3 + 1, 3] > 127).sum(axis=0).mean())

    def draw(self, frame: Canvas) -> None:
        """In place. It reflects the middle of what lies above it, upside down."""
        rows, width = self.pixels.shape[:2]
        above = cv2.resize(frame[: max(len(frame) - rows, 1), width // 6 : width - width // 6], (96, 48))
        reflection = cv2.resize(above[40::-1], (width, rows))
        gains = cv2.merge([self.mirror, self.mirror, self.mirror, np.zeros_like(self.mirror)])
        blend(frame[-rows:], cv2.add(self.pixels, cv2.multiply(reflection, gains, dtype=cv2.CV_8U)))


def random_bonnet(rng: Generator, light: NDArray, sky_bgr: NDArray, width: int, height: int) -> Bonnet:
    """A glossy arc with creases, and often a dashboard below it. `light` is a gain for each colour."""
    y = np.linspace(0, 1, height, dtype=np.float32)[:, None]
    x = np.linspace(-1, 1, width, dtype=np.float32) + rng.uniform(-0.25, 0.25)
    sag = rng.uniform(0.05, 0.8) * min(1.0, 0.15 * width / height)
    depth = y - sag * np.abs(x) ** rng.uniform(2, 3) + rng.normal(0, 0.02) * (x - 1)
    mirrored = cv2.resize(
        patch(rng, int(rng.integers(4, 20)), int(rng.integers(16, 90)), 1.5), (width, height)
    )
    gloss = np.exp(-3 * np.abs(depth)) * rng.uniform(0.02, 0.4) * (1 + 0.6 * mirrored)
    crease = np.abs(x) - rng.uniform(0.1, 0.6) - rng.uniform(0.05, 0.5) * y
    gloss += rng.uniform(0, 0.25) / (1 + (60 * crease) ** 2)
    shade = 1 + 0.1 * mirrored
    if rng.random() < 0.35:  # Parked wipers and vents.
        parts = Sketch(rng, width, height)
        for start in rng.uniform((0, 0.3), (0.7, 1), (rng.integers(1, 4), 2)):
            parts.stroke([start, start + rng.uniform((0.15, -0.3), (0.4, 0.2))], 200, max(height // 14, 1))
        bare = 1 - parts.pixels[..., 0] / np.float32(255)
        shade, gloss = shade * bare, gloss * bare
    outside = np.ones_like(depth)
    if rng.random() < 0.6:
        outside = np.clip((rng.uniform(-0.1, 0.7) - depth) * height / 3, 0, 1)
        seams = np.interp(depth, np.linspace(0, 1, 14), rng.uniform(0, rng.uniform(0.02, 0.4), 14))
        shade = shade * (0.2 + 0.8 * outside)
        gloss = gloss * (0.25 + 0.75 * outside) + seams.astype(np.float32) * (1 - outside)
    paint = np.array(pick(rng, PAINTS)) * light * rng.uniform(0.2, 0.8)
    cover = np.clip(depth * height / 2, 0, 1)
    if rng.random() < 0.3:
        stamp, left = Sketch(rng, width, height), rng.uniform(0, 0.6)
        stamp.text(left, max(0.95 - 0.014 * width / height, 0), left + rng.uniform(0.2, 0.4), 0.95, 255, 22)
        gloss += stamp.pixels[..., 0] / np.float32(sky_bgr.max() + 30)
    channels = [(shade * float(a) + gloss * float(b)) * cover for a, b in zip(paint, sky_bgr, strict=True)]
    pixels = cv2.merge([cv2.convertScaleAbs(channel) for channel in (*channels, 255 * cover)])
    return Bonnet(pixels, (cover * outside * 0.6 * rng.random() ** 1.5).astype(np.float32))
