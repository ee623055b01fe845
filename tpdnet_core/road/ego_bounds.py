"""Which lines bound the ego lane. The lane is remembered in itself, so a line that jumps does not move it.

Lengths are in camera heights.
"""

import math
from collections.abc import Sequence, Set
from typing import NamedTuple

from tpdnet_core.lane import Lane, LaneType
from tpdnet_core.road.belief import CENTRE, CURVATURE, LINES, UNKNOWN, WIDTH, Belief
from tpdnet_core.road.result import Side

_SIDES = (Side.LEFT, Side.RIGHT)
_GATE_WIDTHS = (0.08, 0.22)
"""A line belongs to a side within three standard deviations, but within this range of lane widths."""
_OUTLASTS_S = 2.0
"""Lines that bound another lane than the remembered one win after this long, or that lane's own age."""
_OUTLASTS_UNSEEN_S = 0.2
"""The same, where neither side of the remembered lane is seen."""
_STRAY_WIDTHS = 0.18
"""A line that lies this far inside the lane is a stray."""
_BEND, _BEND_S = 0.02, 3.0
_NEARLY_SHARE, _NEARLY_S = 0.28, 0.25
"""In a bend and just after it, a width that is off by less than this share wins sooner."""
_WIDTH_MEMORY_S = 20.0
"""How long a remembered width holds against an edge that lies further out."""
_EDGE_WIDTH_SHARE = 0.9
"""Of the widest lane. Further from the line, an edge has parked cars or another lane before it."""
_ACROSS_WIDTHS = 0.51


class Widths(NamedTuple):
    """Of a plausible lane."""

    least: float
    most: float
    stated: float
    """0: none."""
    height_m: float
    """The unit, for reasons."""


class EgoBounds:
    """Follows the two sides of the ego lane."""

    def __init__(self) -> None:
        self.lines: dict[Side, int] = {}
        """The index of each side's line, where it is seen in this frame."""
        self.is_held = False
        """The belief's centre and width are those of a lane."""
        self.reason = ""
        """Why there is no lane, or a side is missing."""
        self.strays: set[int] = set()
        """The ids of lines that run inside the lane, and bound nothing."""
        self.age_s = 0.0
        """Since this lane was taken up."""
        self.calm_s = math.inf
        """Since lines last contradicted the lane."""
        self.change = Side.NONE
        self._confirmed_s = self._contradicted_s = self._nearly_s = 0.0
        self._width_age_s, self._straight_s = math.inf, _BEND_S

    def release(self, belief: Belief) -> None:
        """Let go of the lane. Its width stays in memory."""
        self.is_held, self.lines, self._confirmed_s, self.age_s = False, {}, 0.0, 0.0
        belief.forget(CENTRE, 0.0, UNKNOWN)

    def update(
        self,
        belief: Belief,
        lanes: Sequence[Lane],
        usable: Sequence[int],
        guesses: Set[int],
        slid: int | None,
        widths: Widths,
        step_s: float,
    ) -> None:
        """Take the indices of the lines that `belief` has just been fitted to, and of one that has slid."""
        lefts = {index: float(belief.mean[LINES + index]) for index in usable}
        pair, self.reason = _nearest_pair(lanes, lefts, widths)
        trusted = [index for index in usable if index != slid]
        self._straight_s = (self._straight_s + step_s) * (abs(belief.mean[CURVATURE + 1]) < _BEND)
        self.age_s = (self.age_s + step_s) * self.is_held
        self._width_age_s, self.calm_s = self._width_age_s + step_s, self.calm_s + step_s
        self.lines, self.change = self._match(belief, trusted) if self.is_held else {}, Side.NONE
        is_guess = self.is_held and not guesses.isdisjoint({*pair.values()} - {*self.lines.values()})
        if len(pair) == 2 and not is_guess and self._yields_to(pair, lanes, lefts, belief, step_s):
            self._confirmed_s *= self._nearly_s > _NEARLY_S
            self._start(belief, pair, 0.0, UNKNOWN)
        elif self.is_held:
            for side, index in self.lines.items():
                belief.bound_by(index, side)
        elif len(pair) == 1 and (widths.stated or self._width_age_s < _WIDTH_MEMORY_S):
            width = float(belief.mean[WIDTH]) if self._width_age_s < _WIDTH_MEMORY_S else widths.stated
            if all(abs(lefts[index]) < 0.85 * width for index in pair.values()):
                self._start(belief, pair, width, 0.05 * width)
        if len(self.lines) == 2:
            self._confirmed_s, self._width_age_s = self._confirmed_s + step_s, 0.0
        if self.is_held:
            self._check(belief, lanes, lefts, widths)
        centre, width = belief.mean[CENTRE], belief.mean[WIDTH] * bool(self.lines)
        inside = {i for i, left in lefts.items() if abs(left - centre) < (0.5 - _STRAY_WIDTHS) * width}
        inside |= {
            index for index, lane in enumerate(lanes) if index not in lefts and lane.track_id in self.strays
        }
        inside |= {slid} if slid is not None and self.lines else set()
        self.strays = {lanes[index].track_id for index in inside - set(self.lines.values())}

    def _match(self, belief: Belief, usable: Sequence[int]) -> dict[Side, int]:
        """The line nearest to where each side is expected, if it is near enough."""
        mean = belief.mean.tolist()
        centre, width = mean[CENTRE], mean[WIDTH]
        found, (least, most) = {}, _GATE_WIDTHS
        for side in _SIDES if usable else ():
            index = min(usable, key=lambda each: abs(mean[LINES + each] - centre + side * width / 2))
            gap, std = (
                mean[LINES + index] - centre + side * width / 2,
                belief.side_variance(index, side) ** 0.5,
            )
            if abs(gap) < min(max(3 * std, least * width), most * width):
                found[side] = index
        return found

    def _yields_to(
        self,
        pair: dict[Side, int],
        lanes: Sequence[Lane],
        lefts: dict[int, float],
        belief: Belief,
        step_s: float,
    ) -> bool:
        """Whether the remembered lane, if any, gives way to the lane between `pair`."""
        if not self.is_held:
            return True
        ratio = (lefts[pair[Side.LEFT]] - lefts[pair[Side.RIGHT]]) / belief.mean[WIDTH]
        has_edge = any(lanes[index].type == LaneType.EDGE for index in pair.values())
        is_beyond = ratio > 1.7 or (has_edge and ratio > 1)
        is_across = abs(belief.mean[CENTRE]) > 0.4 * belief.mean[WIDTH]
        if pair == self.lines or (
            self.lines and (is_across or (is_beyond and self._width_age_s < _WIDTH_MEMORY_S))
        ):
            self._contradicted_s, self._nearly_s = max(self._contradicted_s - 2 * step_s, 0.0), 0.0
            return False
        self._contradicted_s, self.calm_s = self._contradicted_s + step_s, 0.0
        self._nearly_s = (self._nearly_s + step_s) * (
            abs(ratio - 1) < _NEARLY_SHARE and self._straight_s < _BEND_S
        )
        meets_edge = any(lanes[i].type == LaneType.EDGE for i in {*pair.values()} - {*self.lines.values()})
        patience_s = _OUTLASTS_S if self.lines and not meets_edge else _OUTLASTS_UNSEEN_S
        return self._contradicted_s > min(patience_s, self._confirmed_s) or self._nearly_s > _NEARLY_S

    def _start(self, belief: Belief, lines: dict[Side, int], width: float, width_std: float) -> None:
        belief.forget(CENTRE, 0.0, UNKNOWN)
        belief.forget(WIDTH, width, width_std)
        for side, index in lines.items():
            belief.bound_by(index, side)
        self.lines, self.is_held, self.age_s = lines, True, 0.0
        self._contradicted_s = self._nearly_s = 0.0

    def _check(self, belief: Belief, lanes: Sequence[Lane], lefts: dict[int, float], widths: Widths) -> None:
        """Let go of a lane that has become implausible, or that the vehicle has left."""
        centre, width = float(belief.mean[CENTRE]), float(belief.mean[WIDTH])
        if abs(centre) > _ACROSS_WIDTHS * width:
            self.change = Side.RIGHT if centre > 0 else Side.LEFT
            # Only two sides show that there is a lane beyond the line, and not a verge.
            self._width_age_s = math.inf
            pair, self.reason = _nearest_pair(lanes, {i: belief.mean[LINES + i] for i in lefts}, widths)
            self.release(belief)
            if len(pair) == 2:
                self._start(belief, pair, 0.0, UNKNOWN)
        elif reason := _implausible(width, widths):
            self.reason, self._width_age_s = reason, math.inf
            self.release(belief)
        elif self.lines and all(lanes[index].type == LaneType.EDGE for index in self.lines.values()):
            if self._width_age_s > _OUTLASTS_S or len(self.lines) == 2:
                self._width_age_s = math.inf
                self.release(belief)
        elif len(self.lines) < 2:
            missing = " or ".join(side.name.lower() for side in _SIDES if side not in self.lines)
            self.reason = f"no line on the {missing}" + " where the lane has been" * bool(
                self._contradicted_s
            )


