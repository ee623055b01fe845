"""Placing what stands beside and above the road, with its shadows."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from tpdnet_core.lane import Image
from tpdnet_core.synthetic.noise import log_uniform, pick
from tpdnet_core.synthetic.scene import roadside_art as art
from tpdnet_core.synthetic.scene.ground import JUNCTION_M, STREET_LIGHT_SPACING_M
from tpdnet_core.synthetic.scene.layout import Layout, Setting
from tpdnet_core.synthetic.scene.panels import Layer, Panel, Sprite, alongside, facing, lying
from tpdnet_core.synthetic.scene.surface import Surface
from tpdnet_core.synthetic.scene.weather import Weather

SECTION_M = 10.0
BARRIERS: dict[Setting, dict[str, float]] = {
    "highway": {"concrete": 3.5, "rail": 3.5, "fence": 0.5, "kerb": 0.5, "none": 2},
    "city": {"concrete": 1, "rail": 0.7, "fence": 3.5, "kerb": 5, "none": 0.3},
    "country": {"concrete": 0.4, "rail": 2, "fence": 0.3, "kerb": 0.5, "none": 6},
}
UNMARKED_BARRIERS: dict[Setting, dict[str, float]] = BARRIERS | {"city": {"kerb": 4, "none": 5, "fence": 1}}
BARRIER_HEIGHTS_M = {"concrete": 0.9, "rail": 0.75, "fence": 1.0, "kerb": 0.17}


@dataclass(frozen=True, eq=False)
class Roadside:
    """Lines a road from s = 0 to `length_m`."""

    rng: Generator
    layout: Layout
    surface: Surface
    weather: Weather
    length_m: float
    scenery: Image | None = None
    """The photograph behind the road. It is left some room, and lends its texture to banks and hedges."""
    section_m: float = SECTION_M
    """Barriers are straight for this long. Tight bends need less."""

    def tunnel(self) -> list[Panel]:
        """Walls with a painted band, and a ceiling with strips of light."""
        rng, panels = self.rng, list[Panel]()
        wall, band_m, lit_m = art.barrier("concrete", self._variant()), rng.uniform(0.6, 2), rng.uniform(1, 9)
        for side in (1, -1):
            panels += self._ribbon(side, wall, Layer.ROADSIDE, 0.6, 0, 5.5)
            panels += self._ribbon(side, art.barrier("rail", self._variant()), Layer.BARRIER, 0.55, 0, band_m)
            panels += self._barrier(side, "kerb")
        for s_m in np.arange(-5, self.length_m, SECTION_M).tolist():
            far = s_m + SECTION_M
            panels.append(
                Panel(lying(s_m, 0, 60, SECTION_M, 5.5), art.plain(), Layer.ROADSIDE, far + 20, 0.3)
            )
            for side in (1, -1):
                strip = lying(s_m, self._t_m(side, s_m, -1), 0.3, lit_m, 5.4)
                panels.append(Panel(strip, art.plain(), Layer.ROADSIDE, far, glows=True))
        return panels

    def panels(self) -> list[Panel]:
        """The open road."""
        rng, setting = self.rng, self.layout.setting
        panels: list[Panel] = []
        for side in (1, -1):
            kind = pick(rng, BARRIERS[setting] if self.layout.lines else UNMARKED_BARRIERS[setting])
            if kind != "none":
                panels += self._barrier(side, kind)
            beyond_m = rng.uniform(12, 17) if side > 0 and self.surface.divided else 0.0
            chance = 1.0 if self.scenery is None else 0.65 if setting == "city" else 0.3
            if rng.random() < chance * (0.85 if setting == "city" else 0.08):
                panels += self._buildings(side, beyond_m + rng.uniform(4 if self.layout.lines else 1.5, 14))
            if rng.random() < chance * 0.7:
                panels += self._trees(side, beyond_m * (rng.random() < 0.7) + log_uniform(rng, 1.5, 8))
            if rng.random() < 0.42:
                panels += self._thicket(side, log_uniform(rng, 0.5, 7), low=setting == "city" or beyond_m > 0)
            if self.weather.street_light_gain.any() or rng.random() < 0.4:
                panels += self._street_lights(side)
            panels += self._signs_and_people(side)
        for s_m in self._places(500):
            panels += self._gantry(s_m)
        for s_m in self._places(900):
            panels += self._bridge(s_m)
        if self.weather.shadow:
            for s_m in self._places(pick(rng, {1e6: 6, 40: 2, 12: 1.5})):
                size_m = rng.uniform(4, 13)
                corners = lying(s_m - 5, rng.uniform(-8, 8), size_m, size_m)
                panels.append(Panel(corners, art.dapple(self._variant()), Layer.SHADOW, s_m))
        return panels

    def _variant(self) -> int:
        return int(self.rng.integers(art.VARIANTS))

    def _places(self, mean_gap_m: float) -> list[float]:
        return self.rng.uniform(0, self.length_m, self.rng.poisson(self.length_m / mean_gap_m)).tolist()

    def _t_m(self, side: int, s_m: float, from_kerb_m: float) -> float:
        t_m = self.surface.kerbs_m[side] + side * from_kerb_m
        return t_m + float(self.layout.outward_m(side, np.array(s_m))) if self.layout.branch else t_m

    def _in_junction(self, from_m: float, to_m: float) -> bool:
        return (
            to_m > self.layout.junction_m + JUNCTION_M[0] and from_m < self.layout.junction_m + JUNCTION_M[1]
        )

    def _with_shadow(self, panel: Panel) -> Iterator[Panel]:
        yield panel
        if self.weather.shadow:
            along, across = self.weather.shadow_per_m
            corners = [(s + z * along, t + z * across, 0.0) for s, t, z in panel.corners]
            yield Panel(corners, panel.sprite, Layer.SHADOW, panel.s_m)

    def _ribbon(
        self, side: int, sprite: Sprite, layer: Layer, foot_m: float, lean_m: float, height_m: float
    ) -> Iterator[Panel]:
        lean = side * lean_m
        for near in np.arange(-self.rng.uniform(0, SECTION_M), self.length_m - 30, self.section_m).tolist():
            far = near + self.section_m
            if not self._in_junction(near, far):
                near_t, far_t = self._t_m(side, near, foot_m), self._t_m(side, far, foot_m)
                top = [(near, near_t + lean, height_m), (far, far_t + lean, height_m)]
                yield from self._with_shadow(
                    Panel([*top, (far, far_t, 0), (near, near_t, 0)], sprite, layer, far)
                )

    def _barrier(self, side: int, kind: str) -> Iterator[Panel]:
        height_m = BARRIER_HEIGHTS_M[kind] * self.rng.uniform(0.4 if kind == "kerb" else 0.85, 1.3)
        lean_m = 0.2 if kind in ("concrete", "kerb") else 0.0
        return self._ribbon(side, art.barrier(kind, self._variant()), Layer.BARRIER, 0, lean_m, height_m)

    def _thicket(self, side: int, foot_m: float, low: bool) -> Iterator[Panel]:
        height_m = self.rng.uniform(0.8, 1.8) if low else log_uniform(self.rng, 1.5, 12)
        sprite, lean_m = art.thicket(self._variant()), height_m * self.rng.uniform(0, 1.2)
        if self.scenery is not None:
            sprite = art.photo_thicket(self.rng, self.scenery)
        return self._ribbon(side, sprite, Layer.ROADSIDE, min(foot_m, 1) if low else foot_m, lean_m, height_m)

    def _trees(self, side: int, from_kerb_m: float) -> Iterator[Panel]:
        rng, species = self.rng, [self._variant() for _ in range(3)]
        size_m, scatter_m = rng.uniform(5, 13), rng.uniform(0, 3 if self.layout.setting == "city" else 12)
        for s_m in self._places(log_uniform(rng, 6, 20)):
            height_m = size_m * rng.uniform(0.7, 1.3)
            t_m = self._t_m(side, s_m, from_kerb_m + rng.uniform(0, scatter_m))
            sprite, corners = art.tree(species[rng.integers(3)]), facing(s_m, t_m, height_m * 0.9, height_m)
            yield from self._with_shadow(Panel(corners, sprite, Layer.ROADSIDE, s_m, rng.uniform(0.7, 1.25)))

    def _buildings(self, side: int, from_kerb_m: float) -> Iterator[Panel]:
        rng, night = self.rng, self.weather.sky == "night"
        near, gain = rng.uniform(-10, 15), rng.uniform(0.6, 1.1)
        while near < self.length_m:
            far, height_m = near + rng.uniform(14, 36), log_uniform(rng, 7, 35)
            t_m = self._t_m(side, far, from_kerb_m + rng.uniform(0, 4))
            sprite = art.facade(self._variant(), night)
            if not self._in_junction(near, far):
                gable = facing(near, t_m + side * 10, 20, height_m)
                yield Panel(gable, sprite, Layer.ROADSIDE, far, rng.uniform(0.7, 1.1), night)
                front = Panel(alongside(near, far, t_m, height_m), sprite, Layer.ROADSIDE, far, gain, night)
                yield from self._with_shadow(front)
            near = far + rng.exponential(5)

    def _pole(self, s_m: float, t_m: float, height_m: float, grey: float) -> Iterator[Panel]:
        corners = facing(s_m, t_m, 0.08 + 0.014 * height_m, height_m)
        return self._with_shadow(Panel(corners, art.plain(), Layer.ROADSIDE, s_m, grey))

    def _street_lights(self, side: int) -> Iterator[Panel]:
        height_m, grey = self.rng.uniform(6, 11), self.rng.uniform(0.2, 0.7)
        lamp = self.weather.street_light_gain
        for s_m in np.arange(STREET_LIGHT_SPACING_M, self.length_m, STREET_LIGHT_SPACING_M).tolist():
            t_m = self._t_m(side, s_m, 0.7)
            yield from self._pole(s_m, t_m, height_m, grey)
            arm = facing(s_m, t_m - side, 2, height_m, height_m - 0.15)
            yield Panel(arm, art.plain(), Layer.ROADSIDE, s_m, grey)
            if lamp.any():
                colour = 1.5 * lamp / lamp.max()
                yield from lamp_panels(
                    s_m, t_m - 2 * side, height_m, 2.2, colour, self.weather, Layer.ROADSIDE
                )

    def _signs_and_people(self, side: int) -> Iterator[Panel]:
        rng, city = self.rng, self.layout.setting == "city"
        for s_m in self._places(70 if city else 160):
            t_m, size_m = self._t_m(side, s_m, rng.uniform(0.8, 3)), log_uniform(rng, 0.7, 3.5)
            yield from self._pole(s_m, t_m, 2.2 + size_m, 0.45)
            board = facing(s_m, t_m, 1.3 * size_m, 2.2 + 1.5 * size_m, 2.2 + 0.5 * size_m)
            yield Panel(board, art.sign(self._variant()), Layer.ROADSIDE, s_m)
        for s_m in self._places(45 if city else 900):
            corners = facing(s_m, self._t_m(side, s_m, rng.uniform(-0.5, 2.5)), 0.7, 1.72)
            yield Panel(corners, art.figure(self._variant()), Layer.TRAFFIC, s_m)

    def _gantry(self, s_m: float) -> Iterator[Panel]:
        left, right = self._t_m(1, s_m, 0.5), self._t_m(-1, s_m, 0.5)
        for t_m in (left, right):
            yield from self._pole(s_m, t_m, 6.5, 0.5)
        beam = facing(s_m, (left + right) / 2, left - right, 6.5, 6.1)
        yield from self._with_shadow(Panel(beam, art.plain(), Layer.ROADSIDE, s_m, 0.5))
        board = facing(s_m, self.rng.uniform(right + 1, left - 1), 4.5, 8, 5.3)
        yield from self._with_shadow(Panel(board, art.sign(self._variant()), Layer.ROADSIDE, s_m))

    def _bridge(self, s_m: float) -> Iterator[Panel]:
        rng = self.rng
        width_m, grey = rng.uniform(4, 22), rng.uniform(0.3, 0.7)
        yield Panel(lying(s_m, 0, 300, width_m, 5.2), art.plain(), Layer.ROADSIDE, s_m, grey * 0.3)
        for side in (1, -1):
            yield Panel(
                facing(s_m, self._t_m(side, s_m, 1.5), 1.2, 5.2), art.plain(), Layer.ROADSIDE, s_m, grey / 2
            )
        yield Panel(
            facing(s_m, 0, 300, 7.2, 5.2), art.barrier("concrete", self._variant()), Layer.ROADSIDE, s_m
        )
        yield Panel(lying(s_m + rng.uniform(-4, 2), 0, 90, width_m), art.plain(), Layer.SHADOW, s_m)


def lamp_panels(
    s_m: float, t_m: float, z_m: float, halo_m: float, bgr_gain: np.ndarray, weather: Weather, layer: Layer
) -> Iterator[Panel]:
    """A lamp and, on a wet road, the streak of its reflection, which looks much like a line."""
    corners = facing(s_m, t_m, 2 * halo_m, z_m + halo_m, z_m - halo_m)
    yield Panel(corners, art.glow(), layer, s_m - 0.01, bgr_gain, glows=True)
    if weather.wet:
        streak = facing(s_m, t_m, 2.4 * halo_m, 0.4, -1.2 - 1.6 * z_m)
        yield Panel(streak, art.glow(), Layer.BARRIER, s_m, 0.5 * bgr_gain, glows=True)
