"""When a wheel will reach a line, and whether that is sure and soon enough for a warning."""

import math
from typing import NamedTuple

from tpdnet_core.road.result import Side

_SLOWER_STDS = (1.6, 1.0, 1 / 3)
"""By the count of sides that are seen."""
_POINTING_STDS = 1.5
_NEAR_WIDTHS = 0.065
"""From so near a line, any approach is a departure: a slow drift's speed is too unsure to time it."""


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


def departure(now: Approach, vehicle_width_m: float, warning_s: float, flagged: Side) -> tuple[float, Side]:
    """The time to crossing, and the side to flag. `flagged` is the last frame's."""
    time_s, found, std = math.inf, Side.NONE, now.speed_std_m_per_s
    for side in (Side.LEFT, Side.RIGHT):
        room_m = (now.width_m - vehicle_width_m) / 2 - side * now.offset_m
        closing = -side * now.speed_m_per_s if -side * now.speed_m_per_s > std / 2 else 0.0
        time_s = min(time_s, 0.0 if room_m <= 0 else room_m / closing if closing else math.inf)
        if side == flagged:  # The flag stays while the wheel would arrive if it were a little faster.
            doubt = -std / 2 * bool(closing)
        elif now.sides and side * now.heading_stds > _POINTING_STDS:  # The vehicle points there too.
            doubt = 0.0 if now.is_calm else _SLOWER_STDS[2] * std
        else:  # So that noise alone does not raise the flag, the wheel must also arrive if it is slower.
            doubt = _SLOWER_STDS[now.sides * now.is_calm] * std
        is_near = room_m < _NEAR_WIDTHS * now.width_m and (closing or side == flagged)
        if is_near or room_m <= max(closing - doubt, 0.0) * warning_s:
            found = side
    return time_s, found
