"""Pictures without a road, many of them with long straight edges that converge as lines do."""

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.lane import Image
from tpdnet_core.synthetic.course import Course
from tpdnet_core.synthetic.noise import log_uniform, patch, pick, tinted
from tpdnet_core.synthetic.scene import roadside_art as art
from tpdnet_core.synthetic.scene.panels import (
    Layer,
    Panel,
    Sprite,
    alongside,
    blend,
    facing,
    lying,
    warp_panels,
)
from tpdnet_core.synthetic.scene.sketch import Sketch
from tpdnet_core.synthetic.view import Optics, Pose, RoadView, random_camera


def render_clutter(rng: Generator, width: int, height: int) -> Image:
    """A room, a heap of shapes, noise or a blank frame."""
    draw = pick(rng, {_room: 5, _shapes: 2.5, _noise: 1.5, _blank: 1})
    return draw(rng, width, height)


def _colour(rng: Generator) -> np.ndarray:
    return tinted(rng, rng.uniform(20, 235), pick(rng, {0.04: 3, 0.3: 1}))


def _blank(rng: Generator, width: int, height: int) -> Image:
    level = pick(rng, {0: 1, 255: 0.7, 128: 2})
    return np.full((height, width, 3), np.clip(_colour(rng), 0, 255) if level == 128 else level, np.uint8)


def _noise(rng: Generator, width: int, height: int) -> Image:
    if rng.random() < 0.4:
        return rng.integers(0, 256, (height, width, 3), np.uint8)
    slope = pick(rng, {0.5: 1, 1.0: 1, 2.0: 1})
    values = np.dstack([patch(rng, height, width, slope) for _ in range(pick(rng, {1: 1, 3: 1}))])
    return np.clip(_colour(rng) + log_uniform(rng, 4, 70) * values, 0, 255).astype(np.uint8)


def _shapes(rng: Generator, width: int, height: int) -> Image:
    sketch = Sketch(rng, width, height)
    sketch.box(0, 0, 1, 1, _colour(rng))
    for _ in range(rng.integers(4, 40)):
        centre, size = rng.random(2), log_uniform(rng, 0.05, 0.6)
        if rng.random() < 0.25:
            sketch.stroke(centre + rng.normal(0, size, (2, 2)), _colour(rng), int(rng.integers(1, 7)))
        else:
            sides = rng.normal(0, size / 2, (2, 2))
            sketch.shape((centre + np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) @ sides).tolist(), _colour(rng))
    shading = 1 + 0.1 * cv2.resize(patch(rng, 24, 40, 2.0), (width, height))
    return np.asarray(cv2.convertScaleAbs(cv2.blur(sketch.pixels[..., :3], (2, 2)) * shading[..., None]))


def _tiling(rng: Generator) -> Sprite:
    """Tiles, planks, a chequerboard or a plain wall."""
    sketch, joint = Sketch(rng, 256, 256), _colour(rng)
    sketch.box(0, 0, 1, 1, _colour(rng))
    count, kind = int(rng.integers(4, 20)), pick(rng, {"plain": 4, "tiles": 3, "planks": 1.5, "chequers": 1})
    for index, at in enumerate(np.arange(count) / count):
        if kind in ("tiles", "planks"):
            sketch.box(at, 0, at, 1, joint)
        if kind == "tiles":
            sketch.box(0, at, 1, at, joint)
        if kind == "chequers":
            for top in np.arange(index % 2, count, 2) / count:
                sketch.box(at, top, at + 1 / count, top + 1 / count, joint)
    return sketch.sprite(rng.uniform(0.01, 0.1), rng.uniform(-0.5, 0.5))


def _room(rng: Generator, width: int, height: int) -> Image:
    camera, mounting = random_camera(rng, width, height)
    optics = Optics(camera)
    view = RoadView(optics.canvas, mounting, Course(), Pose(heading_rad=rng.uniform(-0.4, 0.4)))
    depth, left = rng.uniform(4, 16), rng.uniform(0.8, 4)
    right, top = -rng.uniform(0.8, 4), rng.uniform(2.8, 4)
    middle, span, wall = (left + right) / 2, left - right, _tiling(rng)
    shell = [
        (lying(0, middle, span, depth), _tiling(rng)),
        (lying(0, middle, span, depth, top), _tiling(rng)),
        (facing(depth, middle, span, top), wall),
        (alongside(0, depth, left, top), wall),
        (alongside(0, depth, right, top), wall),
    ]
    panels = [Panel(corners, sprite, Layer.MARKING, 0, rng.uniform(0.6, 1.1)) for corners, sprite in shell]
    for _ in range(rng.integers(2, 14)):
        s, t, z = rng.uniform(1.5, depth), rng.uniform(right, left), rng.uniform(0.4, 2.2)
        wide, long, low = rng.uniform(0.2, 1.6), rng.uniform(0.3, 3), z * rng.choice([0, 0.6, 0.95])
        sprite = art.sign(int(rng.integers(art.VARIANTS))) if rng.random() < 0.2 else art.plain()
        sides = [alongside(s, s + long, t + side * wide / 2, z, low) for side in (-1, 1)]
        gain = _colour(rng) / 220
        for corners in (*sides, lying(s, t, wide, long, z), facing(s, t, wide, z, low)):
            panels.append(Panel(corners, sprite, Layer.ROADSIDE, s, gain * rng.uniform(0.6, 1)))
    canvas = np.full((view.height, view.width, 4), 90, np.uint8)
    for panel, region, pixels in warp_panels(panels, view):
        blend(canvas[region], cv2.transform(pixels, np.diag([*(panel.gain * np.ones(3)), 1])))
    return np.asarray(cv2.cvtColor(optics.distort(canvas), cv2.COLOR_BGRA2BGR))
