"""Which polygons of a frame belong to one line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tpdnet_core.data.classes import Meaning
from tpdnet_core.data.polygons import CUTS, Paint
from tpdnet_core.lane import LaneType

MAX_TURN = 0.4
"""Between a dash and the step to the next, in asinh(dx/dy): radians, stretched for flat lines."""
MAX_TURN_SAME_SIDE = 1.0
"""The same, where both class names say left, or both right."""
DOUBLE_LINE_WIDTHS = 3.0
"""Lines side by side whose centres are closer than this many paint widths are one double line."""


@dataclass(frozen=True, eq=False)
class Piece:
    """A polygon, and what its label says."""

    paint: Paint
    meaning: Meaning
    group: int | None


def join(pieces: Sequence[Piece]) -> list[list[Piece]]:
    """Lines, as their pieces. From the nearest on, each piece joins the line that it continues best."""
    lines: list[list[Piece]] = []
    groups: dict[int | None, list[Piece]] = {}
    for piece in sorted(pieces, key=lambda piece: -piece.paint.bottom):
        line = groups.get(piece.group)
        if line is None:
            misfits = [_misfit(line, piece) for line in lines]
            if min(misfits, default=math.inf) > 1:
                lines.append(line := [])
            else:
                line = lines[int(np.argmin(misfits))]
        line.append(piece)
        if piece.group is not None:
            groups[piece.group] = line
    return lines


def _misfit(line: list[Piece], piece: Piece) -> float:
    """At most 1 if `piece` can belong to `line`."""
    sides = {other.meaning.side * piece.meaning.side for other in line}
    if -1 in sides or (line[0].meaning.type == LaneType.EDGE) != (piece.meaning.type == LaneType.EDGE):
        return math.inf
    near, far = min((other.paint for other in line), key=lambda paint: paint.top), piece.paint
    shared = (far.ys >= near.top) & (far.ys <= near.bottom)
    if shared.any():
        ys = far.ys[shared]
        gaps = np.abs(far.middles[shared] - np.interp(ys, near.ys[::-1], near.middles[::-1]))
        widths = np.maximum(far.widths[shared], np.interp(ys, near.ys[::-1], near.widths[::-1]))
        return float(gaps.sum() / max(widths.sum(), 1e-6)) / DOUBLE_LINE_WIDTHS

    (near_x, near_y), leaving, near_doubt = _end(near, slice(CUTS // 2, None))
    (far_x, far_y), arriving, far_doubt = _end(far, slice(None, CUTS // 2))
    step = math.asinh((far_x - near_x) / max(near_y - far_y, 1e-6))
    turn = max(abs(step - leaving) / (1 + near_doubt), abs(step - arriving) / (1 + far_doubt))
    return turn / (MAX_TURN_SAME_SIDE if 1 in sides else MAX_TURN)


def _end(paint: Paint, half: slice) -> tuple[tuple[float, float], float, float]:
    """Of one half: its centre, its direction as asinh(dx/dy), and how stubby the piece is."""
    xs, ys, trust = paint.middles[half], paint.ys[half], paint.trust[half]
    x, y = float(np.average(xs, weights=trust)), float(np.average(ys, weights=trust))
    slope = (trust * (xs - x)) @ (y - ys) / (trust @ (y - ys) ** 2)
    return (x, y), math.asinh(slope), 4 * paint.thickness_px / paint.length_px
