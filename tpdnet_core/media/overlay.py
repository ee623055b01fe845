"""Lanes drawn on their image."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tpdnet_core.lane import FloatArray, Image, Lane, LaneType
from tpdnet_core.media.drawing import style
from tpdnet_core.media.drawing.birds_eye import ROOMY_PX, draw_birds_eye, write_figures
from tpdnet_core.media.drawing.pen import BLACK, WHITE, Colour, Pen, dashes
from tpdnet_core.road.result import GroundLane, Road

_FILL_ROWS = 48
_INFERRED_FILL_SHARE = 0.45


def draw_lanes(
    image: Image,
    lanes: Sequence[Lane],
    caption: str = "",
    *,
    labels: Sequence[Lane] = (),
    road: Road | None = None,
) -> Image:
    """A copy of `image` with the ego lane filled, and each line in its paint's colour and pattern.

    A stretch that is inferred and not seen is dotted. A band around a line is its 90 % interval.

    Args:
        caption: ASCII, of one line or several.
        labels: Drawn under the lanes, in magenta.
        road: The same frame's. It adds a bird's-eye inset, and the ego lane's state and offset.
    """
    pen = Pen(image.copy())
    finite = (replace(lane, points=lane.points[np.isfinite(lane.points).all(axis=1)]) for lane in lanes)
    coloured = [(lane, style.line_colour(lane, at)) for at, lane in enumerate(finite) if len(lane.points) > 1]
    with pen.tinting(0.35) as tint:
        _fill_ego_lane(tint, [lane for lane, _ in coloured], road)
        for lane, colour in coloured:
            if np.isfinite(lane.std_px).all():
                reach = style.INTERVAL_90 * np.stack([lane.std_px, np.zeros(len(lane.points))], axis=1)
                tint.fill(np.vstack([lane.points - reach, (lane.points + reach)[::-1]]), colour)
    for label in labels:
        pen.stroke(label.points[None], style.LABEL, 3 * pen.unit_px + 2)
    for lane, colour in coloured:
        _draw_line(pen, lane, colour)
    for lane, colour in coloured if image.shape[1] >= ROOMY_PX else ():
        x, y = lane.points[len(lane.points) // 4]
        name = f"#{lane.track_id}: " if lane.track_id else ""
        pen.write(f"{name}{lane.confidence:.2f}", x + 6 * pen.unit_px, y, colour)
    top, free_px = 0, draw_birds_eye(pen, road) if road else 0
    for line in caption.splitlines():
        top = pen.write(line, 0, top, WHITE)
    if road:
        write_figures(pen, road, top, free_px)
    return pen.canvas


def _draw_line(pen: Pen, lane: Lane, colour: Colour) -> None:
    width_px = pen.unit_px + 1
    for points, is_seen in _stretches(lane):
        if not is_seen:
            pen.outlined(dashes(points, 3 * width_px + 1, 0.0), colour, width_px - (pen.side_px < ROOMY_PX))
            continue
        pieces = dashes(points, 8 * width_px + 3, 0.62) if lane.type == LaneType.DASHED else points[None]
        pen.outlined(pieces, colour, 2 * width_px + 1 if lane.double else width_px)
        if lane.double:
            pen.stroke(pieces, BLACK, max(1, width_px // 2))


def _stretches(lane: Lane) -> Iterator[tuple[FloatArray, bool]]:
    """Runs of points that are seen, or not. A step counts as seen where both its ends are."""
    seen = lane.seen[:-1] & lane.seen[1:]
    starts = [0, *(np.flatnonzero(np.diff(seen)) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(seen)], strict=True):
        yield lane.points[start : end + 1], bool(seen[start])


def _fill_ego_lane(pen: Pen, lanes: Sequence[Lane], road: Road | None) -> None:
    """Over the rows that both sides cover, and fainter where neither is seen. A withheld lane stays bare."""
    if road and not road.ego:
        return
    indices = (road.ego.left_line, road.ego.right_line) if road and road.ego else (-1, -1)
    measured = [road.lanes[index] if road and index >= 0 else None for index in indices]
    left, right = (_side(lanes, *side) for side in zip((-1, 1), measured, strict=True))
    if left is None or right is None:
        return
    top = max(left.points[:, 1].min(), right.points[:, 1].min())
    bottom = max(left.points[:, 1].max(), right.points[:, 1].max())
    rows = np.linspace(bottom, top, _FILL_ROWS)
    sides, seen = [], np.zeros(_FILL_ROWS, bool)
    for lane in (left, right):
        xs, ys = lane.points[np.argsort(lane.points[:, 1])].T
        # Below the place where a line leaves the picture's side, it goes straight on.
        beyond = np.maximum(rows - ys[-1], 0) * (xs[-1] - xs[-2]) / max(ys[-1] - ys[-2], 1e-3)
        sides.append(np.stack([np.interp(rows, ys, xs) + beyond, rows], axis=1))
        seen |= np.interp(rows, ys, lane.seen[np.argsort(lane.points[:, 1])], right=0) >= 0.5
    colour = (
        style.state_of(road)[1] if road else style.UNSURE if left.predicted or right.predicted else style.SURE
    )
    with pen.tinting(_INFERRED_FILL_SHARE) as faint:
        faint.fill(np.vstack([sides[0], sides[1][::-1]]), colour)
    for at in np.flatnonzero(seen[:-1] & seen[1:]).tolist():
        pen.fill(np.vstack([sides[0][at : at + 2], sides[1][at : at + 2][::-1]]), colour)


def _side(lanes: Sequence[Lane], position: int, measured: GroundLane | None) -> Lane | None:
    """The line that the metres rest on, which may be an edge, or else the one at this position."""
    if measured is None:
        return next((lane for lane in lanes if lane.position == position), None)
    identity = measured.track_id, measured.position, measured.confidence
    return next((lane for lane in lanes if (lane.track_id, lane.position, lane.confidence) == identity), None)
