"""Random changes of light and of the sensor, for training."""

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.config import AugmentConfig
from tpdnet_core.lane import Image


def change_light(image: Image, config: AugmentConfig, rng: Generator) -> Image:
    """Change colours, and at times spoil the picture as weather and cheap cameras do."""
    for spoil in (_shadows, _dusk):
        if rng.random() < config.degrade:
            image = spoil(image, rng)
    image = _recolour(image, config.colour * rng.random() ** 0.5, rng)
    for spoil in (_blur, _coarsen, _noise, _compress, _grey):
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


def _coarsen(image: Image, rng: Generator) -> Image:
    share = rng.uniform(0.25, 0.6)
    small = cv2.resize(image, None, fx=share, fy=min(1.6 * share, 1), interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.resize(small, image.shape[1::-1]))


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
