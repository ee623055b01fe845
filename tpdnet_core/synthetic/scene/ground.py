"""The ground, shaded pixel by pixel from the road coordinates that each pixel sees."""

from dataclasses import dataclass

import cv2
import numpy as np

from tpdnet_core.synthetic.course import TIGHT_RADIUS_M, Stretch
from tpdnet_core.synthetic.noise import TILE_PX, TILES, Map, sample, tile
from tpdnet_core.synthetic.scene.layout import Layout
from tpdnet_core.synthetic.scene.panels import Canvas
from tpdnet_core.synthetic.scene.surface import REACH_M, SMOOTH, STEP_M, Surface
from tpdnet_core.synthetic.scene.weather import Weather
from tpdnet_core.synthetic.view import RoadView

_FINE_STEP_M = 0.1
STREET_LIGHT_SPACING_M = 32.0
JUNCTION_M = (7.0, 26.0)
"""The crossing street lies this far beyond the stop line."""


@dataclass(frozen=True, eq=False)
class GroundPixels:
    """What each pixel of the canvas sees, from row `top` down."""

    top: int
    cover: Map
    """1 on the ground, 0 in the sky."""
    range_m: Map
    bearing: Map
    """Metres to the left for each metre ahead."""
    s_m: Map
    t_m: Map
    s_step_m: Map
    t_step_m: Map
    """How much of s and of t the pixel spans."""


def trace_ground(view: RoadView, smear_m: float) -> GroundPixels:
    """Follow each pixel's ray to the ground, which moves `smear_m` during the exposure."""
    stretch, (x_m, y_m, _) = view.stretch, view.position_m
    top = int(np.clip(view.crest_row(np.array([0, view.width])).min() - 1, 0, view.height - 2))
    columns = np.arange(view.width, dtype=np.float32)
    rows = np.arange(top, view.height, dtype=np.float32)[:, None]
    ahead, left, up = (a * columns + (b * rows + c) for a, b, c in view.pixel_to_ray.tolist())
    ahead = np.maximum(ahead, 0.05)
    slope, bearing = up / ahead, left / ahead

    # The height depends on x alone, so the ray's slope decides the range, and all that follows from it.
    lowest, steps = min(float(slope.min()), view.crest_slope - 0.01), 24 * len(rows)
    ranges = view.range_at(np.linspace(lowest, view.crest_slope, steps))
    heading = stretch.heading_rad
    along = [stretch.s_m, stretch.y_m - y_m, np.sin(heading), np.cos(heading), np.gradient(heading) / 2]
    tables = [ranges, *(np.interp(ranges + x_m, stretch.x_m, values) for values in along)]
    index = ((slope - lowest) * ((steps - 1) / (view.crest_slope - lowest)) + 0.5).astype(np.intp)
    range_m, s_m, line_y_m, sin, cos, half_bend = (
        table.astype(np.float32).take(index, mode="clip") for table in tables
    )
    aside = bearing * range_m - line_y_m
    forward = aside * sin
    s_m += forward
    t_m = aside * cos - half_bend * np.minimum(forward * forward, 400)
    if np.abs(np.diff(heading)).max() > 1 / TIGHT_RADIUS_M:
        s_m, t_m = _around_bend(stretch, range_m + x_m, bearing * range_m + y_m, s_m)
    cover = np.clip((view.crest_slope - slope) * view.focal_px + 0.5, 0, 1)
    return GroundPixels(top, cover, range_m, bearing, s_m, t_m, _step(s_m) + smear_m, _step(t_m))


def _around_bend(stretch: Stretch, x_m: Map, y_m: Map, s_m: Map) -> tuple[Map, Map]:
    """s and t of local points, by Newton's method on the reference line's circles of curvature."""
    fine_s_m = np.arange(stretch.s_m[0], stretch.s_m[-1], _FINE_STEP_M)
    heading = stretch.heading_rad
    along = (stretch.x_m, stretch.y_m, np.sin(heading), np.cos(heading), np.gradient(heading))
    tables = [np.interp(fine_s_m, stretch.s_m, values).astype(np.float32) for values in along]
    x_m, y_m = x_m.astype(np.float32), y_m.astype(np.float32)
    for _ in range(2):
        index = np.clip((s_m - float(fine_s_m[0])) * (1 / _FINE_STEP_M), 0, len(fine_s_m) - 1).astype(np.intp)
        line_x_m, line_y_m, sin, cos, bend = (table.take(index) for table in tables)
        dx, dy, bend = x_m - line_x_m, y_m - line_y_m, bend + np.float32(1e-7)
        forward, aside = dx * cos + dy * sin, dy * cos - dx * sin
        s_m = fine_s_m.astype(np.float32).take(index) + np.arctan2(bend * forward, 1 - bend * aside) / bend
    radial = np.sqrt(np.square(bend * forward) + np.square(1 - bend * aside))
    return s_m, (2 * aside - bend * (forward * forward + aside * aside)) / (1 + radial)


