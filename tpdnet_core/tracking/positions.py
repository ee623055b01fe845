"""Which side of the vehicle a line is on, with or without calibration.

On a flat road a line's slope in the image, dx/dy, is its distance to the right of the camera in camera
heights. That holds for any focal length, crop and small yaw, which the image's centre column does not.
"""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import median

from tpdnet_core.lane import FloatArray, Lane, painted

_HYSTERESIS_HEIGHTS = 0.03
_CAR_LANE_HEIGHTS = 2.7
_TWO_LANES = 1.55
"""A gap of so many lanes' widths holds two."""
_LONE_MARGIN = 1.15
_MOST_LANES = 4
_NARROWEST_HEIGHTS = 0.8
_LEAST_FRAMES, _REMEMBERED_FRAMES = 10, 100
_FORGET_S = 5.0


def near_slope(points: FloatArray) -> float:
    """dx/dy over the first third of a line whose points are nearest first."""
    at, third = points.item, max(len(points) // 3, 1)
    return (at(0, 0) - at(third, 0)) / (at(0, 1) - at(third, 1) or 1e-9)


def with_positions(
    lanes: Sequence[Lane], centre_slope: float = 0.0, lane_heights: float | None = None
) -> list[Lane]:
    """Number painted lines, given left to right, outward from the vehicle. Edges get no number.

    `centre_slope` is the `near_slope` of the vehicle's own centre line. A lane that already has a position
    changes sides only once it is clearly across. Where a gap is too wide for one lane, the number of the
    missed line is left out. `lane_heights` is a lane's width in camera heights, where that is known.
    """
    lines = painted(lanes)
    offsets = [near_slope(line.points) - centre_slope for line in lines]
    on_left = sum(
        offset + _HYSTERESIS_HEIGHTS * max(-1, min(line.position, 1)) < 0
        for line, offset in zip(lines, offsets, strict=True)
    )
    left, right = [-offset for offset in offsets[:on_left][::-1]], offsets[on_left:]
    width = lane_heights or _guessed_width(left, right)
    numbers = [*(-n for n in _outward(left, right, width)[::-1]), *_outward(right, left, width)]
    positions = dict(zip(lines, numbers, strict=True))
    return [
        lane if lane.position == positions.get(lane, 0) else replace(lane, position=positions.get(lane, 0))
        for lane in lanes
    ]


def _guessed_width(left: list[float], right: list[float]) -> float:
    """A car's, unless both nearest lines lie beyond that: then the camera is low."""
    if left and right and min(left[0], right[0]) > _CAR_LANE_HEIGHTS:
        return left[0] + right[0]
    return _CAR_LANE_HEIGHTS


def _outward(side: list[float], other_side: list[float], width: float) -> list[int]:
    """The numbers of one side's lines, from their distances to the vehicle."""

    def lanes_in(gap: float) -> int:
        return min(max(int(gap / width + 2 - _TWO_LANES), 1), _MOST_LANES)

    if not side:
        return []
    # The vehicle is in its lane, so that lane's line is less than a lane away.
    first = 1 + int(max(side[0], 0) / width / (1.0 if other_side else _LONE_MARGIN))
    first = min(first, lanes_in(side[0] + other_side[0]) if other_side else _MOST_LANES)
    return list(accumulate((lanes_in(far - near) for near, far in pairwise(side)), initial=first))


class LaneWidthMemory:
    """The ego lane's usual width in a stream, in camera heights."""

    def __init__(self) -> None:
        self._widths: deque[float] = deque(maxlen=_REMEMBERED_FRAMES)
        self._unseen_s = 0.0

    @property
    def heights(self) -> float | None:
        return median(self._widths) if len(self._widths) >= _LEAST_FRAMES else None

    def add(self, lanes: Sequence[Lane], step_s: float) -> None:
        """Take a frame's numbered lanes."""
        slopes = [near_slope(lane.points) for lane in lanes if abs(lane.position) == 1 and not lane.predicted]
        self._unseen_s += step_s
        if len(slopes) == 2 and slopes[1] - slopes[0] > _NARROWEST_HEIGHTS:
            self._widths.append(slopes[1] - slopes[0])
            self._unseen_s = 0.0
        elif self._unseen_s > _FORGET_S:  # The road has changed, or the width was not a lane's.
            self._widths.clear()
