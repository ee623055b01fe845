"""Each fitted line in metres: its points, a cubic, and how sure that is."""

import math
from collections.abc import Sequence
from operator import and_

import numpy as np

from tpdnet_core.lane import FloatArray
from tpdnet_core.road.belief import CURVATURE, HEADING, LINES, SHAPE, Belief
from tpdnet_core.road.result import GroundLane
from tpdnet_core.road.shape import Fit, solve
from tpdnet_core.road.sightings import ComplexArray, Sightings

LEAST_STD = 0.015
"""In camera heights: what no number of frames averages away, such as half a degree of roll."""
_PULL_SHARE = 0.018
"""A point is drawn onto the shape from up to about this share of its distance."""
_NEAR = 2.0
"""A cubic's errors count in inverse proportion to their distance plus this."""
_LIKE_SHAPE = np.eye(3, 4) * (0.1, 0.1, 1.0, 0.0)
"""How much a cubic's terms hold to the shape at the vehicle, which settles those of a short line."""


def ground_lanes(
    belief: Belief, sightings: Sightings, fit: Fit, height_m: float, ages_s: Sequence[float]
) -> dict[int, GroundLane]:
    """By their index in `sightings`. A line is left out where less than two of its points are in range."""
    ground, across, lefts = sightings.ground(belief.pitch_rad), fit.across, belief.mean[LINES:, None]
    # The shape has hardly moved since the fit, so a place is off it by what is left after the linear change.
    terms = across.per_shape.reshape(-1, len(fit.shape))
    moved = ((ground.places - fit.ground.places) * across.unturn).imag
    left = across.left + moved - terms.dot(belief.mean[SHAPE] - fit.shape).reshape(moved.shape)
    seen = fit.seen.tolist()
    lefts = np.where([[any(line)] for line in seen], lefts, left[:, :1])
    misses = left - lefts
    pulled = misses / (1 + np.square(np.square(misses / _PULL_SHARE) / (1 + np.square(ground.ranges))))
    places = ground.places - 1j * pulled * across.unturn.conj()
    xs = np.where(ground.in_range & fit.ground.in_range, places.real, -np.inf)
    kept = xs > -np.inf
    kept[:, 1:] = xs[:, 1:] > np.maximum.accumulate(xs, 1)[:, :-1]

    cubics = _cubics(belief, lefts, places, kept, height_m)
    variances = _variances(belief, terms) + np.square(misses - pulled)
    points, lines = (places * height_m).view(float).reshape(*places.shape, 2), {}
    for index, (lane, is_kept) in enumerate(zip(sightings.lanes, kept.tolist(), strict=True)):
        if is_kept.count(True) < 2:
            continue
        near_m = far_m = near_std_m = far_std_m = offset_std_m = math.nan
        if measured := [point for point, both in enumerate(map(and_, is_kept, seen[index])) if both]:
            near_m, far_m = points.item(index, measured[0], 0), points.item(index, measured[-1], 0)
            near_std_m = _std_m(variances.item(index, measured[0]), height_m)
            far_std_m = _std_m(variances.item(index, measured[-1]), height_m)
            offset_std_m = _std_m(belief.covariance.item(LINES + index, LINES + index), height_m)
        lines[index] = GroundLane(
            points[index].compress(kept[index], 0),
            confidence=lane.confidence,
            type=lane.type,
            track_id=lane.track_id,
            position=lane.position,
            predicted=lane.predicted,
            colour=lane.colour,
            double=lane.double,
            cubic=cubics[index],
            offset_std_m=offset_std_m,
            near_m=near_m,
            near_std_m=near_std_m,
            far_m=far_m,
            far_std_m=far_std_m,
            age_s=ages_s[index],
        )
    return lines


def _variances(belief: Belief, terms: FloatArray) -> FloatArray:
    """(lines, points): of each line's place, across it."""
    covariance, shape = belief.covariance, (len(belief.mean) - LINES, -1, terms.shape[1])
    shared = terms.dot(covariance[SHAPE, SHAPE]).reshape(shape) + 2 * covariance[LINES:, None, SHAPE]
    return np.add.reduce(shared * terms.reshape(shape), 2) + covariance.diagonal()[LINES:, None]


def _std_m(variance: float, height_m: float) -> float:
    return math.sqrt(max(variance, 0) + LEAST_STD**2) * height_m


def _cubics(
    belief: Belief, lefts: FloatArray, places: ComplexArray, kept: np.ndarray, height_m: float
) -> list[tuple[float, ...]]:
    """Each line's coefficients in metres. A cubic starts beside the vehicle, where the shape has its line."""
    heading_rad, curvature = belief.mean[HEADING : CURVATURE + 1].tolist()
    starts, xs, rows = lefts / math.cos(heading_rad), places.real, np.empty((4, *places.shape))
    weights = kept / (_NEAR + np.abs(xs))
    np.multiply(weights, xs, rows[0])
    np.multiply(rows[0], xs, rows[1])
    np.multiply(rows[1], xs, rows[2])
    np.multiply(weights, places.imag - starts, rows[3])
    usual = _LIKE_SHAPE.copy()
    usual[0, 3], usual[1, 3] = usual[0, 0] * math.tan(heading_rad), usual[1, 1] * curvature / 2
    squares = rows[:3].transpose(1, 0, 2) @ rows.transpose(1, 2, 0) + usual
    solved = (solve(line[:, :3], line[:, 3]).tolist() for line in squares)
    return [
        (a * height_m, b, c / height_m, d / height_m**2)
        for (a,), (b, c, d) in zip(starts.tolist(), solved, strict=True)
    ]
