"""The road in metres: an inset seen from above, and the ego lane's figures."""

import math

import numpy as np

from tpdnet_core.lane import FloatArray, LaneType
from tpdnet_core.media.drawing.ego_area import sides_m
from tpdnet_core.media.drawing.pen import WHITE, Pen, dashes
from tpdnet_core.media.drawing.style import INTERVAL_90, line_colour, state_of
from tpdnet_core.road.result import Road

ROOMY_PX = 400
"""A picture at least this wide has room for more than the essentials."""
_REACHES_M = (1.0, 2.0, 4.0, 8.0, 16.0, 40.0)
"""The inset reaches about ten lane widths ahead, in steps, so that its scale holds still."""
_HALF_SPAN = 0.2
"""Of the reach, to either side."""
_GRID = (110, 110, 110)


def draw_birds_eye(pen: Pen, road: Road) -> int:
    """In the top right corner. Returns the inset's left column."""
    height, width = pen.canvas.shape[:2]
    rows = round(min(0.44 * height, 0.32 * width))
    left = width - round(0.72 * rows)
    if left == width:
        return width
    inset = Pen(pen.canvas[:rows, left:] // 4, pen.side_px)
    reach_m, columns, thin_px = _reach_m(road), width - left, max(1, pen.unit_px - 1)
    foot = 0.9 * rows

    def placed(points_m: FloatArray) -> FloatArray:
        across = columns / 2 * (1 - points_m[:, 1] / (_HALF_SPAN * reach_m))
        return np.stack([across, foot * (1 - points_m[:, 0] / reach_m)], axis=1)

    for ahead_m in np.arange(1, 4) * reach_m / 4 if width >= ROOMY_PX else ():
        inset.stroke(placed(np.array([[ahead_m, -reach_m], [ahead_m, reach_m]]))[None], _GRID, 1)
    if road.ego:
        with inset.tinting(0.55) as tint:
            left_m, right_m = sides_m(road.ego)
            tint.fill(placed(np.vstack([left_m, right_m[::-1]])), state_of(road)[1])
    for order, lane in enumerate(road.lanes):
        points = placed(lane.points_m[np.isfinite(lane.points_m).all(axis=1)])
        if len(points) > 1 and (lane.predicted or lane.type == LaneType.DASHED):
            pieces = dashes(points, 5 + 3 * pen.unit_px, 0.05 if lane.predicted else 0.55)
            inset.stroke(pieces, line_colour(lane, order), thin_px)
        elif len(points) > 1:
            inset.stroke(points[None], line_colour(lane, order), thin_px)
    nose = np.array([columns / 2, foot])
    inset.fill(nose + np.array([[0, -0.02], [-0.04, 0.07], [0.04, 0.07]]) * rows, WHITE)
    if width >= ROOMY_PX:
        inset.write(f"{reach_m:g} m", 0, 0, WHITE)
    pen.canvas[:rows, left:] = inset.canvas
    return left


def write_figures(pen: Pen, road: Road, top: int, width_px: int) -> None:
    """The state, and the offset or the reason for its absence, at the left from row `top` on."""
    is_roomy, ego = pen.canvas.shape[1] >= ROOMY_PX, road.ego
    state, colour = state_of(road)
    lines = [f"offset {ego.offset_m:+.2f} m"] if ego else []
    if ego and is_roomy:
        lines = [f"{lines[0]} +/-{INTERVAL_90 * ego.offset_std_m:.2f}", f"width {ego.width_m:.2f} m"]
    if is_roomy or not ego:
        lines += pen.wrapped(
            road.reason.encode("ascii", "replace").decode(), width_px, max_lines=1 + is_roomy
        )
    top = pen.write(state, 0, top, colour)
    for line in lines:
        top = pen.write(line, 0, top, WHITE)


def _reach_m(road: Road) -> float:
    nearest_m = [abs(float(lane.points_m[0, 1])) for lane in road.lanes if len(lane.points_m)]
    lane_m = road.ego.width_m if road.ego else 2 * max(sorted(nearest_m)[:2], default=math.inf)
    return next((reach_m for reach_m in _REACHES_M if reach_m >= 8 * lane_m), _REACHES_M[-1])
