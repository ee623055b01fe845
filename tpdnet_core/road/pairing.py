"""Which lines would bound the ego lane by one frame alone. Lengths are in camera heights."""

from collections.abc import Sequence, Set
from typing import NamedTuple

from tpdnet_core.lane import Lane, LaneType
from tpdnet_core.road.result import Side

SIDES = (Side.LEFT, Side.RIGHT)
_ALIKE_WIDTHS = 0.15
_EDGE_WIDTH_SHARE = 0.9
"""Of the widest lane. Further from the line, an edge has parked cars or another lane before it."""


class Widths(NamedTuple):
    """Of a plausible lane."""

    least: float
    most: float
    stated: float
    """0: none."""
    height_m: float
    """The unit, for reasons."""


def nearest_pair(
    lanes: Sequence[Lane], lefts: dict[int, float], guesses: Set[int], widths: Widths
) -> tuple[dict[Side, int], str]:
    """The lines that bound the lane by this frame alone, or one painted line and why it has no partner.

    Of two lines that are too close, those among the `guesses` are passed over, or else both.
    """
    outward = sorted(lefts, key=lambda index: abs(lefts[index]))
    on_left, on_right = [i for i in outward if lefts[i] > 0], [i for i in outward if lefts[i] <= 0]
    reason, skipped = "", 0
    while on_left and on_right and lefts[on_left[0]] - lefts[on_right[0]] < widths.least:  # as rails are
        reason, nearest_two = implausible(lefts[on_left[0]] - lefts[on_right[0]], widths), (on_left, on_right)
        for lines in [each for each in nearest_two if each[0] in guesses] or nearest_two:
            del lines[0]
            skipped += 1
    nearest = {side: lines[0] for side, lines in zip(SIDES, (on_left, on_right), strict=True) if lines}
    painted = {side: index for side, index in nearest.items() if lanes[index].type != LaneType.EDGE}
    if nearest and not painted:
        return {}, reason or "no painted line: only the road's edges are seen"
    if len(nearest) < 2:
        missing = " or ".join(side.name.lower() for side in SIDES if side not in nearest)
        return {} if skipped else painted, reason or f"no line on the {missing}"
    left, right = nearest.values()
    ranks = [lanes[index].position - (lanes[index].position > 0) for index in (left, right)]
    if len(painted) < 2:
        widths = widths._replace(most=_EDGE_WIDTH_SHARE * widths.most)
    reason = implausible(lefts[left] - lefts[right], widths)
    if not reason and len(painted) == 2 and ranks[1] - ranks[0] > 1 + skipped:
        reason = "a line is missed between the nearest two"
    if reason:
        return dict([min(painted.items(), key=lambda each: abs(lefts[each[1]]))]), reason
    return nearest, ""


def rests_on_a_guess(
    pair: dict[Side, int], lanes: Sequence[Lane], lefts: dict[int, float], guesses: Set[int]
) -> bool:
    """Whether a painted side is a guess that no sure line, one such lane further out, bears out."""
    width = lefts[pair[Side.LEFT]] - lefts[pair[Side.RIGHT]] if len(pair) == 2 else 0.0
    sure = [left for index, left in lefts.items() if index not in guesses]
    return any(
        not any(abs(left - lefts[index] + side * width) < _ALIKE_WIDTHS * width for left in sure)
        for side, index in pair.items()
        if index in guesses and lanes[index].type != LaneType.EDGE
    )


def implausible(width: float, widths: Widths) -> str:
    if width > widths.most:
        return (
            f"the nearest lines are {width * widths.height_m:.1f} m apart, too far for max_lane_width_m: "
            "a line between them is missed, or the camera's height is wrong"
        )
    if width < widths.least:
        return (
            f"the nearest lines are only {width * widths.height_m:.2f} m apart, too close for "
            "vehicle_width_m: they are no lane, or the camera's height is wrong"
        )
    return ""
