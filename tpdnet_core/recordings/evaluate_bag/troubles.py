"""Why a frame's result should not be trusted, judged without labels and put in words."""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

from tpdnet_core.media.drawing.style import INTERVAL_90
from tpdnet_core.media.frame import NS_PER_S
from tpdnet_core.recordings.evaluate_bag.frame_table import FrameRow

LANE_M = 3.5
"""The limits below are for a lane this wide, and scale with the lane."""
JUMP_M, UNSURE_M, ODD_WIDTH_M = 0.2, 0.5, 0.5
SIDEWAYS_M_PER_S = 1.5
"""The vehicle may truly move this fast across its lane, on top of a jump."""
JUMP_DEG, TURN_DEG_PER_S = 3.0, 20.0
ODD_PITCH_DEG = 1.5
"""Braking nods a car by about a degree. More than that is usually a wrong line, taken for a slope."""
MAX_STEP_S = 1.0
"""Frames farther apart than this are not compared."""
_USUAL_FRAMES = 100


class Trouble(NamedTuple):
    """One cause for doubt."""

    kind: str
    text: str
    weight: float
    """From 1 up. A wrong result weighs more than a withheld one."""


class TroubleFinder:
    """Takes the rows in their order."""

    def __init__(self) -> None:
        self.largest_jump_m = math.nan
        """Of the offset, from one frame to the next, lane changes aside."""
        self._last: FrameRow | None = None
        self._widths_m: deque[float] = deque(maxlen=_USUAL_FRAMES)
        self._pitches_deg: deque[float] = deque(maxlen=_USUAL_FRAMES)

    def find(self, row: FrameRow) -> list[Trouble]:
        """The worst first."""
        found = []
        if "error" in row:
            found.append(Trouble("bad", "the frame cannot be decoded", 1.0))
        elif "offset_m" in row and "width_m" in row:
            found += self._in_metres(row)
        elif "state" in row:
            found.append(Trouble("withheld", f"no ego lane: {row.get('reason', 'withheld')}", 1.0))
        elif missing := [side for side in ("left", "right") if f"{side}_id" not in row]:
            found.append(Trouble("missing", f"no ego line on the {' or the '.join(missing)}", 1.0))
        if row.get("crossing"):
            found.append(Trouble("crossing", "lanes cross", 1.0))
        return sorted(found, key=lambda each: -each.weight)

    def _in_metres(self, row: FrameRow) -> list[Trouble]:
        self._widths_m.append(width_m := row["width_m"])
        usual_m, found = median(self._widths_m), []
        scale = max(usual_m / LANE_M, 1e-3)

        def past(kind: str, text: str, value: float, limit: float) -> None:
            if abs(value) > limit:
                found.append(Trouble(kind, text, 1 + min(abs(value) / limit, 4.0)))

        last, self._last = self._last, row
        step_s = (row["stamp_ns"] - last["stamp_ns"]) / NS_PER_S if last else math.inf
        if last and 0 <= step_s <= MAX_STEP_S:
            jump_m, grown_m = row["offset_m"] - last["offset_m"], width_m - last["width_m"]
            turn_deg = math.degrees(row.get("heading_rad", 0.0) - last.get("heading_rad", 0.0))
            # Over a line, the offset goes from one lane's edge to the next one's.
            over_a_line = max(abs(abs(each["offset_m"]) / usual_m - 0.5) for each in (row, last)) < 0.15
            if not (row.get("lane_change") or (over_a_line and row["offset_m"] * last["offset_m"] < 0)):
                if row["frame"] == last["frame"] + 1:
                    self.largest_jump_m = max(abs(jump_m), self.largest_jump_m)  # NaN loses in this order.
                limit_m = scale * (JUMP_M + SIDEWAYS_M_PER_S * step_s)
                past("offset", f"the offset jumps by {abs(jump_m):.2f} m", jump_m, limit_m)
                past(
                    "width",
                    f"the width jumps from {last['width_m']:.2f} to {width_m:.2f} m",
                    grown_m,
                    limit_m,
                )
            limit_deg = JUMP_DEG + TURN_DEG_PER_S * step_s
            past("heading", f"the heading jumps by {abs(turn_deg):.1f} degrees", turn_deg, limit_deg)
        odd = f"the lane reads {width_m:.2f} m wide, where {usual_m:.2f} m is usual"
        past("odd width", odd, width_m - usual_m, scale * ODD_WIDTH_M)
        self._pitches_deg.append(pitch_deg := math.degrees(row.get("pitch_rad", 0.0)))
        usual_deg = median(self._pitches_deg)
        odd = f"the pitch reads {pitch_deg:.1f} degrees, where {usual_deg:.1f} is usual"
        past("odd pitch", odd, pitch_deg - usual_deg, ODD_PITCH_DEG)
        reach_m = INTERVAL_90 * row.get("offset_std_m", 0.0)
        past("unsure", f"the offset is unsure by {reach_m:.2f} m", reach_m, scale * UNSURE_M)
        if row.get("departure"):
            side = "left" if row["departure"] < 0 else "right"
            found.append(Trouble("departure", f"a departure warning to the {side}", 1.5))
        return found
