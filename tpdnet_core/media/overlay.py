"""Lanes drawn on their image."""

from collections.abc import Sequence

import cv2
import numpy as np

from tpdnet_core.lane import FloatArray, Image, Lane, LaneType

Colour = tuple[int, int, int]
COLOURS: tuple[Colour, ...] = (
    (0, 200, 255),
    (255, 190, 60),
    (110, 230, 60),
    (220, 110, 255),
    (60, 110, 255),
    (255, 255, 120),
    (255, 120, 150),
    (110, 255, 240),
)
"""BGR. A tracked lane keeps its colour; other lanes take theirs from their order."""
_WHITE, _BLACK, _GREY = (255, 255, 255), (0, 0, 0), (170, 170, 170)
_FONT = cv2.FONT_HERSHEY_SIMPLEX
_FRACTION_BITS = 4


def draw_lanes(
    image: Image, lanes: Sequence[Lane], caption: str = "", *, labels: Sequence[Lane] = ()
) -> Image:
    """A copy of `image` with its lanes: dashed where their paint is, grey where only predicted.

    `labels` are drawn under them in white. `caption` is ASCII, and may have several lines.
    """
    canvas = image.copy()
    height, width = canvas.shape[:2]
    unit_px = max(1, round(max(width, height) / 450))
    for label in labels:
        _stroke(canvas, label.points[None], _WHITE, 3 * unit_px)
    for order, lane in enumerate(lanes):
        points = lane.points[np.isfinite(lane.points).all(axis=1)]
        if len(points) < 2:
            continue
        colour = _GREY if lane.predicted else COLOURS[(lane.track_id or order) % len(COLOURS)]
        pieces = _dashes(points, 10 * unit_px) if lane.type == LaneType.DASHED else points[None]
        _stroke(canvas, pieces, _BLACK, unit_px + 3)
        _stroke(canvas, pieces, colour, unit_px + 1)
        name = f"#{lane.track_id}: " if lane.track_id else ""
        x, y = points[len(points) // 4]
        _write(canvas, f"{name}{lane.confidence:.2f}", x + 4 * unit_px, y, colour)
    bottom = 0
    for line in caption.splitlines():
        bottom = _write(canvas, line, 0, bottom, _WHITE)
    return canvas


def _dashes(points: FloatArray, dash_px: float) -> FloatArray:
    """(n, 3, 2) pieces of a polyline: two thirds of every period are drawn."""
    along = np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))])
    periods = int(np.clip(along[-1] / (1.5 * dash_px), 1, 200))
    at = np.linspace(0, along[-1], 3 * periods)
    resampled = np.stack([np.interp(at, along, points[:, 0]), np.interp(at, along, points[:, 1])], axis=1)
    return resampled.reshape(periods, 3, 2)


def _stroke(canvas: Image, pieces: FloatArray, colour: Colour, thickness_px: int) -> None:
    fixed = np.round(np.clip(pieces, -1e5, 1e5) * 2**_FRACTION_BITS).astype(np.int32)
    cv2.polylines(canvas, list(fixed), False, colour, thickness_px, cv2.LINE_AA, _FRACTION_BITS)


def _write(canvas: Image, text: str, x: float, y: float, colour: Colour) -> int:
    """Text on a black box whose top left is as near (x, y) as the canvas allows. Returns its bottom row."""
    height, width = canvas.shape[:2]
    scale = max(0.35, max(width, height) / 2000)
    weight = max(1, round(1.5 * scale))
    (text_width, text_height), margin = cv2.getTextSize(text, _FONT, scale, weight)[0], round(8 * scale)
    box_width, box_height = text_width + 2 * margin, text_height + 2 * margin
    left, top = int(max(0, min(x, width - box_width))), int(max(0, min(y, height - box_height)))
    cv2.rectangle(canvas, (left, top), (left + box_width, top + box_height), _BLACK, cv2.FILLED)
    origin = (left + margin, top + margin + text_height)
    cv2.putText(canvas, text, origin, _FONT, scale, colour, weight, cv2.LINE_AA)
    return top + box_height
