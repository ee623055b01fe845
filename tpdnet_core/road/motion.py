"""The motion that all lines of an image share, and how fast the tracker follows it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tpdnet_core.lane import FloatArray

_RIDGE = 1e-3
_NOISE_WIDTHS = 0.003


@dataclass(frozen=True)
class SharedMotion:
    parameters: FloatArray
    shifts_px: list[FloatArray]
    """Of each line's x."""
    gram: FloatArray

    def size(self, parameters: FloatArray) -> float:
        return math.sqrt(parameters @ self.gram @ parameters)


def shared_motion(
    lines: Sequence[tuple[FloatArray, FloatArray, FloatArray | None]], width: int, height: int
) -> SharedMotion:
    top = min(ys[0] for _, ys, _ in lines)
    bases = []
    for xs, ys, _ in lines:
        depth = (ys - top) / max(height - top, 1)
        slope = (xs[-1] - xs[0]) / max(ys[-1] - ys[0], 1)
        bases.append(
            np.stack([np.ones_like(ys), depth, 0.1 / (0.1 + depth), np.full_like(ys, slope)], axis=1)
        )
    seen = np.concatenate([basis for basis, line in zip(bases, lines, strict=True) if line[2] is not None])
    errors = np.concatenate([line[2] for line in lines if line[2] is not None])
    gram = seen.T @ seen / len(seen)
    parameters = np.linalg.solve(gram + _RIDGE * np.eye(4), seen.T @ errors / len(seen))
    return SharedMotion(parameters, [basis @ parameters for basis in bases], gram / width**2)


def smoothing_gains(smoothing_s: float, step_s: float, drift_widths: float) -> tuple[float, float]:
    if not smoothing_s:
        return 1.0, 0.0
    keep = math.exp(-step_s / smoothing_s * (1 + (drift_widths / _NOISE_WIDTHS) ** 2))
    return 1 - keep**2, (1 - keep) ** 2 / step_s
