"""The course of a road in three dimensions.

Road coordinates are s (metres along the reference line), t (metres to its left) and z (metres above the
ground). The local frame of a stretch lies on the reference line beside the vehicle: x ahead, y left, z up.
"""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tpdnet_core.synthetic.noise import either_sign, log_uniform, pick

SIGHT_M = 260.0
"""Nothing is drawn farther ahead."""
BEHIND_M = 40.0
TIGHT_RADIUS_M = 50.0
"""Tighter bends are drawn with more care, which takes longer."""
MAX_TURN_RAD = 1.1
"""A bend straightens out here, so that x grows along the whole stretch."""


@dataclass(frozen=True, eq=False)
class Stretch:
    """The reference line around the vehicle, sampled each metre, in the local frame."""

    s_m: NDArray
    x_m: NDArray
    y_m: NDArray
    z_m: NDArray
    heading_rad: NDArray

    def to_local(self, s_m: NDArray, t_m: NDArray, z_m: NDArray | float = 0.0) -> NDArray:
        """(..., 3) local points of road coordinates."""
        heading = np.interp(s_m, self.s_m, self.heading_rad)
        x = np.interp(s_m, self.s_m, self.x_m) - t_m * np.sin(heading)
        y = np.interp(s_m, self.s_m, self.y_m) + t_m * np.cos(heading)
        return np.stack([x, y, np.interp(x, self.x_m, self.z_m) + z_m], axis=-1)


@dataclass(frozen=True)
class Course:
    """A steady bend plus a sine of bends, over a sine of hills. The default is straight and flat."""

    bend_per_m: float = 0.0
    swing_per_m: float = 0.0
    swing_length_m: float = 400.0
    swing_phase_rad: float = 0.0
    hill_m: float = 0.0
    hill_length_m: float = 500.0
    hill_phase_rad: float = 0.0

    def curvature_per_m(self, s_m: NDArray | float) -> NDArray:
        """Of the reference line; positive in a left bend."""
        phase = 2 * np.pi * np.asarray(s_m) / self.swing_length_m + self.swing_phase_rad
        return self.bend_per_m + self.swing_per_m * np.sin(phase)

    def heading_rad(self, s_m: NDArray | float) -> NDArray:
        """The integral of the curvature."""
        rate = 2 * np.pi / self.swing_length_m
        return self.bend_per_m * s_m - self.swing_per_m / rate * np.cos(rate * s_m + self.swing_phase_rad)

    def around(self, s_m: float) -> Stretch:
        """The stretch that a vehicle at `s_m` sees. It stands level on the slope there."""
        ahead = np.arange(-BEHIND_M, SIGHT_M + 1)
        heading = np.clip(self.heading_rad(s_m + ahead) - self.heading_rad(s_m), -MAX_TURN_RAD, MAX_TURN_RAD)
        path = np.concatenate([[0], np.cumsum(np.exp(0.5j * (heading[1:] + heading[:-1])))])
        path -= path[int(BEHIND_M)]
        rate = 2 * np.pi / self.hill_length_m
        phase = rate * s_m + self.hill_phase_rad
        z = self.hill_m * (np.sin(phase + rate * ahead) - np.sin(phase) - rate * ahead * np.cos(phase))
        return Stretch(s_m + ahead, path.real, path.imag, z, heading)


def random_bend(rng: Generator, least_radius_m: float, greatest_radius_m: float) -> Course:
    """A level bend that is steady, or that begins or ends in sight."""
    bend_per_m = either_sign(rng) / log_uniform(rng, least_radius_m, greatest_radius_m)
    swinging = rng.uniform(0, 0.7) * (rng.random() < 0.6)
    length_m = rng.uniform(3, 8) / abs(bend_per_m)
    return Course(bend_per_m * (1 - swinging), bend_per_m * swinging, length_m, rng.uniform(0, 2 * np.pi))


def random_course(rng: Generator, least_radius_m: float) -> Course:
    """Straight, gently bent or winding; level or hilly."""
    radius_m = {
        "straight": log_uniform(rng, 3000, 30000),
        "gentle": log_uniform(rng, 3 * least_radius_m, 2500),
        "tight": log_uniform(rng, least_radius_m, 3 * least_radius_m),
    }[pick(rng, {"straight": 0.42, "gentle": 0.36, "tight": 0.22})]
    steady = rng.random()
    hill_length_m = rng.uniform(300, 900)
    grade = rng.uniform(0, 0.035) if rng.random() < 0.4 else 0.0
    return Course(
        bend_per_m=either_sign(rng) * steady / radius_m,
        swing_per_m=(1 - steady) / radius_m,
        swing_length_m=rng.uniform(120, 500),
        swing_phase_rad=rng.uniform(0, 2 * np.pi),
        hill_m=grade * hill_length_m / (2 * np.pi),
        hill_length_m=hill_length_m,
        hill_phase_rad=rng.uniform(0, 2 * np.pi),
    )
