"""Sprites of what stands beside a road. A cached one depends on its variant number alone."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.lane import Image
from tpdnet_core.synthetic.noise import Map, patch, pick, tinted
from tpdnet_core.synthetic.scene.panels import Sprite
from tpdnet_core.synthetic.scene.sketch import Sketch

VARIANTS = 96
LEAVES = {(45, 90, 60): 4, (40, 62, 45): 3, (60, 120, 100): 2, (60, 95, 120): 1}
WALLS = {(165, 172, 178): 4, (130, 160, 185): 2, (85, 100, 145): 2, (150, 130, 110): 1.5, (215, 215, 215): 2}
SIGNS = {(150, 80, 20): 3, (70, 115, 20): 3, (40, 40, 190): 2, (40, 190, 230): 1, (225, 225, 225): 1}


@cache
def plain() -> Sprite:
    """White, for a panel's gain to colour."""
    return Sprite(
        255 * (0.94 + 0.03 * patch(np.random.default_rng(0), 128, 128, 1.5))[..., None] * np.ones(3)
    )


@cache
def glow() -> Sprite:
    """A lamp and its halo."""
    radius = np.hypot(*np.mgrid[-1:1:64j, -1:1:64j])
    level = np.exp(-((radius / 0.14) ** 2)) * 1.5 + 0.45 * np.clip(1 - radius, 0, 1) ** 2.5
    return Sprite(np.full((64, 64, 3), 255), level, additive=True)


@cache
def soft_box() -> Sprite:
    """Black with soft edges: the dark under a vehicle."""
    edge = np.clip(6 * (1 - np.abs(np.linspace(-1, 1, 48))), 0, 1)
    return Sprite(np.zeros((48, 48, 3)), np.outer(edge, edge))


def _foliage(rng: Generator, density: Map, bgr: tuple[int, int, int]) -> tuple[np.ndarray, Map]:
    height, width = density.shape
    clumps, leaves = patch(rng, height, width, 1.5), patch(rng, height, width, 0.5)
    light = np.exp(0.3 * (np.roll(clumps, -3, axis=0) - clumps) + 0.2 * clumps + 0.22 * leaves)
    light *= np.linspace(1.2, 0.6, len(light))[:, None]
    return light[..., None] * tinted(rng, bgr, 0.08), np.clip(
        6 * (density + 0.17 * clumps + 0.13 * leaves), 0, 1
    )


@cache
def tree(variant: int) -> Sprite:
    """Broad-leaved, a conifer or, for each sixth variant, bare."""
    rng = np.random.default_rng([1, variant])
    wood = Sketch(rng, 160, 160)
    bark = tinted(rng, (50, 58, 66), 0.05)
    wood.stroke([(0.5, 1), (rng.uniform(0.47, 0.53), 0.4)], bark, 4)
    for _ in range(45):
        start, tip = np.array([0.5, rng.uniform(0.35, 0.7)]), rng.uniform((0.12, 0.05), (0.88, 0.5))
        wood.stroke([start, (start + tip) / 2 + rng.normal(0, 0.04, 2), tip], bark)
    if variant % 6 == 0:
        return wood.sprite(0.2)
    y, x = np.mgrid[0:1:160j, -1:1:160j].astype(np.float32)
    wood.pixels[:70] = 0
    if variant % 6 == 1:
        density = np.minimum(0.8 * y - 1.3 * np.abs(x), 4 * (0.92 - y))
        wood.pixels[:130] = 0
    else:
        crown = rng.uniform(0.33, 0.45)
        density = 1 - np.hypot(x / 0.8, (y - crown - 0.07) / crown)
    colour, alpha = _foliage(rng, density, pick(rng, LEAVES))
    cover = alpha[..., None]
    return Sprite(colour * cover + bark * (1 - cover), np.maximum(alpha, wood.pixels[..., 3] / 255))


@cache
def thicket(variant: int) -> Sprite:
    """A hedge, a wood's edge or, for each fourth variant, a bank of earth."""
    rng = np.random.default_rng([2, variant])
    density = np.linspace(-0.45, 2.5, 128, dtype=np.float32)[:, None] + np.zeros(256, np.float32)
    return Sprite(*_foliage(rng, density, (85, 115, 135) if variant % 4 == 0 else pick(rng, LEAVES)))


