"""The curve through the vehicle frame's origin to which all lines of the road run parallel.

Its shape is a heading, and a curvature at each of KNOTS with straight ramps between them. Unlike a polynomial
that is exact in a hairpin, and it lets the far road bend in another way than the near road. Lengths are in
camera heights, and places are complex numbers.
"""

from typing import NamedTuple

import numpy as np

from tpdnet_core.lane import FloatArray
from tpdnet_core.road.sightings import ComplexArray

KNOTS = np.array([0.0, 2.0, 4.0, 6.5, 9.5, 13.0, 18.0, 25.0, 36.0])
"""Distances along the curve."""
_COUNT = 36
_ALONG = 52 * np.linspace(0, 1, _COUNT) ** 1.6
_STEPS = np.diff(_ALONG, prepend=0)
_MAX_TURN_RAD = 2.0
"""The curve straightens out here, so that it never comes back."""


def knot_shares(along: FloatArray) -> FloatArray:
    """(n, knots): what each knot adds to the curvature at these distances."""
    index = np.interp(along, KNOTS, np.arange(len(KNOTS)))
    return np.maximum(1 - np.abs(index[:, None] - np.arange(len(KNOTS))), 0)


_BENDS = knot_shares(_ALONG)
_TURNS = np.c_[np.ones(len(_ALONG)), np.cumsum(knot_shares(_ALONG - _STEPS / 2) * _STEPS[:, None], axis=0)]
_STEP_TURNS = (_TURNS + np.r_[_TURNS[:1], _TURNS[:-1]]) / 2
_LINEAR = np.r_[_STEP_TURNS, _TURNS, np.c_[np.zeros(_COUNT), _BENDS]]
"""From a shape to the direction of each step, the direction at its end, and the curvature there."""
_UP_TO = np.tri(_COUNT)


def direction_terms(along: float) -> FloatArray:
    """What each value of a shape adds to the curve's direction at that distance."""
    return np.array([np.interp(along, _ALONG, turns) for turns in _TURNS.T])


class Across(NamedTuple):
    """Places as seen from the curve."""

    left: FloatArray
    """The distance from the curve. Positive: to its left."""
    unturn: ComplexArray
    """Times this, a move at each place becomes one along the curve, plus i times one to its left."""
    per_shape: FloatArray
    """(..., 1 + knots): how far the curve moves to the left there, for each value of the shape."""


class Spine:
    """The curve of one shape."""

    def __init__(self, shape: FloatArray) -> None:
        """`shape` is the heading, followed by the curvatures."""
        linear = _LINEAR.dot(shape)
        directions = np.exp(1j * np.minimum(np.maximum(linear[: 2 * _COUNT], -_MAX_TURN_RAD), _MAX_TURN_RAD))
        self._steps, self._directions = _STEPS * directions[:_COUNT], directions[_COUNT:]
        self._places, self._curvatures = np.add.accumulate(self._steps), linear[2 * _COUNT :]

    def across(self, places: ComplexArray) -> Across:
        """Where places of any shape lie."""
        own = self._places.view(float).reshape(-1, 2)
        nearness = places.reshape(-1, 1).view(float).dot(own.T) - np.square(np.abs(self._places)) / 2
        nearest = nearness.argmax(1).reshape(places.shape)
        backwards, curvatures = self._directions.conj(), self._curvatures[nearest]
        unturn = backwards[nearest]
        local = (places - self._places[nearest]) * unturn
        ahead, left = local.real, local.imag
        beyond = ahead / np.maximum(1 - curvatures * left, 0.3)
        moves = (backwards[:, None] * self._steps).real * _UP_TO
        per_shape = moves.dot(_STEP_TURNS).take(nearest, 0) + ahead[..., None] * _TURNS.take(nearest, 0)
        return Across(left - curvatures * ahead * beyond / 2, unturn, per_shape)

    def parallel(self, left: float, along: FloatArray) -> ComplexArray:
        """The places that lie `left` of the curve, at these distances along it."""
        before = _ALONG[1:].searchsorted(along)
        beyond, directions = along - _ALONG[before], self._directions[before]
        half_turn = np.exp(0.5j * (self._curvatures[before] * beyond))
        return self._places[before] + directions * half_turn * (beyond + 1j * left * half_turn)
