"""What the ground is made of, from one verge to the other."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tpdnet_core.synthetic.noise import TILES, Map, log_uniform, patch, pick, tinted
from tpdnet_core.synthetic.scene.layout import Layout

REACH_M = 32.0
STEP_M = 0.025
BLUR_LEVELS = 8
"""Level n of a profile is blurred over 2**n steps."""
VERGES = {
    (55, 115, 85): 3,
    (45, 80, 60): 2,
    (95, 145, 165): 2,
    (90, 110, 128): 2,
    (125, 130, 133): 1,
    (235, 230, 226): 0.4,
}
"""Grass, scrub, dry grass, earth, gravel and snow."""
ROUGH = 255
SMOOTH = 70


@dataclass(frozen=True, eq=False)
class Surface:
    """The ground without its paint."""

    profile: NDArray[np.uint8]
    """(BLUR_LEVELS, n, 4): BGR and roughness at each t from -REACH_M to REACH_M."""
    kerbs_m: dict[int, float]
    """t of the end of the tarmac on the left (+1) and on the right (-1). Empty: the ground has no end."""
    divided: bool
    """Another carriageway lies beyond the left kerb."""
    tile: int
    grit: float
    blotches: float
    streaks: float
    slab_m: float
    """The distance between the joints across a concrete road; 0 for asphalt."""
    photo: Map | None
    """A tile of real road, as its relative deviation from the mean."""


def random_surface(rng: Generator, layout: Layout, photo: Map | None = None) -> Surface:
    t = np.arange(-REACH_M, REACH_M, STEP_M)
    city = layout.setting == "city"
    concrete = rng.random() < (0.3 if layout.setting == "highway" else 0.08)
    road = tinted(rng, rng.uniform(115, 165) if concrete else rng.uniform(60, 145), 0.018)
    colours = np.empty((len(t), 4))

    def between(one_m: float, other_m: float) -> slice:
        return slice(*np.searchsorted(t, sorted((one_m, other_m))))

    def fill(one_m: float, other_m: float, bgr: NDArray, roughness: int = SMOOTH) -> None:
        colours[between(one_m, other_m)] = (*bgr, roughness)

    fill(-REACH_M, REACH_M, tinted(rng, pick(rng, VERGES), 0.06) * rng.uniform(0.65, 1.15), ROUGH)
    kerbs, divided = {}, not layout.oncoming_lanes and layout.setting != "country" and rng.random() < 0.6
    for side, border in ((1, layout.borders_m[0]), (-1, layout.borders_m[-1])):
        wide = layout.setting != "country" and rng.random() < (0.6 if side < 0 else 0.2)
        kerb = kerbs[side] = float(border + side * (rng.uniform(1.8, 3.6) if wide else rng.uniform(0.3, 1)))
        fill(0, kerb, road)
        if rng.random() < 0.35:
            fill(
                border + side * rng.uniform(0.15, 0.4), kerb, tinted(rng, rng.uniform(0.6, 1.3), 0.02) * road
            )
        colours[between(kerb - side * rng.uniform(0.1, 0.5), kerb), :3] *= rng.uniform(0.75, 1.2)
        if side > 0 and divided:
            median = rng.uniform(0.6, 3)
            fill(kerb + median, kerb + median + rng.uniform(8, 14), road * rng.uniform(0.85, 1.15))
        elif city:
            paving = tinted(rng, pick(rng, {(135, 138, 142): 3, (105, 112, 140): 1}), 0.03)
            paving = road * 1.15 if rng.random() < 0.25 else paving
            start = kerb + side * (rng.uniform(0.5, 3) if rng.random() < 0.35 else 0)
            fill(start, start + side * pick(rng, {REACH_M: 1, 2.2: 1}), paving * rng.uniform(0.55, 1.2), 120)
        elif rng.random() < 0.6:
            gravel = tinted(rng, (115, 128, 138), 0.04) * rng.uniform(0.7, 1.3)
            fill(kerb, kerb + side * rng.uniform(0.3, 1.8), gravel, 190)
        if city and rng.random() < 0.8:  # A gutter and a pale kerbstone, which look much like paint.
            stone = np.maximum(tinted(rng, rng.uniform(100, 200), 0.02), road * rng.uniform(0.9, 1.4))
            fill(kerb, kerb + side * rng.uniform(0.1, 0.35), stone, int(rng.integers(SMOOTH, ROUGH)))
            if rng.random() < 0.6:
                gutter = (road + (stone - road) * rng.uniform(0.2, 1)) * rng.uniform(0.8, 1.1)
                fill(kerb - side * rng.uniform(0.15, 0.45), kerb, gutter, int(rng.integers(SMOOTH, ROUGH)))
            fill(kerb - side * rng.uniform(0.01, 0.08), kerb, road * rng.uniform(0.4, 1))
        if city and rng.random() < 0.07:  # A tramway beside the street.
            bed = kerb + side * rng.uniform(0.4, 1.5)
            fill(bed, bed + side * 7, tinted(rng, (75, 85, 100), 0.05) * rng.uniform(0.5, 1.3), ROUGH)
            for rail in bed + side * np.array([0.8, 2.25, 4, 5.45]):
                fill(rail, rail + side * 0.16, road * 0.4)
                fill(rail + side * 0.08, rail + side * 0.16, tinted(rng, rng.uniform(130, 220), 0.02))

    for left, right in zip(layout.borders_m, layout.borders_m[1:], strict=False):
        if rng.random() < 0.2:
            shift = rng.uniform(-0.4, 0.4)
            colours[between(left + shift, right + shift), :3] *= rng.uniform(0.72, 1.2)
        if city and rng.random() < 0.02:
            fill(left, right, tinted(rng, pick(rng, {(80, 85, 150): 1, (100, 130, 75): 1}), 0.05))
    colours[:, :3] *= _traffic_marks(rng, layout, t, concrete)[:, None]

    return Surface(
        profile=profile_of(colours),
        kerbs_m=kerbs,
        divided=divided,
        tile=int(rng.integers(TILES)),
        grit=log_uniform(rng, 0.015, 0.08),
        blotches=log_uniform(rng, 0.025, 0.075),
        streaks=log_uniform(rng, 0.012, 0.07),
        slab_m=rng.uniform(4, 6) * concrete,
        photo=photo,
    )


def profile_of(colours: NDArray) -> NDArray[np.uint8]:
    """A Surface's `profile`, from its sharp (n, 4) level."""
    levels = [cv2.blur(colours[None].astype(np.float32), (2**n | 1, 1)) for n in range(BLUR_LEVELS)]
    return np.clip(np.vstack(levels), 0, 255).astype(np.uint8)


