"""Each fitted line in metres: its points, a cubic, and how sure that is."""

import math
from collections.abc import Sequence

import numpy as np

from tpdnet_core.lane import FloatArray
from tpdnet_core.road.belief import LINES, SHAPE, Belief
from tpdnet_core.road.result import GroundLane
from tpdnet_core.road.shape import Fit
from tpdnet_core.road.sightings import ComplexArray, Sightings
from tpdnet_core.road.spine import Spine

LEAST_STD = 0.015
"""In camera heights: what no number of frames averages away, such as half a degree of roll."""
_PULL_SHARE = 0.018
"""A point is drawn onto the shape from up to about this share of its distance."""
_BEFORE = np.array([0.0, 0.35, 0.7])
"""Where the shape stands in for a line, as shares of the way from the vehicle to its first point."""
_RIDGE = 1e-9 * np.eye(4)


def ground_lanes(
    belief: Belief, spine: Spine, sightings: Sightings, fit: Fit, height_m: float, ages_s: Sequence[float]
) -> dict[int, GroundLane]:
    """By their index in `sightings`. A line is left out where less than two of its points are in range."""
    ground, across, lefts = sightings.ground(belief.pitch_rad), fit.across, belief.mean[LINES:, None]
    # The shape has hardly moved since the fit, so a place is off it by what is left after the linear change.
    moved = ((ground.places - fit.ground.places) * across.directions.conj()).imag
    misses = across.left + moved - across.per_shape @ (belief.mean[SHAPE] - fit.shape) - lefts
    unfitted = ~fit.seen.any(axis=1, keepdims=True)
    lefts, misses = lefts + unfitted * misses[:, :1], misses - unfitted * misses[:, :1]
    pulled = misses / (1 + np.square(np.square(misses / (_PULL_SHARE * np.hypot(1, ground.ranges)))))
    places = (ground.places - 1j * across.directions * pulled) * height_m
    xs = np.where(ground.in_range & fit.ground.in_range, places.real, -np.inf)
    kept = xs > -np.inf
    kept[:, 1:] = xs[:, 1:] > np.maximum.accumulate(xs, axis=1)[:, :-1]

    before = spine.parallel(lefts, _BEFORE * np.clip(across.along[:, :1], 0, 40)) * height_m
    cubics = _cubics(np.hstack([before, places]), np.hstack([np.ones(before.shape), kept])).tolist()
    stds = (np.hypot(_std(belief, fit), misses - pulled) * height_m).tolist()
    points, lines = places.view(float).reshape(*places.shape, 2), {}
    for index, lane in enumerate(sightings.lanes):
        if len(points_m := points[index, kept[index]]) < 2:
            continue
        seen = (kept[index] & fit.seen[index]).nonzero()[0].tolist()
        near, far = (
            (float(xs[index, seen[i]]), stds[index][seen[i]]) if seen else (math.nan,) * 2 for i in (0, -1)
        )
        offset_std_m = math.hypot(belief.std(LINES + index), LEAST_STD) * height_m if seen else math.nan
        lines[index] = GroundLane(
            points_m,
            *(
                lane.confidence,
                lane.type,
                lane.track_id,
                lane.position,
                lane.predicted,
                lane.colour,
                lane.double,
            ),
            cubic=tuple(cubics[index]),
            offset_std_m=offset_std_m,
            near_m=near[0],
            near_std_m=near[1],
            far_m=far[0],
            far_std_m=far[1],
            age_s=ages_s[index],
        )
    return lines


def _std(belief: Belief, fit: Fit) -> FloatArray:
    """(lines, points): of each line's place, across it."""
    covariance, terms = belief.covariance, fit.across.per_shape
    variance = ((terms @ covariance[SHAPE, SHAPE] + 2 * covariance[LINES:, None, SHAPE]) * terms).sum(axis=2)
    return np.sqrt(np.maximum(variance + covariance.diagonal()[LINES:, None], 0) + LEAST_STD**2)


def _cubics(places_m: ComplexArray, weights: FloatArray) -> FloatArray:
    """(lines, 4) coefficients, by least squares."""
    scales = np.maximum((np.abs(places_m.real) * weights).max(axis=1, keepdims=True), 1e-3)
    powers = np.ones((len(places_m), 4, places_m.shape[1]))
    powers[:, 1:] = (places_m.real / scales)[:, None]
    powers = powers.cumprod(axis=1)
    weighted = powers * weights[:, None]
    solved = np.linalg.solve(
        weighted @ powers.transpose(0, 2, 1) + _RIDGE, weighted @ places_m.imag[..., None]
    )
    return solved[..., 0] / scales ** np.arange(4)
