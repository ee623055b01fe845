"""Notices a line that slides away, as along a lorry in a jam, too gently for the filter to refuse it."""

from collections.abc import Mapping, Sequence

from tpdnet_core.lane import Lane
from tpdnet_core.road.result import Side
from tpdnet_core.road.shape import Fit

_STEADY_SHARE, _SLID_SHARE = 0.05, 0.15
"""Of the lane's width, by which the gap between its two lines' near ends may have changed."""
_MEMORY_S = 1.5


class SlideWatch:
    """Where the gap between the sides' near ends changes quickly, the one that has moved more is to blame."""

    def __init__(self) -> None:
        self._places: dict[int, float] = {}
        """By track id: how far left each side's near end was when the gap was last steady."""
        self._gap = 0.0

    def culprit(self, lanes: Sequence[Lane], fit: Fit, usable: Sequence[int]) -> int | None:
        """The index of the line that has slid, if any."""
        sides = [index for index in usable if lanes[index].track_id in self._places]
        moves = {i: abs(float(fit.ground.places[i, 0].imag) - self._places[lanes[i].track_id]) for i in sides}
        if len(sides) < 2 or abs(_gap(fit, *sides[:2]) / self._gap - 1) < _SLID_SHARE:
            return None
        return max(moves, key=moves.__getitem__)

    def remember(self, lanes: Sequence[Lane], fit: Fit, sides: Mapping[Side, int], step_s: float) -> None:
        """Take a frame in which both sides are seen. A `step_s` of 0 starts afresh."""
        gap = _gap(fit, *sides.values())
        places = {lanes[index].track_id: float(fit.ground.places[index, 0].imag) for index in sides.values()}
        if places.keys() != self._places.keys() or not step_s:
            self._places, self._gap = places, gap
        elif abs(gap / self._gap - 1) < _STEADY_SHARE:
            self._places = places
        self._gap += (gap - self._gap) * min(step_s / _MEMORY_S, 1.0)


def _gap(fit: Fit, one: int, other: int) -> float:
    return abs(float(fit.across.left[one, 0] - fit.across.left[other, 0])) + 1e-9
