"""Many lines in one array, so that a step for all of them costs what it would for one."""

from collections.abc import Sequence
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from tpdnet_core.lane import FloatArray

Indices = NDArray[np.intp]
_APART_PX = 1e7
"""Each line's rows are moved this much further than the last one's, so one interpolation serves all."""


class Bundle:
    """The points of line after line, each top first. Every line has a point."""

    def __init__(self, xs: FloatArray, ys: FloatArray, counts: Sequence[int]) -> None:
        self.xs, self.ys, self.counts = xs, ys, counts
        bounds = [0, *accumulate(counts)]
        self.parts = [slice(*pair) for pair in pairwise(bounds)]
        self.firsts: Indices = np.array(bounds[:-1], np.intp)
        self.lasts: Indices = np.array(bounds[1:], np.intp) - 1
        self.owners: Indices = np.arange(len(counts)).repeat(counts)
        """The line of each point."""
        self.tops, self.bottoms = ys[self.firsts], ys[self.lasts]
        self._keys = ys + _APART_PX * self.owners

    @classmethod
    def of(cls, lines: Sequence[FloatArray]) -> "Bundle":
        """From the (n, 2) points of each line, in any order."""
        counts = list(map(len, lines))
        xs, ys = np.concatenate(lines, dtype=float).T if lines else np.zeros((2, 0))
        order = (ys + (_APART_PX * np.arange(len(lines))).repeat(counts)).argsort(kind="stable")
        return cls(xs[order], ys[order], counts)

    def clamped(self, ys: FloatArray, lines: Indices) -> FloatArray:
        """Each row, or the nearest one that its line has. The two arguments broadcast."""
        return np.minimum(np.maximum(ys, self.tops[lines]), self.bottoms[lines])

    def xs_within(self, ys: FloatArray, lines: Indices) -> FloatArray:
        """The x of each line at a row that it has."""
        return np.interp(ys + _APART_PX * lines, self._keys, self.xs)

    def xs_at(self, ys: FloatArray) -> FloatArray:
        """(lines, rows): the x of every line at these rows; NaN beyond its ends."""
        lines = np.arange(len(self.counts))[:, None]
        rows = self.clamped(ys, lines)
        xs = self.xs_within(rows, lines)
        xs[np.abs(rows - ys) > 1e-3] = np.nan
        return xs
