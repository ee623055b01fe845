"""What one frame shows of its lines, as rays, and where those meet the ground at any pitch.

Lengths are in camera heights, so that the same constants suit a lorry and a toy car. A place on the ground is
the complex number x + iy.
"""

import cmath
import math
import re
from collections.abc import Container, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tpdnet_core.lane import FloatArray, Lane, LaneType
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.mounting import Mounting

ComplexArray = NDArray[np.complexfloating]

MAX_RANGE = 45.0
"""Here a tenth of a degree of pitch moves a point by 8 % of its distance."""
_SAMPLES = np.linspace(1, 0, 23) ** 1.8
"""From a line's near end (1) to its far end (0), closer together where a row spans more road."""
_HORIZONS = np.sinh(np.linspace(-0.8, 4.2, 40)) / 12
"""How far above two lines the horizon may be, as shares of their height in the picture."""
_MAX_SPREAD = 0.3
_STRAY_TRUST = 0.02
_GUESS_STDS = 2.0
"""From about so many usual standard deviations, a point is a guess."""
_BETWEEN = np.array([1 - _SAMPLES, _SAMPLES])
_RUN = re.compile(b"\x01+")
_USUAL_STD_RAD, _USUAL_STD_HEIGHTS = 0.003, 0.02
"""The two parts of a line's error, where the detector does not estimate it."""


class GroundPlaces(NamedTuple):
    """The (lines, points) places of sightings at one pitch."""

    places: ComplexArray
    """In the vehicle frame. Finite, but without meaning where out of range."""
    in_range: NDArray[np.bool_]
    ranges: FloatArray
    """Ahead of the camera."""
    from_camera: ComplexArray


class Sightings:
    """The same number of points on each line, along the stretch of it that is seen."""

    def __init__(
        self,
        lanes: Sequence[Lane],
        camera: Camera,
        mounting: Mounting,
        yaw_rad: float,
        strays: Container[int],
        is_strict: bool,
    ) -> None:
        """`yaw_rad` is added to the mounting's. `strays` are the ids of lines that are probably wrong.

        `is_strict`: let unsure points count for still less. That gives a truer mean, and a shakier frame.
        """
        self.lanes, self._is_strict = lanes, is_strict
        self.trust = [_STRAY_TRUST if lane.track_id in strays else 1.0 for lane in lanes]
        stretches = [_seen_stretch(lane) for lane in lanes]
        self.is_seen = [is_seen for _, _, is_seen in stretches]
        """False for a line that is predicted or wholly hidden."""
        pixels, std_px = np.empty((len(lanes), len(_SAMPLES), 2)), np.zeros((len(lanes), len(_SAMPLES)))
        pixels[..., 1] = ys = np.array([stretch[:2] for stretch in stretches]).dot(_BETWEEN)
        for index, (lane, rows) in enumerate(zip(lanes, ys, strict=True)):
            pixels[index, :, 0] = np.interp(rows, lane.points[::-1, 1], lane.points[::-1, 0])
            if lane.evidence is not None:
                std_px[index] = np.interp(rows, lane.evidence.ys, lane.evidence.std_px)
        rays = camera.rays(pixels)
        self._std_rad = std_px * rays[..., 2] / camera.fx
        turned = rays.reshape(-1, 3).dot(_unturned(mounting)).view(complex).reshape(pixels.shape)
        self._profile, self._left = turned[..., 0], turned[..., 1]
        """Of each ray: x + iz, and iy."""
        self._facing = cmath.exp(1j * (mounting.yaw_rad + yaw_rad))
        self._origin = complex(mounting.x_m, mounting.y_m) / mounting.height_m

    def ground(self, pitch_rad: float) -> GroundPlaces:
        """`pitch_rad` is added to the mounting's."""
        profile = self._profile * cmath.exp(-1j * pitch_rad)
        forward, down = profile.real, -profile.imag
        in_range = down * MAX_RANGE > np.abs(forward)
        ahead = np.divide(forward + self._left, down, where=in_range, out=np.zeros(down.shape, complex))
        turned = ahead * self._facing
        return GroundPlaces(turned + self._origin, in_range, ahead.real, turned)

    def per_pitch(self, ground: GroundPlaces) -> ComplexArray:
        """How far each place moves back for a radian of pitch."""
        return self._facing + ground.from_camera * ground.ranges

    def std(self, ground: GroundPlaces) -> tuple[FloatArray, FloatArray]:
        """(lines, points) each: how far to the side each place may be off, and the same for weighting it.

        An unsure point is a guess, as between two dashes. A guess is off in the same way frame after frame,
        so it counts for much less than its deviation says.
        """
        distances = np.sqrt(1 + np.square(np.abs(ground.from_camera)))
        flatness = np.sqrt(1 + np.square(ground.places.imag[:, :1] / 2))
        usual = flatness * (_USUAL_STD_HEIGHTS + _USUAL_STD_RAD * distances)
        stated = self._std_rad * distances
        doubt = np.square(stated / usual)
        std = np.where(stated > 0, stated * (1 + doubt / _GUESS_STDS**2), usual)
        return std, np.maximum(std, stated * (1 + doubt)) if self._is_strict else std

    def parallel_pitch_rad(self) -> float | None:
        """What to add to the mounting's pitch, by however much that is wrong. None without two lines."""
        usable = np.array(self.is_seen)[:, None] & (self._profile.real > 0.05)
        lines = [
            (lane, np.array([profile[seen].imag, left[seen]]) / profile[seen].real)
            for lane, seen, profile, left in zip(
                self.lanes, usable, self._profile, self._left.imag, strict=True
            )
            if seen.sum() > 2
        ]
        found = [
            (sum(2 if lane.type == LaneType.EDGE else abs(lane.position) for lane in (one, other)), pitch_rad)
            for (one, one_rays), (other, other_rays) in pairwise(lines)
            if (pitch_rad := _parallel_pitch_rad(one_rays, other_rays)) is not None
        ]
        return min(found)[1] if found else None