def _traffic_marks(rng: Generator, layout: Layout, t: NDArray, concrete: bool) -> NDArray:
    """The gain at each t from wheel tracks, oil, and the joints that run beside the lines or mid-lane."""
    from_centre = np.abs(t[:, None] - layout.centres_m).min(axis=1)
    gain = 1 + rng.normal(0, 0.09) * np.exp(-(((from_centre - 0.85) / rng.uniform(0.2, 0.45)) ** 2))
    gain -= rng.uniform(0, 0.14) * np.exp(-((from_centre / 0.35) ** 2))
    gain += rng.uniform(0, 0.025) * patch(rng, 1, len(t), 1.0)[0]
    if rng.random() < 0.1:  # Lines of an earlier layout, ground off.
        from_old = np.abs(t[:, None] - layout.borders_m - rng.uniform(0.6, 3)).min(axis=1)
        gain += rng.uniform(-0.2, 0.07) * (from_old < rng.uniform(0.06, 0.15))
    if concrete or rng.random() < 0.25:
        shift = rng.uniform(-0.4, 0.4) if rng.random() < 0.7 else rng.uniform(0.6, 2.8)
        for border in layout.borders_m:
            gain -= rng.uniform(0.1, 0.55) * np.exp(-(((t - border - shift) / rng.uniform(0.015, 0.04)) ** 2))
    return gain
