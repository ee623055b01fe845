"""A labelled frame as the network might get it from another camera, for training."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.config import AugmentConfig, Config
from tpdnet_core.data.road_facts import RoadFacts
from tpdnet_core.data.sample import Sample
from tpdnet_core.framing import Framing
from tpdnet_core.geometry import ROWS, xs_at
from tpdnet_core.inference.preprocess import View, oversampling, to_input
from tpdnet_core.lane import FloatArray, Image, Lane
from tpdnet_core.synthetic.scene.bonnet import random_bonnet
from tpdnet_core.training.augment_light import change_light

_GENTLE_CHANCE = 0.3
"""So many frames stay near their own framing, which is the one that the same camera will give again."""
_STRETCH_LIMITS = (0.45, 1.9)
_BEND_CHANCE = 0.5
_FIRST_LOOK_CHANCE = 0.22
"""So many frames are shown whole, as they are to find the road."""
_DEEP_BONNET_CHANCE = 0.25
"""So many windows end well above the road's near end, as one does above a bonnet that labels run over."""


@dataclass(frozen=True, eq=False)
class Augmented:
    """The image has the input's size. Coordinates are pixels of `view`, which covers it and may be finer."""

    image: Image
    view: View
    lanes: list[Lane]
    hidden: Image | None
    """One channel, 255 where the road is not in sight. None: the labels do not tell."""
    framing: Framing | None
    near_is_known: bool


def augment(image: Image, sample: Sample, config: Config, rng: Generator) -> Augmented:
    """Choose a view as the detector would, then change the camera and the light."""
    facts, changes = sample.facts or RoadFacts(), config.augment
    framing = Framing.of_lanes(sample.lanes)
    if facts.vanishing_point:
        framing = Framing(*facts.vanishing_point, len(image) - 1)
    if framing and facts.near_row is not None:
        framing = framing._replace(near_px=facts.near_row)
    source = View.of(image, config.crop)
    if config.finds_road and rng.random() > _FIRST_LOOK_CHANCE:
        source = View.on_road(
            image, _misjudged(framing or _rough_framing(image, sample), rng), rng.uniform(0.85, 1.3)
        )
        changes = replace(changes, horizon_share=None, zoom=(0.95, 1.1), shift_share=0.02)

    hidden = np.zeros(image.shape[:2], np.uint8)
    if facts.hidden:
        cv2.fillPoly(hidden, [np.array(outline, np.int32) for outline in facts.hidden], (255,))
    scale = oversampling(source.size, config.model.size)
    view = View(scale * config.model.input_width, scale * config.model.input_height)
    far_px = min(
        (lane.points[:, 1].min() for lane in sample.lanes), default=(source.top_px + source.bottom_px) / 2
    )
    warp = _Warp.random(source, view, far_px, changes, rng)
    pixels = to_input(warp.image(np.asarray(cv2.merge([image, hidden])), rng), config.model.size)
    lanes = [replace(lane, points=warp.points(_dense(lane.points))) for lane in sample.lanes]
    framing = warp.framing(framing) if framing else None

    on_input = Framing(*np.divide(framing, scale).tolist()) if framing else None
    bonnet_px = _obstruct(pixels, on_input, changes, rng)
    if framing and bonnet_px is not None:
        framing = framing._replace(near_px=scale * bonnet_px)
    return Augmented(
        change_light(np.asarray(cv2.cvtColor(pixels, cv2.COLOR_BGRA2BGR)), changes, rng),
        view,
        lanes,
        None if facts.hidden is None else pixels[..., 3],
        framing,
        facts.near_row is not None or bonnet_px is not None,
    )


def _rough_framing(image: Image, sample: Sample) -> Framing:
    """For a frame whose labels do not give a vanishing point."""
    height, width = image.shape[:2]
    far_px = min((lane.points[:, 1].min() for lane in sample.lanes), default=0.5 * height)
    return Framing(width / 2, far_px - 0.1 * (height - far_px), height - 1)


def _misjudged(framing: Framing, rng: Generator) -> Framing:
    depth_px = framing.depth_px * np.exp(rng.normal(0, 0.1))
    if rng.random() < _DEEP_BONNET_CHANCE:
        depth_px *= rng.uniform(0.5, 1)
    ahead_px, horizon_px = (framing[:2] + rng.normal(0, (0.15, 0.06)) * depth_px).tolist()
    return Framing(ahead_px, horizon_px, framing.horizon_px + depth_px)


