"""What lies beyond the road: the sky, hills and a skyline, or a photograph."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.lane import Image
from tpdnet_core.synthetic.noise import patch, tinted
from tpdnet_core.synthetic.scene.panels import Canvas
from tpdnet_core.synthetic.scene.weather import Weather
from tpdnet_core.synthetic.view import RoadView

WIDTH_PX, HEIGHT_PX = 384, 128


@dataclass(frozen=True, eq=False)
class Backdrop:
    """A picture whose bottom edge is the horizon."""

    pixels: Image
    ahead_px: float
    """The column that the road points at."""

    def draw(self, view: RoadView) -> Canvas:
        """A canvas filled with the picture, mirrored at its edges, which turns and tilts with the view."""
        height, width = self.pixels.shape[:2]
        (x, y), (right_x, right_y) = view.vanishing_px(0.0), view.vanishing_px(-0.01)
        roll = np.arctan2(right_y - y, right_x - x)
        across = 1.05 * view.width / width
        down = max(across, 1.1 * y / height)
        matrix = np.array([[np.cos(roll), -np.sin(roll)], [np.sin(roll), np.cos(roll)]]) * (across, down)
        anchor = (self.ahead_px - view.turned_rad * view.focal_px / across, height - 1)
        shift = np.array([x, y]) - matrix @ anchor
        rows = int(np.clip(view.crest_row(np.array([0, view.width])).max() + 3, 1, view.height))
        canvas = np.zeros((view.height, view.width, 4), np.uint8)
        picture = cv2.cvtColor(self.pixels, cv2.COLOR_BGR2BGRA)
        canvas[:rows] = cv2.warpAffine(
            picture, np.column_stack([matrix, shift]), (view.width, rows), borderMode=cv2.BORDER_REFLECT
        )
        return canvas


def random_backdrop(rng: Generator, weather: Weather, city: bool) -> Backdrop:
    up = np.linspace(1, 0, HEIGHT_PX, dtype=np.float32)[:, None]
    horizon = (weather.haze_bgr * 1.08).astype(np.float32)
    blue = weather.sky in ("sunny", "dusk") and rng.random() < 0.8
    zenith = horizon * (tinted(rng, (1, 0.76, 0.52), 0.05) if blue else rng.uniform(0.65, 1.15))
    sky = (horizon + (zenith - horizon) * up[..., None] ** 0.6).astype(np.float32).repeat(WIDTH_PX, axis=1)
    billows = cv2.resize(patch(rng, HEIGHT_PX, WIDTH_PX // 3, 2.0), (WIDTH_PX, HEIGHT_PX))
    clouds = np.clip(0.6 * billows + rng.uniform(-1.2, 0.6), 0, 1)
    cloud = cv2.merge([float(horizon.max()) * (1.12 - 0.1 * billows)] * 3)
    sky = cv2.blendLinear(cloud, sky, clouds, 1 - clouds)
    for haze, top, slope in ((0.7, rng.uniform(-0.1, 0.25), 2.0), (0.3, rng.uniform(0.02, 0.1), 1.2)):
        outline = patch(rng, 1, WIDTH_PX, slope)
        if city:
            outline = np.repeat(patch(rng, 1, WIDTH_PX // 8, 0.5), 8, axis=1)
        cover = np.clip((top * (1 + 0.35 * outline) - up) * HEIGHT_PX, 0, 1).astype(np.float32)
        land = tinted(rng, (120, 120, 120) if city else (50, 80, 70), 0.1) * weather.upright_gain
        colour = (land + haze * (weather.haze_bgr - land)).tolist()
        mottle = 1 + 0.12 * (1 - haze) * patch(rng, HEIGHT_PX, WIDTH_PX, 1.0)
        sky = cv2.blendLinear(cv2.merge([mottle * level for level in colour]), sky, cover, 1 - cover)
    return Backdrop(np.asarray(cv2.convertScaleAbs(sky)), WIDTH_PX / 2)
