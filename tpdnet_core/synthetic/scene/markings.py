"""What lies on the road and is no lane line: arrows, words, crossings, patches, tar and skid marks."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.random import Generator

from tpdnet_core.synthetic.noise import pick
from tpdnet_core.synthetic.scene.ground import JUNCTION_M
from tpdnet_core.synthetic.scene.layout import Layout
from tpdnet_core.synthetic.scene.panels import Layer, Panel, Sprite, lying
from tpdnet_core.synthetic.scene.sketch import Sketch
from tpdnet_core.synthetic.scene.surface import Surface

VARIANTS = 72
SIZES_M = {
    "arrow": (1.3, 5.5),
    "word": (2.2, 4.0),
    "diamond": (1.3, 3.5),
    "manhole": (0.8, 0.8),
    "patch": (2.2, 7.0),
    "tar": (3.0, 18.0),
    "skid": (1.9, 20.0),
}
"""Width and length."""


@cache
def marking(kind: str, variant: int) -> Sprite:
    """One of SIZES_M, or a "zebra" of four stripes, a "bar", a "hatch" or a "chevron"."""
    rng = np.random.default_rng([8, variant])
    sketch, white = Sketch(rng, 128, 192), rng.uniform(190, 240)
    wear = rng.uniform(0.05, 0.7)
    if kind == "arrow":
        turn = variant % 3 - 1
        sketch.box(0.43, 0.4, 0.57, 1, white)
        if not turn or variant % 2:
            sketch.shape([(0.5, 0), (0.72, 0.4), (0.28, 0.4)], white)
        if turn:
            sketch.shape(
                [(0.5 + turn * x, y) for x, y in ((0, 0.6), (0.3, 0.45), (0.3, 0.6), (0, 0.75))], white
            )
            sketch.shape([(0.5 + turn * x, y) for x, y in ((0.28, 0.3), (0.5, 0.52), (0.28, 0.75))], white)
    elif kind == "word":
        sketch.text(0, 0, 1, 1, white if variant % 4 else (70, 185, 225), 2 + variant % 3)
    elif kind == "diamond":
        sketch.stroke([(0.5, 0.04), (0.93, 0.5), (0.5, 0.96), (0.07, 0.5), (0.5, 0.04)], white, 12)
    elif kind == "chevron":
        sketch.shape([(0, 0.7), (0.5, 0), (1, 0.7), (1, 1), (0.5, 0.3), (0, 1)], white)
    elif kind == "hatch":
        for top in np.arange(0, 0.9, 0.25):
            sketch.shape([(0, top), (1, top + 0.17), (1, top + 0.22), (0, top + 0.05)], white)
    elif kind == "zebra":
        for left in np.arange(0.06, 1, 0.25):
            sketch.box(left, 0, left + 0.11, 1, white)
    elif kind == "bar":
        sketch.box(0, 0, 1, 1, white)
    elif kind == "manhole":
        sketch.oval(0.5, 0.5, 0.5, 0.5, 120)
        sketch.oval(0.5, 0.5, 0.4, 0.4, 55)
    elif kind == "patch":
        return Sprite(np.full((32, 32, 3), rng.uniform(30, 160)), rng.uniform(0.15, 0.5))
    elif kind == "tar":
        for _ in range(rng.integers(1, 4)):
            x = rng.uniform(0.2, 0.8) + np.cumsum(rng.normal(0, 0.013, 40))
            sketch.stroke(np.column_stack([x, np.linspace(0, 1, 40)]), 30, int(rng.integers(1, 3)))
        for _ in range(rng.integers(4)):
            y = rng.random() + np.cumsum(rng.normal(0, 0.005, 12))
            sketch.stroke(np.column_stack([np.linspace(0, 1, 12), y]), 30)
    else:
        y = np.linspace(0, 1, 12)
        for track in (0.1, 0.85):
            sketch.stroke(np.column_stack([track + 0.1 * (y - 0.5) ** 2 * (variant % 5 - 2), y]), 30, 10)
        wear = 1.0
        sketch.pixels[..., 3] //= 2
    return sketch.sprite(0.05, wear=wear)


def random_markings(rng: Generator, layout: Layout, surface: Surface, length_m: float) -> Iterator[Panel]:
    """The markings from s = 0 to `length_m`."""

    def laid(
        kind: str, s_m: float, t_m: float, size_m: tuple[float, float], variant: int | None = None
    ) -> Panel:
        sprite = marking(kind, int(rng.integers(VARIANTS)) if variant is None else variant)
        return Panel(lying(s_m, t_m, *size_m), sprite, Layer.MARKING, s_m)

    city, left, right = layout.setting == "city", layout.borders_m[0], layout.borders_m[-1]
    for s_m in rng.uniform(0, length_m, rng.poisson(length_m / (45 if city else 200))):
        kind = pick(rng, {"arrow": 6, "word": 2.5, "diamond": 1})
        if layout.lines and s_m < layout.junction_m - 6:
            size_m = tuple((SIZES_M[kind] * rng.uniform((0.6, 0.8), (1.1, 1.5))).tolist())
            yield from (laid(kind, s_m, t_m, size_m) for t_m in layout.centres_m if rng.random() < 0.75)
    for s_m in rng.uniform(-8, length_m, rng.poisson(length_m * pick(rng, {0.005: 5, 0.03: 4, 0.12: 1.2}))):
        kind = pick(rng, {"manhole": 3 * city, "patch": 2, "tar": 3, "skid": 1})
        yield laid(kind, s_m, rng.uniform(max(right, -6) + 1, min(left, 6) - 1), SIZES_M[kind])

    variant = int(rng.integers(VARIANTS))
    if layout.bays and rng.random() < 0.7:
        for s_m in np.arange(rng.uniform(0, 2.5), 50, 2.5):
            yield from (laid("bar", s_m, t_m, (4.6, 0.12), variant) for t_m in layout.centres_m[[0, -1]])
    crossings = [rng.uniform(2, 25)] if city and rng.random() < 0.1 else []
    if np.isfinite(layout.junction_m):
        yield laid("bar", layout.junction_m, (left + right) / 2, (left - right, 0.4))
        crossings = [layout.junction_m + 2, layout.junction_m + JUNCTION_M[1]]
    for s_m in crossings:
        yield from (laid("zebra", s_m, t_m, (4, 4.5), variant) for t_m in np.arange(right + 1.5, left, 4))
    shoulder_m = right - surface.kerbs_m[-1]
    if shoulder_m > 1.5 and not layout.branch and rng.random() < 0.15:
        for s_m in np.arange(0, min(length_m, layout.junction_m), 10.0):
            yield laid("hatch", s_m, right - shoulder_m / 2, (shoulder_m - 0.3, 10), variant)
    if layout.branch and rng.random() < 0.7:
        side, lane_m = layout.branch.side, left - layout.borders_m[1]
        for s_m in np.arange(0, 70, 4.0):
            gore_m = float(layout.branch.spread_m(s_m + 1)) - lane_m
            if gore_m > 0.7:
                t_m = (left if side > 0 else right) + side * gore_m / 2
                yield laid("chevron", s_m, t_m, (gore_m - 0.3, 2.2), variant)
