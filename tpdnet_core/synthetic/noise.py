"""Random choices, and the noise tiles from which every texture is made."""

from bisect import bisect
from collections.abc import Mapping
from functools import cache
from itertools import accumulate
from typing import TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Map = NDArray[np.float32]
"""One value for each pixel."""
Option = TypeVar("Option")

TILE_PX = 256
TILES = 8


def pick(rng: Generator, weights: Mapping[Option, float]) -> Option:
    """One key, with a chance in proportion to its value."""
    bounds = list(accumulate(weights.values()))
    return list(weights)[bisect(bounds, rng.random() * bounds[-1])]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def either_sign(rng: Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def tinted(rng: Generator, bgr: tuple[float, float, float] | float, spread: float) -> NDArray:
    """A colour or a grey level, with each channel off by the relative deviation `spread`."""
    return np.asarray(bgr) * rng.normal(1, spread, 3)


@cache
def tile(variant: int, slope: float) -> Map:
    """Seamless noise of mean 0 and deviation 1. Its spectrum falls with `slope`: 0.5 is grit, 2 is cloud."""
    frequency = np.hypot(np.fft.fftfreq(TILE_PX)[:, None], np.fft.rfftfreq(TILE_PX))
    spectrum = np.fft.rfft2(np.random.default_rng(variant).standard_normal((TILE_PX, TILE_PX)))
    spectrum *= (frequency + 0.012) ** -slope * np.exp(-6 * frequency**2) * (frequency > 0)
    values = np.fft.irfft2(spectrum)
    return (values / values.std()).astype(np.float32)


def patch(rng: Generator, height: int, width: int, slope: float) -> Map:
    """A random part of a random tile, repeated as needed."""
    top, left = rng.integers(TILE_PX, size=2)
    rows = tile(int(rng.integers(TILES)), slope).take(np.arange(top, top + height), axis=0, mode="wrap")
    return rows.take(np.arange(left, left + width), axis=1, mode="wrap")


def sample(texture: Map, rows: NDArray, columns: NDArray) -> Map:
    """The nearest texels of a TILE_PX square that repeats for ever."""
    index = (rows.astype(np.int32) & (TILE_PX - 1)) * TILE_PX + (columns.astype(np.int32) & (TILE_PX - 1))
    return texture.ravel().take(index)