def _parallel_pitch_rad(left: FloatArray, right: FloatArray) -> float | None:
    """The pitch at which two lines keep their distance best. Each is (2, n): how far up and left its rays go.

    Every pitch is tried, since in a bend a wrong pitch and a tighter bend look much alike.
    """
    top, bottom = max(left[0, -1], right[0, -1]), min(left[0, 0], right[0, 0])
    if min(left[0, -1], right[0, -1]) <= max(left[0, 0], right[0, 0]):
        return None
    pitches = math.atan(top) + (math.atan(top) - math.atan(bottom)) * _HORIZONS
    turns = np.exp(-1j * pitches)[:, None]
    profiles = [(1 + 1j * rays[0]) * turns for rays in (left, right)]
    one, other = (
        (profile.real + 1j * rays[1]) / np.maximum(-profile.imag, 1e-3)
        for profile, rays in zip(profiles, (left, right), strict=True)
    )
    # From each point of one line to the nearest piece of the other, where it lies beside that piece.
    pieces = np.diff(other)[:, None] + 1e-9
    local = (one[..., None] - other[:, None, :-1]) / pieces
    gaps = np.where(np.abs(local.real - 0.5) < 0.7, local.imag * np.abs(pieces), np.inf)
    gaps = np.take_along_axis(gaps, np.abs(gaps).argmin(axis=2)[..., None], axis=2)[..., 0]
    weights = np.isfinite(gaps) & (gaps > 0) & (one.real < MAX_RANGE / 2)
    logs, counts = np.log(np.where(weights, gaps, 1)), weights.sum(axis=1)
    spreads = (logs**2).sum(axis=1) / (counts + 1e-9) - (logs.sum(axis=1) / (counts + 1e-9)) ** 2
    # Far from the true pitch everything shrinks, so the spread is taken against that of the distances.
    extents = np.log(np.abs(one[:, : len(left[0]) * 2 // 3]) + 1).var(axis=1)
    scores = np.where(counts > 3, spreads / extents, np.inf)
    return float(pitches[scores.argmin()]) if scores.min() < _MAX_SPREAD else None


@lru_cache(maxsize=4)
def _unturned(mounting: Mounting) -> FloatArray:
    """From optical rays to their x, z, 0 and y in the vehicle frame, but for the yaw."""
    x, y, z = replace(mounting, yaw_rad=0.0).rotation
    return np.column_stack([x, z, np.zeros(3), y])


def _seen_stretch(lane: Lane) -> tuple[float, float, bool]:
    """Its top and bottom rows, and whether any of it is seen.

    Of a line that comes into sight again beyond a vehicle, only the longest stretch in the picture is taken.
    """
    top, bottom = lane.points.item(-1, 1), lane.points.item(0, 1)
    if lane.evidence is None:
        return top, bottom, not lane.predicted
    longest, row = (top, bottom, False), lane.evidence.ys.item
    for run in _RUN.finditer((lane.evidence.seen >= 0.5).tobytes()):
        first, last = max(row(run.start()), top), min(row(run.end() - 1), bottom)
        if last - first > (longest[1] - longest[0]) * longest[2]:
            longest = first, last, True
    return *longest[:2], longest[2] and not lane.predicted
