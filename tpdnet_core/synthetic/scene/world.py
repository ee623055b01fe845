"""A world, and a picture of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from tpdnet_core.lane import Image
from tpdnet_core.synthetic.scene.backdrop import Backdrop
from tpdnet_core.synthetic.scene.ground import bare_ground, light_ground, trace_ground
from tpdnet_core.synthetic.scene.layout import Layout
from tpdnet_core.synthetic.scene.line_paint import paint_lines
from tpdnet_core.synthetic.scene.panels import Canvas, Layer, Panel, blend, warp_panels
from tpdnet_core.synthetic.scene.surface import Surface
from tpdnet_core.synthetic.scene.weather import Weather
from tpdnet_core.synthetic.scene.windscreen import Windscreen
from tpdnet_core.synthetic.view import Optics, RoadView

FLAT_SIGHT_M = 80.0
"""Farther away, what lies on the road is thinner than a pixel."""


@dataclass(frozen=True, eq=False)
class Scene:
    """All that stays the same during a drive, but for the panels."""

    layout: Layout
    surface: Surface
    weather: Weather
    backdrop: Backdrop
    optics: Optics
    windscreen: Windscreen | None = None
    glare_bearing: float = 0.0
    """Where the sheen on the road is brightest, in metres to the left for each metre ahead."""
    softness_px: float = 0.55
    sharpening: float = 0.0
    """Positive gives the dark halos of a dash camera's edges; negative gives bloom."""

    def render(self, view: RoadView, panels: Sequence[Panel]) -> Image:
        """The camera's image."""
        return self.render_with_mask(view, panels)[0]

    def render_with_mask(self, view: RoadView, panels: Sequence[Panel]) -> tuple[Image, Image]:
        """The camera's image, and one channel that is 255 where traffic or the bonnet hides the road."""
        canvas = self.backdrop.draw(view)
        flat = [p for p in panels if p.layer <= Layer.SHADOW and p.s_m < view.s_m + FLAT_SIGHT_M]
        self._draw_ground(canvas, view, flat)
        for layers in ((Layer.ROADSIDE, Layer.BARRIER), (Layer.TRAFFIC,)):
            canvas[..., 3] = 0
            for panel, region, pixels in warp_panels([p for p in panels if p.layer in layers], view):
                blend(canvas[region], cv2.transform(pixels, self._lighting(panel, view)))
        frame = self.optics.distort(canvas)
        if self.windscreen:
            self.windscreen.draw(frame)
        image = cv2.GaussianBlur(cv2.cvtColor(frame, cv2.COLOR_BGRA2BGR), (3, 3), self.softness_px)
        if self.sharpening:
            image = cv2.addWeighted(image, 1 + self.sharpening, cv2.blur(image, (5, 5)), -self.sharpening, 0)
        return np.asarray(image), frame[..., 3]

    def _draw_ground(self, canvas: Canvas, view: RoadView, panels: Sequence[Panel]) -> None:
        ground = trace_ground(view, self.weather.smear_m)
        flat, shade = np.zeros_like(canvas), np.zeros(canvas.shape[:2], np.uint8)
        colours = flat[ground.top :]
        colours[:], gain = bare_ground(ground, self.layout, self.surface)
        paint_lines(colours, ground, self.layout)
        for panel, region, pixels in warp_panels(panels, view):
            if panel.layer == Layer.MARKING:
                blend(flat[region], pixels)
            else:
                cv2.max(shade[region], cv2.extractChannel(pixels, 3), dst=shade[region])
        if self.weather.shadow:
            gain *= 1 - cv2.blur(shade[ground.top :], (3, 1)) * np.float32(self.weather.shadow / 255)
        lit = light_ground(colours, gain, ground, self.weather, self.glare_bearing)
        mixed = np.count_nonzero(ground.cover.min(axis=1) < 1)
        if mixed:
            cover = ground.cover[:mixed]
            lit[:mixed] = cv2.blendLinear(lit[:mixed], canvas[ground.top :][:mixed], cover, 1 - cover)
        canvas[ground.top :] = lit

    def _lighting(self, panel: Panel, view: RoadView) -> np.ndarray:
        """The (4, 4) matrix that lights a panel's premultiplied pixels, and veils them in haze."""
        weather, range_m = self.weather, max(panel.s_m - view.s_m, 1.0)
        haze = float(weather.haze(range_m))
        beam = (
            weather.headlights * (0.45 if panel.layer >= Layer.BARRIER else 0.1) / (1 + (range_m / 17) ** 2)
        )
        matrix = np.zeros((4, 4))
        matrix.flat[:15:5] = panel.gain * (1 - haze) * (1 if panel.glows else weather.upright_gain + beam)
        matrix[:3, 3], matrix[3, 3] = weather.haze_bgr * (haze / 255), 1
        return matrix


class Shot(NamedTuple):
    """All that one frame is rendered from."""

    scene: Scene
    view: RoadView
    panels: Sequence[Panel]
    ego_t_m: float
