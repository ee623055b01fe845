"""Cars, vans, buses and lorries, each a handful of panels."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tpdnet_core.synthetic.noise import pick, tinted
from tpdnet_core.synthetic.scene import roadside_art as art
from tpdnet_core.synthetic.scene.layout import Layout
from tpdnet_core.synthetic.scene.panels import Layer, Panel, Sprite, alongside, facing, lying
from tpdnet_core.synthetic.scene.roadside import lamp_panels
from tpdnet_core.synthetic.scene.sketch import Sketch
from tpdnet_core.synthetic.scene.surface import Surface
from tpdnet_core.synthetic.scene.weather import Weather

VARIANTS = 80
KINDS = {"car": 4.5, "hatchback": 1.5, "van": 2.5, "bus": 0.6, "lorry": 0.6}
PAINTS = {
    (215, 215, 212): 4,
    (165, 162, 158): 3,
    (32, 30, 28): 4,
    (85, 82, 80): 2,
    (40, 35, 155): 1.3,
    (130, 70, 35): 1.2,
    (40, 175, 220): 0.6,
    (80, 110, 50): 0.4,
}


@dataclass(frozen=True)
class Body:
    """A box up to the waist, and a narrower cabin on it, unless the waist is the roof."""

    width_m: float
    length_m: float
    waist_m: float
    roof_m: float
    boot_m: float = 0.0
    rake_m: float = 0.0


BODIES = {
    "car": Body(1.8, 4.5, 0.98, 1.44, boot_m=0.5, rake_m=0.7),
    "hatchback": Body(1.72, 4.0, 0.95, 1.5, boot_m=0.08, rake_m=0.55),
    "van": Body(1.9, 4.7, 1.12, 1.78, boot_m=0.03, rake_m=0.3),
    "bus": Body(2.5, 11.0, 3.1, 3.1),
    "lorry": Body(2.5, 10.0, 3.7, 3.7),
}


@dataclass(frozen=True, eq=False)
class Livery:
    bgr: NDArray
    end: Sprite
    side: Sprite
    end_window: Sprite
    side_window: Sprite


@dataclass(frozen=True)
class RoadUser:
    kind: str
    variant: int
    s_m: float
    """Of the end that faces the camera."""
    t_m: float
    oncoming: bool = False
    layer: Layer = Layer.TRAFFIC

    def panels(self, weather: Weather) -> Iterator[Panel]:
        body, livery = BODIES[self.kind], _livery(self.kind, self.variant, self.oncoming)
        s, t, half, waist, roof = self.s_m, self.t_m, body.width_m / 2, body.waist_m, body.roof_m
        far = s + body.length_m

        def face(corners: list[tuple], sprite: Sprite, gain: float | NDArray = 1.0) -> Panel:
            return Panel(corners, sprite, self.layer, s, gain, one_sided=True)

        yield Panel(
            lying(s - 0.35, t, body.width_m + 0.5, body.length_m + 0.6), art.soft_box(), Layer.MARKING, s
        )
        if weather.shadow:
            along, across = (0.6 * roof * reach for reach in weather.shadow_per_m)
            size_m = body.width_m + abs(across), body.length_m + abs(along)
            yield Panel(lying(s + min(along, 0), t + across / 2, *size_m), art.soft_box(), Layer.SHADOW, s)
        yield face(alongside(s, far, t - half, waist), livery.side, 0.85)
        yield face(alongside(far, s, t + half, waist), livery.side, 0.85)
        yield face(lying(s, t, body.width_m, body.length_m, waist), art.plain(), livery.bgr / 230 + 0.08)
        if roof > waist:
            foot, top, front, narrow = s + body.boot_m, s + body.boot_m + body.rake_m, far - 1.1, half * 0.76
            for side in (-1, 1):
                upper, lower = t + side * narrow, t + side * half * 0.97
                glass = [
                    (top, upper, roof),
                    (front - 0.8, upper, roof),
                    (front, lower, waist),
                    (foot, lower, waist),
                ]
                yield face(glass if side < 0 else [glass[i] for i in (1, 0, 3, 2)], livery.side_window, 0.85)
            yield face(
                lying(top, t, 2 * narrow, front - 0.8 - top, roof), art.plain(), livery.bgr / 230 + 0.08
            )
            yield face(
                facing(top, t, 2 * narrow, roof)[:2] + facing(foot, t, 1.94 * half, 0, waist)[2:],
                livery.end_window,
            )
        yield face(facing(s, t, body.width_m, waist), livery.end)
        if weather.dark or weather.wet:
            colour = np.array([1.4, 1.6, 1.6] if self.oncoming else [0.3, 0.35, 1.5])
            halo_m = (1.4 if self.oncoming else 0.55) * (1 if weather.sky == "night" else 0.5)
            for side in (-1, 1):
                yield from lamp_panels(s, t + side * 0.75 * half, 0.8, halo_m, colour, weather, self.layer)


@cache
def _livery(kind: str, variant: int, oncoming: bool) -> Livery:
    rng, body = np.random.default_rng([9, variant]), BODIES[kind]
    paint = tinted(rng, pick(rng, PAINTS), 0.03)
    glass = tinted(rng, (1.15, 1.05, 0.95), 0.04) * rng.uniform(20, 75)
    trim = paint * rng.uniform(0.3, 0.9)
    lamp = (225, 225, 220) if oncoming else (30, 25, rng.uniform(110, 220))

    def y(height_m: float) -> float:
        return 1 - height_m / body.waist_m

    end, side = Sketch(rng, 128, 96), Sketch(rng, 192, 64)
    end.box(0.1, y(0.4), 0.9, y(0.12), 10)
    left_half = [(0.04, 0), (0, 0.2), (0, y(0.36)), (0.05, y(0.27))]
    end.shape([*left_half, *((1 - x, top) for x, top in reversed(left_half))], paint)
    end.box(0.01, y(0.56), 0.99, y(0.53), paint * 0.45)
    end.box(0.04, y(rng.uniform(0.35, 0.5)), 0.96, y(0.27), trim * 0.6)
    lamp_width, lamp_m = rng.uniform(0.1, 0.27), rng.uniform(0.8, 0.92)
    side.shape(
        [(0, 0), (0.93, 0), (1, 0.3), (1, y(0.35)), (0.96, y(0.22)), (0.05, y(0.22)), (0, y(0.36))], paint
    )
    side.box(0.05, y(0.36), 0.96, y(0.22), trim * 0.7)
    side.box(0, y(lamp_m), 0.06, y(lamp_m - 0.14), lamp)
    side.box(0, y(0.8), 1, y(0.77), paint * 1.2 + 15)
    if kind == "bus":
        end.box(0.08, y(2.75), 0.92, y(1.8), glass)
        end.text(0.15, y(1.6), 0.85, y(1.2), trim, 5)
        side.box(0, y(1.3), 1, y(0.9), pick(rng, art.SIGNS))
        for left in np.arange(0.03, 0.9, 0.135):
            side.box(left, y(2.7), left + 0.12, y(1.55), glass)
    elif kind == "lorry":
        for sketch in (end, side):
            sketch.box(0, y(1.1), 1, y(0.3), 22)
            sketch.text(0.15, y(3), 0.8, y(2.4), pick(rng, art.SIGNS), 5)
        for x in (0.02, 0.3, 0.5, 0.7, 0.97):
            end.box(x, 0, x + 0.005, y(1.1), paint * 0.6)
    else:
        for x in (0.25, 0.5, 0.72):
            side.box(x, 0, x, y(0.3), paint * 0.5)
    for left in (0.02, 0.98 - lamp_width):
        end.box(left, y(lamp_m), left + lamp_width, y(lamp_m - 0.14), lamp)
    for left in (0.03, 0.83):
        end.box(left, y(0.27), left + 0.14, 1, 14)
    end.box(
        0.38, y(0.74), 0.62, y(0.61), pick(rng, {(215, 215, 215): 3, (160, 70, 20): 2, (40, 190, 220): 1})
    )
    end.text(0.39, y(0.73), 0.61, y(0.62), 90, 5)
    for x in (0.19, 0.81):
        for radius_m, grey in ((0.36, 14), (0.2, rng.uniform(60, 170))):
            side.oval(x, y(0.34), radius_m / body.length_m, radius_m / body.waist_m, grey)

    end_window, side_window = Sketch(rng, 64, 32), Sketch(rng, 64, 32)
    for sketch, panes in ((end_window, [(0.07, 0.92)]), (side_window, [(0.1, 0.47), (0.52, 0.93)])):
        sketch.box(0, 0, 1, 1, paint)
        for left, right in panes:
            sketch.box(left, 0.13, right, 0.88, glass)
    sprites = (
        end.sprite(0.05, 0.6, gloss=22),
        side.sprite(0.06, 0.6, gloss=35),
        end_window.sprite(0.07, 0.3, gloss=45),
        side_window.sprite(0.07, gloss=45),
    )
    return Livery(paint, *sprites)


def random_traffic(rng: Generator, layout: Layout, surface: Surface, ego_t_m: float) -> Iterator[RoadUser]:
    """From an empty road to a jam, with parked cars and the other carriageway, for a vehicle at s = 0."""
    jams = 3.5 if layout.setting == "city" else 0.8
    gap_m = pick(rng, {600.0: 2, 90.0: 3.5, 35.0: 3, 10.0: jams, 3.0: jams / 3})
    gap_m *= 1 if layout.lines else 5
    rows = [
        (t, lane < layout.oncoming_lanes, Layer.TRAFFIC, gap_m) for lane, t in enumerate(layout.centres_m)
    ]
    if surface.divided:
        rows += [(surface.kerbs_m[1] + t, True, Layer.ROADSIDE, gap_m + 30) for t in (4.5, 8)]
    if layout.bays:
        rows = [
            (t + aside, False, Layer.TRAFFIC, 5.0) for t in layout.centres_m[[0, -1]] for aside in (-1, 1)
        ]
    for side, kerb_m in surface.kerbs_m.items():
        inner_m = layout.borders_m[0 if side > 0 else -1] if layout.lines else ego_t_m + side
        if layout.setting == "city" and rng.random() < (0.3 if layout.lines else 0.6):
            on_road = side * (kerb_m - inner_m) > 2 and rng.random() < 0.7
            parked_m = kerb_m + side * (-rng.uniform(0, 1) if on_road else rng.uniform(1, 1.6))
            rows.append((parked_m, rng.random() < 0.3, Layer.TRAFFIC, pick(rng, {3.0: 1, 12.0: 1})))
    for t_m, oncoming, layer, mean_gap_m in rows:
        s_m = (4.0 if abs(t_m - ego_t_m) < 2.2 else -1.0) + rng.exponential(mean_gap_m)
        for _ in range(4):
            if s_m > 110:
                break
            aside_m, kind = rng.normal(0, 0.3), pick(rng, KINDS)
            yield RoadUser(kind, int(rng.integers(VARIANTS)), s_m, t_m + aside_m, oncoming, layer)
            s_m += BODIES[kind].length_m + 1.5 + rng.exponential(mean_gap_m)
