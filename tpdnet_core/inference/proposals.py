"""The one array that every runtime returns for an image, by name."""

from typing import NamedTuple

import numpy as np

from tpdnet_core.geometry import ROWS
from tpdnet_core.lane import FloatArray


class ProposalDetails(NamedTuple):
    """What a detailed model adds. Probabilities of (M,), unless said."""

    quality: FloatArray
    """The expected IoU with its line."""
    edge: FloatArray
    """Of a road's edge, against paint."""
    yellow: FloatArray
    double: FloatArray
    framing: FloatArray
    """(M, 3), the same in each row; see `RoadFinder`."""
    seen: FloatArray
    """(M, N)."""
    error: FloatArray
    """(M, N): the expected absolute error of x."""


class Proposals(NamedTuple):
    """One image's M candidates, in unit coordinates."""

    confidence: FloatArray
    dashed: FloatArray
    """Probability of a dashed line, against a solid one."""
    start: FloatArray
    """Height of the near end."""
    end: FloatArray
    """Height of the far end."""
    xs: FloatArray
    """(M, N)."""
    details: ProposalDetails | None = None

    @classmethod
    def unpack(cls, packed: FloatArray) -> "Proposals":
        """From an array with a row for each candidate, whose columns are in the order of the fields."""
        summary, xs, traits, framing, seen, error = np.split(packed, np.cumsum([4, ROWS, 4, 3, ROWS]), axis=1)
        confidence, dashed, start, end = summary.T
        if not traits.size:
            return cls(confidence, dashed, start, end, xs)
        quality, edge, yellow, double = traits.T
        details = ProposalDetails(quality, edge, yellow, double, framing, seen, error)
        return cls(confidence, dashed, start, end, xs, details)
