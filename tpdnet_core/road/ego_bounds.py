"""Which lines bound the ego lane. The lane is remembered in itself, so a line that jumps does not move it.

Lengths are in camera heights.
"""

import math
from collections.abc import Sequence, Set

from tpdnet_core.lane import Lane, LaneType
from tpdnet_core.road.belief import CENTRE, CURVATURE, LINES, UNKNOWN, WIDTH, Belief
from tpdnet_core.road.pairing import SIDES, Widths, implausible, nearest_pair, rests_on_a_guess
from tpdnet_core.road.result import Side

_GATE_WIDTHS = (0.08, 0.22)
"""A line belongs to a side within three standard deviations, but within this range of lane widths."""
_OUTLASTS_S = 2.0
"""Lines that bound another lane than the remembered one win after this long, or that lane's own age."""
_OUTLASTS_UNSEEN_S = 0.2
"""The same, where neither side of the remembered lane is seen, or an overturned lane is back."""
_BACK_SHARE = 0.08
_STRAY_WIDTHS = 0.18
"""A line that lies this far inside the lane is a stray."""
_BEND, _BEND_S = 0.02, 3.0
_NEARLY_SHARE, _NEARLY_S = 0.18, 0.25
"""In a bend and just after it, a width that is off by less than this share wins sooner."""
_WIDTH_MEMORY_S = 20.0
"""How long a remembered width holds against an edge that lies further out."""
_ACROSS_WIDTHS = 0.51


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
        self._overturned_width, self._overturned_s = math.inf, 0.0
        """Of the lane that was seen for longest before other lines took over."""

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
        """Take the indices of the lines that `belief` has just been fitted to, and of one that has slid.

        The `guesses` among them can continue a lane, but neither begin nor overturn one.
        """
        lefts = {index: belief.mean.item(LINES + index) for index in usable}
        pair, self.reason = nearest_pair(lanes, lefts, guesses, widths)
        trusted = [index for index in usable if index != slid]
        self._straight_s = (self._straight_s + step_s) * (abs(belief.mean[CURVATURE + 1]) < _BEND)
        self.age_s = (self.age_s + step_s) * self.is_held
        self._width_age_s, self.calm_s = self._width_age_s + step_s, self.calm_s + step_s
        self._overturned_s *= math.exp(-step_s / _WIDTH_MEMORY_S)
        self.lines, self.change = self._match(belief, trusted) if self.is_held else {}, Side.NONE
        is_guess = self.is_held and not guesses.isdisjoint({*pair.values()} - {*self.lines.values()})
        if not self.is_held and rests_on_a_guess(pair, lanes, lefts, guesses):
            pair, self.reason = {}, "one of the nearest lines is too unsure: it may be a seam or a shadow"
        if len(pair) == 2 and not is_guess and self._yields_to(pair, lanes, lefts, belief, step_s):
            if self.is_held and self._confirmed_s > self._overturned_s:
                self._overturned_width, self._overturned_s = belief.mean.item(WIDTH), self._confirmed_s
            self._confirmed_s = 0.0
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
        self._note_strays(belief, lanes, lefts, slid)

    def _note_strays(
        self, belief: Belief, lanes: Sequence[Lane], lefts: dict[int, float], slid: int | None
    ) -> None:
        centre, width = belief.mean.item(CENTRE), belief.mean.item(WIDTH) * bool(self.lines)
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
        for side in SIDES if usable else ():
            index = min(usable, key=lambda each: abs(mean[LINES + each] - centre + side * width / 2))
            gate = min(max(3 * math.sqrt(belief.side_variance(index, side)), least * width), most * width)
            if abs(mean[LINES + index] - centre + side * width / 2) < gate:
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
        width = lefts[pair[Side.LEFT]] - lefts[pair[Side.RIGHT]]
        ratio = width / belief.mean.item(WIDTH)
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
        is_back = (
            self._overturned_s > self._confirmed_s and abs(width / self._overturned_width - 1) < _BACK_SHARE
        )
        patience_s = _OUTLASTS_S if self.lines and not (meets_edge or is_back) else _OUTLASTS_UNSEEN_S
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
            pair, self.reason = nearest_pair(lanes, {i: belief.mean[LINES + i] for i in lefts}, set(), widths)
            self.release(belief)
            if len(pair) == 2:
                self._start(belief, pair, 0.0, UNKNOWN)
        elif reason := implausible(width, widths):
            self.reason, self._width_age_s = reason, math.inf
            self.release(belief)
        elif self.lines and all(lanes[index].type == LaneType.EDGE for index in self.lines.values()):
            if self._width_age_s > _OUTLASTS_S or len(self.lines) == 2:
                self._width_age_s = math.inf
                self.release(belief)
        elif len(self.lines) < 2:
            missing = " or ".join(side.name.lower() for side in SIDES if side not in self.lines)
            where = " where the lane has been" if self._contradicted_s else ""
            self.reason = f"no line on the {missing}{where}"