def _step(values: Map) -> Map:
    across, down = (
        cv2.Sobel(values, cv2.CV_32F, dx, 1 - dx, ksize=1, scale=0.55, borderType=cv2.BORDER_REPLICATE)
        for dx in (1, 0)
    )
    return np.sqrt(across * across + down * down + 1e-8)


def bare_ground(ground: GroundPixels, layout: Layout, surface: Surface) -> tuple[Canvas, Map]:
    """The colours of the unpainted ground, and the gain by which its texture varies them."""
    s, t = ground.s_m, ground.t_m
    across = t
    if layout.branch:
        side = layout.branch.side
        edge = float(side * layout.borders_m[0 if side > 0 else -1])
        across = t - side * np.clip(side * t - edge, 0, layout.branch.spread_m(s))
    if np.isfinite(layout.junction_m):
        crossing = (s > layout.junction_m + JUNCTION_M[0]) & (s < layout.junction_m + JUNCTION_M[1])
        across = np.where(crossing, np.float32(0.4), across)
    level = np.log2(ground.t_step_m * (1 / STEP_M))
    column = (across + REACH_M) * (1 / STEP_M)
    colours = cv2.remap(surface.profile, column, level, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    def octave(variant: int, slope: float, s_texel_m: float, t_texel_m: float, strength: float) -> Map:
        """Noise that fades where a pixel spans many texels, as it would average out."""
        texture = tile((surface.tile + variant) % TILES, slope)
        blur = ground.s_step_m * (0.12 / s_texel_m) + ground.t_step_m * (0.12 / t_texel_m)
        return sample(texture, s * (1 / s_texel_m), t * (1 / t_texel_m) + 8192) * (strength / (1 + blur))

    texture = octave(0, 0.5, 0.025, 0.012, surface.grit) + octave(1, 1.5, 0.16, 0.05, surface.blotches)
    texture *= cv2.extractChannel(colours, 3) * np.float32(1 / SMOOTH)
    if surface.photo is None:
        texture += octave(2, 1.2, 1.2, 0.03, surface.streaks)
    else:
        photo = sample(surface.photo, s * (TILE_PX / 24), t * (TILE_PX / 5.5) + 8192)
        texture += photo / (1 + 0.5 * ground.s_step_m)
    if surface.slab_m:
        slabs = s * (1 / surface.slab_m)
        joint = np.abs(slabs - np.rint(slabs)) * surface.slab_m < ground.s_step_m * 0.5 + 0.01
        texture -= joint * (0.012 / (ground.s_step_m + 0.03))
    return colours, 1 + texture


def light_ground(
    colours: Canvas, gain: Map, ground: GroundPixels, weather: Weather, glare_bearing: float
) -> Canvas:
    """Apply daylight, lamps, sheen and haze to the ground's colours."""
    haze = weather.haze(ground.range_m)
    gain = gain * (1 - haze)
    light = [gain * float(level) for level in weather.ground_gain]
    if weather.headlights:
        reach = ground.range_m * (1 / 17)
        beam = np.exp(-5 * ground.bearing**2) * np.minimum(reach * 3.5, 1) / (1 + reach * reach)
        beam *= gain * weather.headlights
        light = [channel + beam for channel in light]
    if weather.street_light_gain.any():
        pools = 0.7 + 0.3 * np.cos(ground.s_m * (2 * np.pi / STREET_LIGHT_SPACING_M))
        pools *= gain / (1 + (ground.t_m * (1 / 14)) ** 2)
        light = [c + pools * float(level) for c, level in zip(light, weather.street_light_gain, strict=True)]
    if weather.sheen:
        lobe = 1 / (1 + (1.5 if weather.wet else 9) * (ground.bearing - glare_bearing) ** 2)
        haze = haze + lobe * gain * gain * ground.range_m / (ground.range_m + 7) * (weather.sheen / 200)
    channels = [
        cv2.convertScaleAbs(channel * lit + haze * float(level))
        for channel, lit, level in zip(cv2.split(colours), light, weather.haze_bgr, strict=False)
    ]
    return cv2.merge([*channels, channels[0]])
