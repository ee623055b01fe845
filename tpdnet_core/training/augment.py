"""Random changes of camera and of light, for training."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.config import AugmentConfig
from tpdnet_core.geometry import ROWS, xs_at
from tpdnet_core.lane import FloatArray, Image, Lane

_GENTLE_CHANCE = 0.3
"""So many frames stay near their own framing, which is the one that the same camera will give again."""
_STRETCH_LIMITS = (0.45, 1.9)
_BEND_CHANCE = 0.5


def move_camera(
    image: Image, lanes: Sequence[Lane], size: tuple[int, int], config: AugmentConfig, rng: Generator
) -> tuple[Image, list[Lane]]:
    """Warp an image and its lanes to `size`, (width, height), by a random affine map and a bend."""
    height, width = image.shape[:2]
    far_end = float(np.clip(min((lane.points[:, 1].min() / height for lane in lanes), default=0.5), 0, 0.85))
    unit = _random_map(far_end, size[1] / size[0], config, rng)
    matrix = (
        np.diag([size[0] - 1, size[1] - 1, 1]) @ unit @ np.diag([1 / (width - 1), 1 / (height - 1), 1])
    )[:2]
    moved = [_dense(lane.points) @ matrix[:, :2].T + matrix[:, 2] for lane in lanes]
    ys = np.arange(size[1], dtype=np.float32)
    shift_px = size[0] * _random_bend(ys / size[1], (unit @ (0.5, far_end, 1))[1], config, rng)

    inverse = cv2.invertAffineTransform(matrix).astype(np.float32)
    xs = np.arange(size[0], dtype=np.float32)
    map_x, map_y = (a * xs + (b * ys + c - a * shift_px).astype(np.float32)[:, None] for a, b, c in inverse)
    border = cv2.BORDER_REPLICATE if rng.random() < 0.5 else cv2.BORDER_CONSTANT
    fill = (float(rng.integers(0, 160)),) * 3
    warped = cv2.remap(image, map_x, map_y, cv2.INTER_LINEAR, borderMode=border, borderValue=fill)
    for points in moved:
        points[:, 0] += np.interp(points[:, 1], ys, shift_px)
    return np.asarray(warped), [
        replace(lane, points=points) for lane, points in zip(lanes, moved, strict=True)
    ]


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


def change_light(image: Image, config: AugmentConfig, rng: Generator) -> Image:
    """Change colours, and at times spoil the picture as weather and cheap cameras do."""
    for spoil in (_shadows, _hide_patch, _dusk):
        if rng.random() < config.degrade:
            image = spoil(image, rng)
    image = _recolour(image, config.colour * rng.random() ** 0.5, rng)
    for spoil in (_blur, _noise, _compress, _grey):
        if rng.random() < config.degrade:
            image = spoil(image, rng)
    return image


def _recolour(image: Image, strength: float, rng: Generator) -> Image:
    gain, gamma, contrast, saturation = np.exp(
        strength * rng.uniform((-0.7, -0.5, -0.7, -0.9), (0.3, 0.6, 0.4, 0.6))
    )
    levels = (np.linspace(0, 1, 256) ** gamma - 0.45) * contrast + 0.45
    toned = cv2.LUT(image, np.clip(255 * gain * levels, 0, 255).astype(np.uint8))
    mixing = saturation * np.eye(3) + (1 - saturation) / 3 + strength * rng.normal(0, 0.04, (3, 3))
    return np.asarray(cv2.transform(toned, mixing))


def _shadows(image: Image, rng: Generator) -> Image:
    blobs = rng.random((rng.integers(4, 24), rng.integers(3, 12)), dtype=np.float32)
    field = cv2.resize(blobs, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)
    light = 1 - rng.uniform(0.3, 0.7) * np.clip((field - 0.55) * rng.uniform(4, 30), 0, 1)
    return (image * light[..., None]).astype(np.uint8)


def _dusk(image: Image, rng: Generator) -> Image:
    """Dim, veil and tint a frame that is not dark already."""
    gains = min(1.0, rng.uniform(20, 60) / max(image[::8, ::8].mean(), 1)) * rng.uniform(
        (0.6, 0.85, 0.9), 1.15
    )
    return np.asarray(
        cv2.transform(image, np.column_stack([np.diag(gains), rng.uniform(0, 25) * gains / gains[1]]))
    )


def _hide_patch(image: Image, rng: Generator) -> Image:
    """Copy a piece of the upper image over a piece of the lower, as a vehicle would hide it."""
    height, width = image.shape[:2]
    h, w = int(height * rng.uniform(0.1, 0.35)), int(width * rng.uniform(0.08, 0.25))
    from_x, to_x = rng.integers(0, width - w, 2)
    from_y, to_y = rng.integers(0, height // 6), rng.integers(height // 3, height - h)
    hidden = image.copy()
    hidden[to_y : to_y + h, to_x : to_x + w] = image[from_y : from_y + h, from_x : from_x + w] * rng.uniform(
        0.2, 1
    )
    return hidden


def _blur(image: Image, rng: Generator) -> Image:
    return np.asarray(cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.3), sigmaY=rng.uniform(0.4, 1.1)))


def _noise(image: Image, rng: Generator) -> Image:
    noise = rng.standard_normal(image.shape, dtype=np.float32) * rng.uniform(2, 10)
    return np.clip(image + noise, 0, 255).astype(np.uint8)


def _compress(image: Image, rng: Generator) -> Image:
    _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(30, 85))])
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def _grey(image: Image, rng: Generator) -> Image:
    return np.asarray(cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), cv2.COLOR_GRAY2BGR))
