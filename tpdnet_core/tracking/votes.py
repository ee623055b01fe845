"""What a tracked line is, by the votes of its recent detections."""

import math
from collections import defaultdict
from typing import Any

from tpdnet_core.lane import Lane, LaneColour, LaneType

Kind = tuple[LaneType, LaneColour, bool | None]
"""The `type`, `colour` and `double` of a Lane."""
_MEMORY_S = 0.7
_UNKNOWN: Kind = (LaneType.UNKNOWN, LaneColour.UNKNOWN, None)


class Votes:
    """A detection that does not know a property has no vote on it."""

    def __init__(self) -> None:
        self.result = _UNKNOWN
        self._counts: dict[Kind, float] = {}

    def add(self, lane: Lane, step_s: float) -> None:
        counts, kept = self._counts, math.exp(-step_s / _MEMORY_S)
        kind = lane.type, lane.colour, lane.double
        for other in counts:
            counts[other] *= kept
        counts[kind] = counts.get(kind, 0.0) + lane.confidence
        if kind != self.result:  # A vote for the winner changes nothing.
            self.result = self._winner()

    def _winner(self) -> Kind:
        paint = {kind: count for kind, count in self._counts.items() if kind[0] != LaneType.EDGE}
        if not paint or 2 * sum(paint.values()) < sum(self._counts.values()):
            return LaneType.EDGE, LaneColour.UNKNOWN, None
        return _most(paint, 0), _most(paint, 1), _most(paint, 2)


def _most(counts: dict[Kind, float], index: int) -> Any:
    totals = defaultdict[Any, float](float)
    for kind, count in counts.items():
        if kind[index] != _UNKNOWN[index]:
            totals[kind[index]] += count
    return max(totals, key=totals.__getitem__, default=_UNKNOWN[index])