@dataclass(frozen=True, eq=False)
class _Warp:
    """An affine map from source pixels to those of a view, and then a sideways shift of each row."""

    matrix: FloatArray
    shift_px: FloatArray
    size: tuple[int, int]

    @classmethod
    def random(
        cls, source: View, view: View, far_px: float, config: AugmentConfig, rng: Generator
    ) -> "_Warp":
        """`far_px` is the source's row at which the lanes end."""
        (width, height), (across, down) = view.size, np.abs(source.span_px).tolist()
        far_end = float(np.clip((far_px - source.top_px) / down, 0, 0.85))
        unit = _random_map(far_end, height / width, config, rng)
        to_unit = [[1 / across, 0, -source.left_px / across], [0, 1 / down, -source.top_px / down], [0, 0, 1]]
        bend = _random_bend(np.arange(height) / height, (unit @ (0.5, far_end, 1))[1], config, rng)
        return cls((np.diag([width - 1, height - 1, 1]) @ unit @ to_unit)[:2], width * bend, view.size)

    def image(self, pixels: Image, rng: Generator) -> Image:
        inverse = cv2.invertAffineTransform(self.matrix).astype(np.float32)
        xs, ys = (np.arange(count, dtype=np.float32) for count in self.size)
        map_x, map_y = (
            a * xs + (b * ys + c - a * self.shift_px).astype(np.float32)[:, None] for a, b, c in inverse
        )
        border = cv2.BORDER_REPLICATE if rng.random() < 0.5 else cv2.BORDER_CONSTANT
        fill = (*(float(rng.integers(0, 160)),) * 3, 255.0)
        return np.asarray(
            cv2.remap(pixels, map_x, map_y, cv2.INTER_LINEAR, borderMode=border, borderValue=fill)
        )

    def points(self, points: FloatArray) -> FloatArray:
        moved = points @ self.matrix[:, :2].T + self.matrix[:, 2]
        moved[:, 0] += np.interp(moved[:, 1], np.arange(self.size[1]), self.shift_px)
        return moved

    def framing(self, framing: Framing) -> Framing:
        """A bend leaves the vanishing point of the near road where it is."""
        (x, y), (_, near) = np.array([(framing.ahead_px, row, 1) for row in framing[1:]]) @ self.matrix.T
        return Framing(x, y, near)


def _dense(points: FloatArray) -> FloatArray:
    """Enough points for a straight label to bend."""
    ys = np.linspace(points[:, 1].max(), points[:, 1].min(), ROWS)
    return np.column_stack([xs_at(points, ys), ys])


def _random_bend(heights: FloatArray, far_end: float, config: AugmentConfig, rng: Generator) -> FloatArray:
    """Each row's sideways shift, as a share of the width. As in a real curve, it grows with the distance."""
    if rng.random() > _BEND_CHANCE:
        return np.zeros_like(heights)
    nearness = np.maximum(heights - far_end, 0) / max(1 - far_end, 0.1)
    horizon_gap = rng.uniform(0.06, 0.25)
    return config.bend * rng.uniform(-1, 1) * horizon_gap / (nearness + horizon_gap)


def _random_map(far_end: float, aspect: float, config: AugmentConfig, rng: Generator) -> FloatArray:
    """3x3, on coordinates from 0 to 1 with y down. It pivots on the row where the lanes end."""
    strength = 0.25 if rng.random() < _GENTLE_CHANCE else 1.0
    shift_x, shift_y = strength * config.shift_share * rng.uniform(-1, 1, 2)
    zoom = stretch = rng.uniform(*config.zoom) ** strength
    new_far_end = far_end + shift_y
    if config.horizon_share is not None:
        new_far_end = far_end + strength * (rng.uniform(*config.horizon_share) - far_end)
        road_kept = 1 - strength * rng.uniform(0, 0.55) * rng.random()
        stretch = float(np.clip((1 - new_far_end) / ((1 - far_end) * road_kept), *_STRETCH_LIMITS))
        new_far_end = max(new_far_end, 1 - stretch * (1 - far_end))
    shear = strength * config.shear * rng.uniform(-1, 1) / (1 - far_end)
    angle = np.radians(strength * config.rotation_deg * rng.triangular(-1, 0, 1))
    mirror = -1 if config.flip and rng.random() < 0.5 else 1
    turn = np.array([[np.cos(angle), -np.sin(angle) * aspect], [np.sin(angle) / aspect, np.cos(angle)]])
    linear = turn @ [[mirror * zoom, shear], [0, stretch]]
    offset = np.array([0.5 + shift_x, new_far_end]) - linear @ (0.5, far_end)
    return np.vstack([np.column_stack([linear, offset]), [0, 0, 1]])


def _obstruct(image: Image, framing: Framing | None, config: AugmentConfig, rng: Generator) -> float | None:
    """Hide parts of a BGRA image, in place. Gives the row at which a drawn bonnet begins."""
    height, width = image.shape[:2]
    if rng.random() < config.degrade:  # A piece of the upper image stands where a vehicle might.
        h, w = int(height * rng.uniform(0.1, 0.35)), int(width * rng.uniform(0.08, 0.25))
        from_x, to_x = rng.integers(0, width - w, 2)
        from_y, to_y = rng.integers(0, height // 6), rng.integers(height // 4, height - h)
        piece = image[from_y : from_y + h, from_x : from_x + w] * rng.uniform(0.2, 1)
        piece[..., 3] = 255
        image[to_y : to_y + h, to_x : to_x + w] = piece
    if framing is None or rng.random() >= config.bonnet:
        return None
    near_px = min(framing.near_px, height)
    road_px = near_px - max(framing.horizon_px, 0)
    # In a window on the road, little of the bonnet is left.
    rows = int(height - near_px + road_px * rng.uniform(0.05, 0.2 if road_px > 0.7 * height else 0.55))
    if not 3 < rows < 0.75 * height:
        return None
    sky_bgr = np.percentile(image[: height // 4 : 4, ::8, :3], 80, axis=(0, 1))
    bonnet = random_bonnet(rng, sky_bgr / 220, sky_bgr, width, rows)
    bonnet.draw(image)
    return height - 1 - bonnet.hidden_rows
