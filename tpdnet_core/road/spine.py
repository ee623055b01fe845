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
_ALONG = 52 * np.linspace(0, 1, 36) ** 1.6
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


def direction_terms(along: float) -> FloatArray:
    """What each value of a shape adds to the curve's direction at that distance."""
    return np.array([np.interp(along, _ALONG, turns) for turns in _TURNS.T])


class Across(NamedTuple):
    """Places as seen from the curve."""

    left: FloatArray
    """The distance from the curve. Positive: to its left."""
    along: FloatArray
    directions: ComplexArray
    """Of the curve beside each place."""
    per_shape: FloatArray
    """(..., 1 + knots): how far the curve moves to the left there, for each value of the shape."""


class Spine:
    """The curve of one shape."""

    def __init__(self, shape: FloatArray) -> None:
        """`shape` is the heading, followed by the curvatures."""
        self._steps = _STEPS * _direction(_STEP_TURNS @ shape)
        self._places, self._directions = self._steps.cumsum(), _direction(_TURNS @ shape)
        self._curvatures = _BENDS @ shape[1:]

    def across(self, places: ComplexArray) -> Across:
        """Where places of any shape lie."""
        gaps = places[..., None] - self._places
        nearest = (gaps.real**2 + gaps.imag**2).argmin(axis=-1)
        directions, curvatures = self._directions[nearest], self._curvatures[nearest]
        local = (places - self._places[nearest]) * directions.conj()
        beyond = local.real / np.maximum(1 - curvatures * local.imag, 0.3)
        moves = ((self._steps[:, None] * _STEP_TURNS).cumsum(axis=0) * self._directions.conj()[:, None]).real
        return Across(
            left=local.imag - curvatures * local.real * beyond / 2,
            along=_ALONG[nearest] + beyond,
            directions=directions,
            per_shape=moves[nearest] + local.real[..., None] * _TURNS[nearest],
        )

    def parallel(self, left: float | FloatArray, along: FloatArray) -> ComplexArray:
        """The places that lie `left` of the curve, at these distances along it."""
        before = _ALONG[1:].searchsorted(along)
        beyond, directions = along - _ALONG[before], self._directions[before]
        turn = 1j * self._curvatures[before] * beyond
        return self._places[before] + directions * (beyond * np.exp(turn / 2) + 1j * left * np.exp(turn))


def _direction(headings: FloatArray) -> ComplexArray:
    return np.exp(1j * np.minimum(np.maximum(headings, -_MAX_TURN_RAD), _MAX_TURN_RAD))
