"""What a tracked line is, by the votes of its recent detections."""

import math
from collections import defaultdict
from typing import Any

from tpdnet_core.lane import Lane, LaneColour, LaneType

_MEMORY_S = 0.7
_UNKNOWN = {"type": LaneType.UNKNOWN, "colour": LaneColour.UNKNOWN, "double": None}


class Votes:
    """A detection that does not know a property has no vote on it."""

    def __init__(self) -> None:
        self._counts: dict[str, dict[Any, float]] = defaultdict(dict)

    def add(self, lane: Lane, step_s: float) -> None:
        cast: dict[str, Any] = {"is_edge": lane.type == LaneType.EDGE}
        if not cast["is_edge"]:
            cast |= {name: value for name in _UNKNOWN if (value := getattr(lane, name)) is not _UNKNOWN[name]}
        kept = math.exp(-step_s / _MEMORY_S)
        for name, value in cast.items():
            counts = self._counts[name] = {other: n * kept for other, n in self._counts[name].items()}
            counts[value] = counts.get(value, 0.0) + lane.confidence

    def result(self) -> dict[str, Any]:
        """The `type`, `colour` and `double` of a Lane."""
        winners = {name: max(counts, key=counts.__getitem__) for name, counts in self._counts.items()}
        return _UNKNOWN | ({"type": LaneType.EDGE} if winners.pop("is_edge", False) else winners)
