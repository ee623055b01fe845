"""Lens distortion: between rays and the normalised image plane, in both directions."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tpdnet_core.lane import FloatArray

_TABLE_SIZE = 4096
_TANGENTIAL_STEPS = 4


@dataclass(frozen=True)
class Lens:
    """OpenCV's distortion models. The default is a lens without distortion."""

    coefficients: tuple[float, ...] = ()
    """k1, k2, p1, p2, k3, k4, k5, k6, or k1 to k4 of a fisheye. Those left out are zero."""
    fisheye: bool = False

    def distort(self, rays: FloatArray) -> FloatArray:
        """(..., 3) rays in the optical frame to (..., 2) normalised points; NaN outside the lens's field."""
        if self._is_ideal:
            return rays[..., :2] / np.where(rays[..., 2:] > 0, rays[..., 2:], np.nan)
        sideways = np.maximum(np.hypot(rays[..., 0], rays[..., 1]), 1e-30)
        angle = np.arctan2(sideways, rays[..., 2])
        angle = np.where(angle <= self._table[0][-1], angle, np.nan)
        direction = rays[..., :2] / sideways[..., None]
        return direction * self._radius(angle)[..., None] + self._tangential(direction, angle)

    def undistort(self, points: FloatArray) -> FloatArray:
        """(..., 2) normalised points to (..., 3) unit rays; NaN where the model has no inverse."""
        if self._is_ideal:
            rays = np.empty((*points.shape[:-1], 3))
            rays[..., 2] = depths = 1 / np.sqrt(1 + np.square(points[..., 0]) + np.square(points[..., 1]))
            rays[..., :2] = points * depths[..., None]
            return rays
        direction, angle = self._invert_radial(points)
        if not self.fisheye and any(self._padded[2:4]):
            for _ in range(_TANGENTIAL_STEPS):
                direction, angle = self._invert_radial(points - self._tangential(direction, angle))
        angle = angle[..., None]
        return np.concatenate([direction * np.sin(angle), np.cos(angle)], axis=-1)

    @property
    def _is_ideal(self) -> bool:
        return not self.fisheye and not any(self.coefficients)

    @property
    def _padded(self) -> tuple[float, ...]:
        return (*self.coefficients, *[0.0] * 8)[:8]

    @cached_property
    def _table(self) -> tuple[FloatArray, FloatArray]:
        """Angles off the axis and their radii, as far as the radius grows: beyond, polynomials fold back."""
        angles = np.linspace(0, np.radians(120 if self.fisheye else 85), _TABLE_SIZE)
        radii = self._radius(angles)
        folds = np.flatnonzero(~(np.diff(radii) > 0))
        end = folds[0] + 1 if len(folds) else _TABLE_SIZE
        return angles[:end], radii[:end]

    def _radius(self, angle: FloatArray) -> FloatArray:
        if self.fisheye:
            k1, k2, k3, k4 = self._padded[:4]
            s = angle * angle
            return angle * (1 + s * (k1 + s * (k2 + s * (k3 + s * k4))))
        k1, k2, _, _, k3, k4, k5, k6 = self._padded
        radius = np.tan(angle)
        s = radius * radius
        return radius * (1 + s * (k1 + s * (k2 + s * k3))) / (1 + s * (k4 + s * (k5 + s * k6)))

    def _tangential(self, direction: FloatArray, angle: FloatArray) -> FloatArray | float:
        if self.fisheye:
            return 0.0
        decentring = np.array([self._padded[3], self._padded[2]])
        return np.tan(angle)[..., None] ** 2 * (
            decentring + 2 * direction * (direction @ decentring)[..., None]
        )

    def _invert_radial(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        radius = np.maximum(np.hypot(points[..., 0], points[..., 1]), 1e-30)
        angles, radii = self._table
        angle = np.interp(radius, radii, angles, right=np.nan)
        return points / radius[..., None], np.asarray(angle)