def _nearest_pair(
    lanes: Sequence[Lane], lefts: dict[int, float], widths: Widths
) -> tuple[dict[Side, int], str]:
    """The lines that bound the lane by this frame alone, or one painted line and why it has no partner."""
    outward = sorted(lefts, key=lambda index: abs(lefts[index]))
    on_left, on_right = [i for i in outward if lefts[i] > 0], [i for i in outward if lefts[i] <= 0]
    reason, skipped = "", 0
    while on_left and on_right and lefts[on_left[0]] - lefts[on_right[0]] < widths.least:  # as rails are
        reason, skipped = _implausible(lefts[on_left.pop(0)] - lefts[on_right.pop(0)], widths), skipped + 2
    nearest = {side: lines[0] for side, lines in zip(_SIDES, (on_left, on_right), strict=True) if lines}
    painted = {side: index for side, index in nearest.items() if lanes[index].type != LaneType.EDGE}
    if nearest and not painted:
        return {}, reason or "no painted line: only the road's edges are seen"
    if len(nearest) < 2:
        missing = " or ".join(side.name.lower() for side in _SIDES if side not in nearest)
        return {} if skipped else painted, reason or f"no line on the {missing}"
    left, right = nearest.values()
    ranks = [lanes[index].position - (lanes[index].position > 0) for index in (left, right)]
    if len(painted) < 2:
        widths = widths._replace(most=_EDGE_WIDTH_SHARE * widths.most)
    reason = _implausible(lefts[left] - lefts[right], widths)
    if not reason and len(painted) == 2 and ranks[1] - ranks[0] > 1 + skipped:
        reason = "a line is missed between the nearest two"
    if reason:
        return dict([min(painted.items(), key=lambda each: abs(lefts[each[1]]))]), reason
    return nearest, ""


def _implausible(width: float, widths: Widths) -> str:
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