def photo_thicket(rng: Generator, scenery: Image) -> Sprite:
    """A piece of a photograph from just above its horizon, mirrored so that it repeats, with a ragged top."""
    height, width = scenery.shape[:2]
    left = int(rng.choice([0, 0.1, 0.65, 0.75]) * width)
    piece = cv2.resize(scenery[height // 2 :, left : left + width // 4], (96, 64))
    outline = np.linspace(-2, 24, 64)[:, None] + patch(rng, 64, 192, 1.5)
    return Sprite(np.hstack([piece, piece[:, ::-1]]), outline)


@cache
def facade(variant: int, night: bool) -> Sprite:
    """Storeys of windows over a row of shops. The night's version brings its own light."""
    rng = np.random.default_rng([3, variant])
    sketch, dim = Sketch(rng, 192, 192), 0.16 if night else 1.0
    wall, glass = tinted(rng, pick(rng, WALLS), 0.025) * dim, tinted(rng, (85, 72, 60), 0.1) * dim
    sketch.box(0, 0, 1, 1, wall)
    storeys, bays = int(rng.integers(3, 10)), int(rng.integers(4, 11))
    wide, tall = rng.uniform(0.45, 1), rng.uniform(0.4, 0.75)
    for storey in range(storeys):
        top = (storey + 0.25) * 0.8 / storeys
        sketch.box(0, top - 0.015, 1, top - 0.01, wall * 0.8)
        for bay in range(bays):
            pane = (130, 190, 215) if night and rng.random() < 0.15 else glass
            left = (bay + 0.5 - wide / 2) / bays
            sketch.box(
                left, top, left + wide / bays, top + tall * 0.8 / storeys, pane * rng.uniform(0.5, 1.4, 1)
            )
    for left, right in zip(shops := np.linspace(0, 1, rng.integers(3, 6)), shops[1:], strict=False):
        sketch.box(left + 0.02, 0.88, right - 0.02, 0.99, tinted(rng, rng.uniform(20, 130), 0.15))
        if rng.random() < 0.7:
            sketch.box(left, 0.8, right, 0.87, tinted(rng, pick(rng, SIGNS), 0.15))
            sketch.text(left + 0.02, 0.81, right - 0.02, 0.86, 240, 4)
    return sketch.sprite(0.07)


@cache
def barrier(kind: str, variant: int) -> Sprite:
    """One section of a "concrete" wall, a guard "rail", a "fence" or a "kerb"."""
    rng = np.random.default_rng([4, variant])
    sketch, grey = Sketch(rng, 384, 48), tinted(rng, rng.uniform(110, 205), 0.025)
    if kind == "rail":
        for x in np.arange(0.05, 1, 0.25):
            sketch.box(x, 0.1, x + 0.015, 1, grey * 0.5)
        for band, gain in enumerate((1.15, 0.6, 0.8, 1.1, 0.55)):
            sketch.box(0, band * 0.09, 1, (band + 1) * 0.09, grey * gain)
    elif kind == "fence":
        colour = pick(rng, {(230, 230, 230): 4, (60, 65, 60): 1, (90, 170, 200): 0.7})
        for x in np.arange(0, 1, 1 / 48):
            sketch.box(x, 0.1, x + 0.002, 0.8, colour)
        for x in np.arange(0, 1, 0.25):
            sketch.box(x, 0, x + 0.01, 1, colour)
            sketch.box(x - 0.015, 0.92, x + 0.025, 1, 50)
        for y in (0.08, 0.78):
            sketch.box(0, y, 1, y + 0.04, colour)
    else:
        sketch.box(0, 0, 1, 1, grey * rng.uniform(0.6, 0.9))
        sketch.box(0, 0, 1, 0.45 if kind == "kerb" else 0.1, grey)
        sketch.box(0, rng.uniform(0.65, 0.85), 1, 1, grey * rng.uniform(0.4, 0.95))
        for x in np.arange(0, 1, 0.125 if kind == "kerb" else 0.5):
            sketch.box(x, 0, x + (0.06 if kind == "kerb" and variant % 8 == 0 else 0.002), 1, grey * 0.4)
    return sketch.sprite(0.09)


@cache
def sign(variant: int) -> Sprite:
    rng = np.random.default_rng([5, variant])
    sketch = Sketch(rng, 96, 64)
    sketch.box(0, 0, 1, 1, 210)
    sketch.box(0.03, 0.04, 0.96, 0.94, pick(rng, SIGNS))
    for top in (0.15, 0.55):
        sketch.text(0.1, top, rng.uniform(0.6, 0.9), top + 0.28, 235, 5)
    return sketch.sprite()


@cache
def figure(variant: int) -> Sprite:
    """Someone on foot or on two wheels or, for each fourth variant, a traffic cone."""
    rng = np.random.default_rng([6, variant])
    sketch = Sketch(rng, 40, 96)
    if variant % 4 == 0:
        sketch.shape([(0.5, 0.55), (0.8, 1), (0.2, 1)], (30, 90, 230))
        sketch.box(0.38, 0.72, 0.62, 0.8, 230)
        return sketch.sprite()
    for side in (-1, 1):
        sketch.stroke([(0.5 + side * 0.1, 0.5), (0.5 + side * rng.uniform(0.1, 0.3), 0.95)], (55, 42, 35), 7)
    if variant % 2:
        sketch.oval(0.5, 0.8, 0.1, 0.2, 20)
    sketch.oval(0.5, 0.35, 0.33, 0.22, tinted(rng, rng.uniform(30, 150), 0.35))
    sketch.oval(0.5, 0.08, 0.15, 0.07, (45, 55, 70))
    return sketch.sprite(0.15)


@cache
def dapple(variant: int) -> Sprite:
    """The shadow of leaves."""
    rng = np.random.default_rng([7, variant])
    density = 1 - np.hypot(*np.mgrid[-1.3:1.3:192j, -1.3:1.3:192j])
    leaves = np.minimum(density, 0.3) + 0.25 * patch(rng, 192, 192, 1.2) * np.clip(3 * density + 0.9, 0, 1)
    return Sprite(np.zeros((192, 192, 3)), cv2.blur(np.clip(8 * leaves, 0, 1), (2, 2)))
