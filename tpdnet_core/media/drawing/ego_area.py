"""The ego lane as an area."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tpdnet_core.lane import FloatArray, Lane
from tpdnet_core.media.drawing import style
from tpdnet_core.media.drawing.pen import Colour, Pen
from tpdnet_core.road.result import EgoLane, EgoState, Road

_STEPS = 48
_INFERRED_SHARE = 0.45
"""Of the fill's strength."""


def fill_ego_lane(pen: Pen, lanes: Sequence[Lane], road: Road | None) -> None:
    """With metres, the lane that they report, and none that is withheld. Otherwise between lines -1 and 1."""
    if road and road.ego and road.to_pixels:
        left_m, right_m = sides_m(road.ego)
        seen = (left_m[:, 0] + right_m[:, 0] >= 2 * road.ego.near_m - 1e-6) & (road.state != EgoState.CARRIED)
        _fill(pen, road.to_pixels(left_m), road.to_pixels(right_m), seen, style.state_of(road)[1])
        return
    by_position = {lane.position: lane for lane in lanes}
    if (road is None or road.ego) and -1 in by_position and 1 in by_position:
        pair = by_position[-1], by_position[1]
        top = max(lane.points[:, 1].min() for lane in pair)
        rows = np.linspace(max(lane.points[:, 1].max() for lane in pair), top, _STEPS)
        (left, left_seen), (right, right_seen) = (_at_rows(lane, rows) for lane in pair)
        colour = style.UNSURE if any(lane.predicted for lane in pair) else style.SURE
        _fill(pen, left, right, left_seen | right_seen, style.state_of(road)[1] if road else colour)


def sides_m(ego: EgoLane) -> tuple[FloatArray, FloatArray]:
    """The left and the right, from beside the vehicle to the end of the centre line."""
    ahead = ego.centerline_m[ego.centerline_m[:, 0] > 0]
    xs = np.linspace(0, ahead[0, 0] if len(ahead) else ego.width_m, _STEPS, endpoint=False)
    ys = ego.offset_m + xs * np.tan(ego.heading_rad) + ego.curvature_per_m * xs**2 / 2
    centre = np.vstack([np.stack([xs, ys], axis=1), ahead]) @ np.array([1, 1j])
    left = 0.5j * ego.width_m * np.exp(1j * np.angle(np.gradient(centre)))
    one, other = (np.stack([side.real, side.imag], axis=1) for side in (centre + left, centre - left))
    return one, other


def _at_rows(lane: Lane, rows: FloatArray) -> tuple[FloatArray, NDArray[np.bool_]]:
    """Below the place where a line leaves the picture's side, it goes straight on, unseen."""
    order = np.argsort(lane.points[:, 1])
    xs, ys = lane.points[order].T
    beyond = np.maximum(rows - ys[-1], 0) * (xs[-1] - xs[-2]) / max(ys[-1] - ys[-2], 1e-3)
    points = np.stack([np.interp(rows, ys, xs) + beyond, rows], axis=1)
    return points, np.interp(rows, ys, lane.seen[order], right=0) >= 0.5


def _fill(pen: Pen, left: FloatArray, right: FloatArray, seen: NDArray[np.bool_], colour: Colour) -> None:
    shown = np.abs(np.hstack([left, right])).max(axis=1) < 5 * pen.side_px
    left, right, seen = left[shown], right[shown], seen[shown]
    if len(seen) > 1:
        with pen.tinting(_INFERRED_SHARE) as faint:
            faint.fill(np.vstack([left, right[::-1]]), colour)
    for at in np.flatnonzero(seen[:-1] & seen[1:]).tolist():
        pen.fill(np.vstack([left[at : at + 2], right[at : at + 2][::-1]]), colour)
