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
        aside = rays[..., 0] + 1j * rays[..., 1]
        sideways = np.maximum(np.abs(aside), 1e-30)
        angle = np.arctan2(sideways, rays[..., 2])
        angle = np.where(angle <= self._table[0][-1], angle, np.nan)
        direction = aside * (1 / sideways)
        points = direction * self._radius(angle) + self._tangential(direction * np.tan(angle))
        return np.stack([points.real, points.imag], axis=-1)

    def undistort(self, points: FloatArray) -> FloatArray:
        """(..., 2) normalised points to (..., 3) unit rays; NaN where the model has no inverse."""
        rays, seen = np.empty((*points.shape[:-1], 3)), points[..., 0] + 1j * points[..., 1]
        if self._is_ideal:
            rays[..., 2] = 1 / np.sqrt(1 + np.square(np.abs(seen)))
            aside = seen * rays[..., 2]
        else:
            (angles, radii, stretches), radial = self._table, seen
            for _ in range(_TANGENTIAL_STEPS if self._decentring else 0):
                radial = seen - self._tangential(radial * np.interp(np.abs(radial), radii, stretches))
            radius = np.maximum(np.abs(radial), 1e-30)
            angle = np.interp(radius, radii, angles, right=np.nan)
            aside, rays[..., 2] = radial * (np.sin(angle) / radius), np.cos(angle)
        rays[..., 0], rays[..., 1] = aside.real, aside.imag
        return rays

    @property
    def _is_ideal(self) -> bool:
        return not self.fisheye and not any(self.coefficients)

    @property
    def _padded(self) -> tuple[float, ...]:
        return (*self.coefficients, *[0.0] * 8)[:8]

    @cached_property
    def _decentring(self) -> complex:
        return 0j if self.fisheye else complex(self._padded[3], self._padded[2])

    @cached_property
    def _table(self) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Angles off the axis, their radii, and the ideal radii over those.

        It ends where the radius stops growing: beyond, polynomials fold back.
        """
        angles = np.linspace(0, np.radians(120 if self.fisheye else 85), _TABLE_SIZE)
        radii = self._radius(angles)
        folds = np.flatnonzero(~(np.diff(radii) > 0))
        end = folds[0] + 1 if len(folds) else _TABLE_SIZE
        return angles[:end], radii[:end], np.r_[1, np.tan(angles[1:end]) / radii[1:end]]

    def _radius(self, angle: FloatArray) -> FloatArray:
        if self.fisheye:
            k1, k2, k3, k4 = self._padded[:4]
            s = angle * angle
            return angle * (1 + s * (k1 + s * (k2 + s * (k3 + s * k4))))
        k1, k2, _, _, k3, k4, k5, k6 = self._padded
        radius = np.tan(angle)
        s = radius * radius
        return radius * (1 + s * (k1 + s * (k2 + s * k3))) / (1 + s * (k4 + s * (k5 + s * k6)))

    def _tangential(self, ideal: np.ndarray) -> np.ndarray:
        """The shift of points x + iy of a lens without distortion."""
        return ideal * (2 * self._decentring * ideal.conj() + self._decentring.conjugate() * ideal)
