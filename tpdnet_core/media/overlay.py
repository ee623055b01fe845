"""Lanes drawn on their image."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from tpdnet_core.lane import FloatArray, Image, Lane, LaneType
from tpdnet_core.media.drawing import style
from tpdnet_core.media.drawing.birds_eye import ROOMY_PX, draw_birds_eye, write_figures
from tpdnet_core.media.drawing.ego_area import fill_ego_lane
from tpdnet_core.media.drawing.pen import BLACK, WHITE, Colour, Pen, dashes
from tpdnet_core.road.result import Road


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
        fill_ego_lane(tint, [lane for lane, _ in coloured], road)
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
    width_px, is_double = pen.unit_px + 1, lane.double and lane.type != LaneType.EDGE
    for points, is_seen in _stretches(lane):
        if not is_seen:
            pen.outlined(dashes(points, 3 * width_px + 2, 0.0), colour, width_px)
            continue
        pieces = dashes(points, 8 * width_px + 3, 0.62) if lane.type == LaneType.DASHED else points[None]
        pen.outlined(pieces, colour, 2 * width_px + 1 if is_double else width_px)
        if is_double:
            pen.stroke(pieces, BLACK, max(1, width_px // 2))


def _stretches(lane: Lane) -> Iterator[tuple[FloatArray, bool]]:
    """Runs of points that are seen, or not. A step counts as seen where both its ends are."""
    seen = lane.seen[:-1] & lane.seen[1:]
    starts = [0, *(np.flatnonzero(np.diff(seen)) + 1).tolist()]
    for start, end in zip(starts, [*starts[1:], len(seen)], strict=True):
        yield lane.points[start : end + 1], bool(seen[start])
