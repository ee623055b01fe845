"""What lies between the road and the sensor: a bonnet, reflections, glare and rain."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.synthetic.noise import Map, log_uniform, patch, tinted
from tpdnet_core.synthetic.scene.bonnet import Bonnet, random_bonnet
from tpdnet_core.synthetic.scene.panels import Canvas, blend
from tpdnet_core.synthetic.scene.sketch import Sketch
from tpdnet_core.synthetic.scene.weather import Weather

WIDTH_PX, HEIGHT_PX = 160, 96
"""The glass is out of focus, so it is drawn this small."""


@dataclass(frozen=True, eq=False)
class Windscreen:
    """Premultiplied overlays, and water."""

    glass: Canvas
    """Is stretched over the whole frame."""
    bonnet: Bonnet | None
    water: Map | None
    """Where it is 1, the view through the glass is smeared."""

    @property
    def bonnet_px(self) -> int:
        return 0 if self.bonnet is None else len(self.bonnet.pixels)

    def draw(self, frame: Canvas) -> None:
        if self.water is not None:
            size = frame.shape[1::-1]
            smeared = cv2.blur(cv2.resize(frame, (WIDTH_PX, HEIGHT_PX)), (3, 7), anchor=(1, 5))
            water = cv2.resize(self.water, size)
            frame[:] = cv2.blendLinear(cv2.resize(smeared, size), frame, water, 1 - water)
        if self.bonnet is not None:
            self.bonnet.draw(frame)
        blend(frame, cv2.resize(self.glass, frame.shape[1::-1]))


def random_windscreen(
    rng: Generator, weather: Weather, width: int, height: int, horizon: float
) -> Windscreen:
    """`horizon` is its row as a share of the height."""
    bonnet_px = int(height * (1 - max(horizon, 0.2)) * rng.uniform(0.08, 0.7 if height > width else 0.62))
    has_bonnet = rng.random() < (0.6 if horizon > 0.1 else 0.2) and bonnet_px > 3
    bonnet = (
        random_bonnet(rng, weather.upright_gain, weather.haze_bgr, width, bonnet_px) if has_bonnet else None
    )
    water = np.clip(2 * (patch(rng, HEIGHT_PX, WIDTH_PX, 1.0) - rng.uniform(0.2, 1.5)), 0, 1)
    return Windscreen(_glass(rng, weather, max(horizon, 0)), bonnet, water if weather.sky == "rain" else None)


def _glass(rng: Generator, weather: Weather, horizon: float) -> Canvas:
    y, x = np.ogrid[0 : 1 : HEIGHT_PX * 1j, 0 : 1 : WIDTH_PX * 1j]
    night = weather.sky == "night"
    hidden = rng.uniform(0, 0.9) * ((x - 0.5) ** 2 + (y - 0.5) ** 2)
    veil = np.full(hidden.shape, log_uniform(rng, 1, 10 if night else 30))
    if rng.random() < 0.18:
        from_sun = np.hypot((x - rng.uniform(0.1, 0.9)) * 1.8, y - horizon * rng.uniform(0.2, 1))
        veil += rng.uniform(100, 330) / (1 + (from_sun / rng.uniform(0.04, 0.12 if night else 0.3)) ** 2)
    if rng.random() < 0.35:
        dashboard = Sketch(rng, WIDTH_PX, HEIGHT_PX)
        for _ in range(rng.integers(1, 6)):
            path = rng.uniform((0, horizon), (1, 1)) + np.cumsum(rng.normal(0, (0.15, 0.08), (3, 2)), axis=0)
            dashboard.stroke(path, rng.uniform(5, 14 if night else 32), int(rng.integers(2, 14)))
        veil += cv2.GaussianBlur(dashboard.pixels[..., 0], (0, 0), rng.uniform(0.8, 3))
    if rng.random() < 0.25:
        veil *= np.exp(0.4 * patch(rng, HEIGHT_PX, WIDTH_PX, 2.0))
    if rng.random() < (0.3 if weather.wet else 0.02):
        wiper = Sketch(rng, WIDTH_PX, HEIGHT_PX)
        wiper.stroke([(rng.random(), 1.1), (rng.random(), rng.uniform(0, 0.7))], 255, int(rng.integers(2, 6)))
        hidden = np.maximum(hidden, cv2.blur(wiper.pixels[..., 0], (3, 3)) / 290)
    colour = veil[..., None] * tinted(rng, 1, 0.05)
    return cv2.convertScaleAbs(np.dstack([colour, 255 * np.maximum(hidden, veil / 500)]))
