"""From the shapes that people drew to lanes: repair what is unambiguous, and name the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tpdnet_core.data.classes import Meaning, agreed, ambiguous, meaning_of
from tpdnet_core.data.dashes import Piece, join
from tpdnet_core.data.formats.annotation import LINE_KINDS, Shape
from tpdnet_core.data.polygons import centre_line, cut
from tpdnet_core.data.problem import Problem
from tpdnet_core.geometry import left_to_right, xs_at
from tpdnet_core.lane import FloatArray, Lane

MIN_RISE_PX = 2.0
MIN_SLOPE = 0.02
"""Rise over run. Below it a line lies flat, and is no function of the row."""
JITTER_PX = 3.0
"""A line that comes back by less has not turned."""
TWIN_GAP_PX = 2.0
MIN_PAINT_LENGTH = 0.08
"""Of the image's height. A shorter lone dash gives no reliable direction."""
MIN_ELONGATION = 4.0
"""Length over thickness, for the same reason."""
MAX_THICKNESS = 0.1
"""Of the image's height."""


def to_lanes(
    shapes: Sequence[Shape], width: int, height: int, stated: Mapping[str, Meaning] | None = None
) -> tuple[list[Lane], list[Problem]]:
    """The lanes of a frame, left to right, and everything that was changed or left out.

    `stated` is what the user said of the class names.
    """
    problems: list[Problem] = []
    drawn: list[Lane] = []
    pieces: list[Piece] = []
    for shape in shapes:
        points = shape.finite_points
        if len(points) < len(shape.points):
            problems.append(Problem("repaired", "a point is not a finite number"))
        meaning = meaning_of(shape.name, shape.attributes, stated)
        if meaning.role == "left out":
            problems.append(Problem("left out", f"the class {shape.name.strip()[:60]!r} is not a lane line"))
        elif shape.kind not in LINE_KINDS:
            problems.append(Problem("left out", f"a shape is a {shape.kind[:40]}, not a lane line"))
        elif meaning.role == "ambiguous":
            problems.append(Problem("error", ambiguous([shape.name])))
        elif shape.kind == "polyline":
            drawn.append(meaning.lane(points))
        elif len(points) < 3 or np.ptp(points[:, 1]) < 0.5:
            problems.append(Problem("left out", "a polygon has no area"))
        elif (paint := cut(points)).thickness_px > MAX_THICKNESS * height:
            problems.append(Problem("left out", "a polygon outlines an area, not a line"))
        else:
            pieces.append(Piece(paint, meaning, shape.group))

    for line in join(pieces):
        points = centre_line([piece.paint for piece in line], height)
        needed_px = max(MIN_PAINT_LENGTH * height, MIN_ELONGATION * line[0].paint.thickness_px)
        if np.linalg.norm(points[-1] - points[0]) < needed_px:
            problems.append(Problem("left out", "a lone dash is too short to give a direction"))
        else:
            drawn.append(agreed(piece.meaning for piece in line).lane(points))

    lanes: list[Lane] = []
    for lane in drawn:
        rising = _rising(lane.points, problems)
        if rising is None:
            continue
        if (rising.max(axis=0) < 0).any() or (rising.min(axis=0) > (width, height)).any():
            problems.append(Problem("left out", "a line lies outside the image"))
        elif any(_are_twins(rising, other.points) for other in lanes):
            problems.append(Problem("repaired", "a line is drawn twice"))
        else:
            lanes.append(replace(lane, points=rising))
    return left_to_right(lanes), problems


def _rising(points: FloatArray, problems: list[Problem]) -> FloatArray | None:
    """The stretch from the nearest point on, as far as y keeps falling; None if that is no line."""
    moves = np.diff(points, axis=0, prepend=np.nan).any(axis=1)
    points = points[moves]
    if len(points) < 2:
        problems.append(Problem("left out", "a line has fewer than two points"))
        return None
    if not moves.all():
        problems.append(Problem("repaired", "a point is repeated"))

    if points[:, 1].argmax() > points[:, 1].argmin():
        points = points[::-1]
    stretch = points[np.flatnonzero(points[:, 1] == points[:, 1].max())[0] :]
    farthest = np.minimum.accumulate(stretch[:, 1])
    turned = np.logical_or.accumulate(stretch[:, 1] > farthest + JITTER_PX)
    kept = stretch[(np.diff(farthest, prepend=np.inf) < 0) & ~turned]

    run_px, rise_px = np.ptp(kept, axis=0)
    if rise_px < max(MIN_RISE_PX, MIN_SLOPE * run_px):
        problems.append(Problem("left out", "a line lies flat"))
        return None
    if turned.any() or points[0, 1] < kept[0, 1] - JITTER_PX:
        problems.append(Problem("repaired", "a line turns back; only its nearest stretch is kept"))
    elif len(kept) < len(points):
        problems.append(Problem("repaired", "points of a line share a row"))
    return kept


def _are_twins(one: FloatArray, other: FloatArray) -> bool:
    if np.abs(one[[0, -1]] - other[[0, -1]]).max() > TWIN_GAP_PX:
        return False
    return not (np.abs(xs_at(other, one[:, 1]) - one[:, 0]) > TWIN_GAP_PX).any()
