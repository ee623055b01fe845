"""When a wheel will reach a line, and whether that is sure and soon enough for a warning."""

import math
from typing import NamedTuple

from tpdnet_core.road.pairing import SIDES
from tpdnet_core.road.result import Side

_SLOWER_STDS = (1.6, 1.0, 0.15)
"""By the count of sides that are seen."""
_POINTING_STDS, _POINTING_SLOWER_STDS = 1.5, 1 / 3
"""A heading of so many deviations bears a drift out, which then needs less margin, or none while calm."""
_NEAR_WIDTHS = 0.065
"""From so near a line, any approach is a departure: a slow drift's speed is too unsure to time it."""
_HOLD_S, _NEARER_WIDTHS = 0.5, 0.01
"""A flag outlasts its cause, or the wheel's coming so much nearer, by this long, unless it moves away."""
_SUDDEN_SHARE, _LASTING_S = 0.5, 1.0


class Approach(NamedTuple):
    """Of the front axle to the lane's sides. The signs are those of `EgoLane`."""

    offset_m: float
    width_m: float
    speed_m_per_s: float
    speed_std_m_per_s: float
    heading_stds: float
    """The lane's heading, in its standard deviations."""
    sides: int
    """How many are seen."""
    is_calm: bool
    """No line has lately contradicted the lane."""


class DepartureWatch:
    """Follows one lane."""

    def __init__(self, warning_s: float) -> None:
        self._warning_s, self._flagged, self._held_s = warning_s, Side.NONE, 0.0
        self._least_room_m = math.inf
        """While flagged."""
        self._closing_s = dict.fromkeys(SIDES, 0.0)

    def wait(self, step_s: float) -> None:
        """Let time pass."""
        self._held_s += step_s
        self._closing_s = {side: time_s + step_s for side, time_s in self._closing_s.items()}
        if self._held_s > _HOLD_S + 1e-6:
            self._flagged = Side.NONE

    def update(self, now: Approach, vehicle_width_m: float) -> tuple[float, Side]:
        """The time to crossing, and the side to flag."""
        time_s = math.inf
        for side in SIDES:
            room_m = (now.width_m - vehicle_width_m) / 2 - side * now.offset_m
            speed = -side * now.speed_m_per_s
            closing = speed if speed > now.speed_std_m_per_s / 2 else 0.0
            time_s = min(time_s, 0.0 if room_m <= 0 else room_m / closing if closing else math.inf)
            self._closing_s[side] *= bool(closing)
            if self._is_due(now, side, room_m, closing):
                self._flagged, self._held_s, self._least_room_m = side, 0.0, room_m
            elif side == self._flagged and (speed < -now.speed_std_m_per_s or side * now.offset_m < 0):
                self._flagged = Side.NONE
        return time_s, self._flagged

    def _is_due(self, now: Approach, side: Side, room_m: float, closing: float) -> bool:
        if side == self._flagged and room_m < self._least_room_m - _NEARER_WIDTHS * now.width_m:
            return True
        if room_m < _NEAR_WIDTHS * now.width_m and (closing or side == self._flagged):
            return True
        # So that noise alone does not raise the flag, the wheel must also arrive if it is slower.
        slower = _SLOWER_STDS[now.sides * now.is_calm]
        if side == self._flagged or (now.sides and side * now.heading_stds > _POINTING_STDS):
            slower = 0.0 if now.is_calm else _POINTING_SLOWER_STDS
        # A glitch of the detector looks like a drift too, but not for long.
        warning_s = self._warning_s * min(_SUDDEN_SHARE + self._closing_s[side] / _LASTING_S, 1.0)
        return room_m <= max(closing - slower * now.speed_std_m_per_s, 0.0) * warning_s
