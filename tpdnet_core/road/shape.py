"""Fits one shape, and the camera's pitch, to what is seen of all lines: the Kalman filter's correction.

A wrong pitch makes the lines fan out or close in, which no sideways shift of theirs can explain. The errors
along a line are much alike, so they have a full covariance, and a short stretch says little about the road
beyond it. A line that still does not fit, such as a fork, counts for less. Lengths are in camera heights.
"""

import math
from functools import lru_cache
from itertools import compress
from operator import truediv
from typing import NamedTuple

import numpy as np
import scipy
from numpy.typing import NDArray

from tpdnet_core.lane import FloatArray, Lane, LaneType
from tpdnet_core.road.belief import BENDS, BIAS, HILL, LINES, SHAPE, SWING, Belief
from tpdnet_core.road.sightings import GroundPlaces, Sightings
from tpdnet_core.road.spine import Across, Spine

_FITTED = np.s_[:, ::2]
_ALIKE_LOG_RANGE = 0.6
"""Errors are alike between points whose distances differ by less than this in their logarithm."""
_OWN_SHARE = 0.3
"""Of a point's standard deviation, the part that it shares with no other."""
_SPLAY_RAD = {"ego": 0.003, "outer": 0.005, "edge": 0.012}
"""By how much the direction of a line may differ from the road's."""
_UNMODELLED = 2e-4
"""Times the squared distance: how far a real road departs from any flat shape."""
_USUAL_MISFIT = 8.0
"""The chi-square from which a line counts for less."""
_OUTVOTED = 3.0
_LEAST_TRUST = 1e-3
"""Enough to place a line, and too little for it to bend the road."""
_MAX_WEIGHINGS, _SETTLED_TRUST = 5, 0.7
_MAX_STEPS = 4
_SETTLED_RAD, _SETTLED_CURVATURE = 0.006, 0.01
"""A step that changes the pitch and the bends by less than this is the last."""
_FIRST_CURVATURES = (0.02, 0.006, 0.003, 0.001)
"""While a shape is first sought, it may be off by this curvature, so that the near road leads."""
_ROUGH = 0.002
"""So rough a shape says nothing of the pitch."""
_identity = lru_cache(maxsize=32)(np.eye)


class Fit(NamedTuple):
    """The (lines, points) sightings against the shape."""

    shape: FloatArray
    """That of the last step's start, like `ground` and `across`."""
    ground: GroundPlaces
    across: Across
    seen: NDArray[np.bool_]
    std: FloatArray
    """How far to the side each place may be off."""
    misfits: list[float]
    """Of each line: 1 or less for a line that fits as well as usual."""


def find_shape(belief: Belief, sightings: Sightings, pitch_rad: float) -> Fit:
    """Fit a road of which nothing is known, starting from that correction of the pitch."""
    belief.forget_shape()
    start = belief.mean.copy()
    start[BIAS] += pitch_rad - belief.pitch_rad
    for curvature in _FIRST_CURVATURES:
        start = _step(belief, sightings, start, 1.0, curvature)[0]
        belief.forget_shape(like=start)
    return fit_shape(belief, sightings, 1.0, start)


def fit_shape(belief: Belief, sightings: Sightings, weight: float, start: FloatArray | None = None) -> Fit:
    """Correct `belief`, which has room for the lines. `weight` is the share of the frame that is news."""
    mean = belief.mean if start is None else start
    for _ in range(_MAX_STEPS):
        former, (mean, covariance, fit) = mean, _step(belief, sightings, mean, weight)
        change = list(map(abs, (mean - former).tolist()))
        if change[BIAS] + change[SWING] < _SETTLED_RAD and max(change[BENDS]) < _SETTLED_CURVATURE:
            break
    belief.mean, belief.covariance = mean, covariance
    return fit


def _step(
    belief: Belief, sightings: Sightings, start: FloatArray, weight: float, curvature: float = 0.0
) -> tuple[FloatArray, FloatArray, Fit]:
    """One step of Gauss-Newton from `start`: the mean, the covariance, and the sightings at `start`."""
    ground = sightings.ground(start.item(BIAS) + start.item(SWING))
    across = Spine(start[SHAPE]).across(ground.places)
    seen = np.array(sightings.is_seen)[:, None] & ground.in_range
    (std, weighting_std), count, size = sightings.std(ground), len(seen), len(start)

    # The last column is what the others have to explain.
    ranges, counts = ground.ranges[_FITTED], seen[_FITTED].astype(float)
    terms = np.zeros((*ranges.shape, size + 1))
    if curvature < _ROUGH:
        per_pitch = (sightings.per_pitch(ground) * across.unturn).imag[_FITTED]
        terms[..., BIAS] = terms[..., SWING] = per_pitch
        terms[..., HILL] = per_pitch * ranges
    terms[..., SHAPE] = across.per_shape[_FITTED]
    linear = start - belief.mean
    linear[HILL] = -belief.mean[HILL]
    terms[..., -1] = across.left[_FITTED] + terms[..., :LINES] @ linear[:LINES]
    terms[..., LINES:-1] = _identity(count)[:, None]
    terms *= counts[..., None]
    errors = _error_covariance(sightings, ranges, weighting_std[_FITTED], counts, curvature)
    squares = np.array([line.T.dot(solve(error, line)) for line, error in zip(terms, errors, strict=True)])

    information, trust = solve(belief.covariance, _identity(size)), sightings.trust
    is_fitted = [bool(near) and own == 1 for near, own in zip(counts[:, 0].tolist(), trust, strict=True)]
    change = np.full(size + 1, -1.0)
    for _ in range(_MAX_WEIGHINGS):
        total = np.dot([weight * each for each in trust], squares.reshape(count, -1)).reshape(size + 1, -1)
        system = information + total[:-1, :-1]
        change[:-1] = solve(system, total[-1, :-1])
        chi_squares = squares.reshape(-1, size + 1).dot(change).reshape(count, -1).dot(change)
        misfits = (chi_squares / _USUAL_MISFIT).tolist()
        former, trust = trust, _trust(sightings.trust, misfits, is_fitted)
        if min(map(truediv, trust, former)) > _SETTLED_TRUST:
            break
    if curvature >= _ROUGH:
        change[:HILL] = linear[:HILL]
    fit = Fit(start[SHAPE], ground, across, seen, std, misfits)
    return belief.mean + change[:-1], solve(system, _identity(size)), fit


def solve(positive: FloatArray, known: FloatArray) -> FloatArray:
    """For a positive definite matrix. At these sizes numpy's own takes several times as long."""
    solved: FloatArray = scipy.linalg.lapack.dposv(positive, known)[1]
    return solved


def _trust(own: list[float], misfits: list[float], is_fitted: list[bool]) -> list[float]:
    """From 0 to 1 for each line. It falls for a bad fit, and sooner where two other lines agree."""
    second_best = max(sorted(compress(misfits, is_fitted))[:2], default=0.0)
    return [
        _LEAST_TRUST + trust * max(misfit, 1) ** -1.5 / (1 + _OUTVOTED * max(misfit - second_best, 0)) ** 2
        for trust, misfit in zip(own, misfits, strict=True)
    ]


def _error_covariance(
    sightings: Sightings, ranges: FloatArray, std: FloatArray, counts: FloatArray, curvature: float
) -> FloatArray:
    """(lines, points, points). A point whose `counts` is 0 is independent of all others."""
    squared = np.square(ranges)
    variance = np.square(std) + np.square((_UNMODELLED + curvature) * squared)
    logs = np.log(1 + squared) / (math.sqrt(8) * _ALIKE_LOG_RANGE)
    alike = np.exp(-np.square(logs[..., None] - logs[:, None]))
    splay = np.array([[_splay_rad(lane)] for lane in sightings.lanes]) * ranges * counts
    shared = np.sqrt(variance) * counts
    covariance: FloatArray = alike * shared[..., None] * shared[:, None] + splay[..., None] * splay[:, None]
    covariance.reshape(len(std), -1)[:, :: std.shape[1] + 1] += _OWN_SHARE**2 * variance
    return covariance


def _splay_rad(lane: Lane) -> float:
    return _SPLAY_RAD["edge" if lane.type == LaneType.EDGE else "ego" if abs(lane.position) == 1 else "outer"]
