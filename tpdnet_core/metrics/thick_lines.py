"""IoU of thick polylines as OpenCV draws them.

Drawing takes most of a scorer's time. But a lane that only climbs covers one run of pixels in each row,
and OpenCV draws each small step the same wherever it is. So `band_ious` draws each kind of step once, and
takes each row's ends from those stamps. `drawn_ious` is the definition, and serves for all other lanes.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import NDArray

from tpdnet_core.lane import FloatArray
from tpdnet_core.metrics.splines import Pixels

MAX_STEP_PX = 8
_KINDS_ACROSS = 2 * MAX_STEP_PX + 1
_NONE = 16_000
"""Marks a row without pixels. Twice this fits in int16."""


@dataclass(frozen=True)
class Canvas:
    width: int
    height: int
    line_px: int


def drawn_ious(ones: Sequence[Pixels], others: Sequence[Pixels], canvas: Canvas) -> FloatArray:
    """(ones, others), by drawing. Only the boxes around the lines are kept and compared."""
    scratch = np.zeros((canvas.height, canvas.width), np.uint8)
    masks = [_draw(pixels, scratch, canvas.line_px) for pixels in (*ones, *others)]
    areas = np.array([np.count_nonzero(mask) for _, _, mask in masks])
    shared = np.zeros((len(ones), len(others)))
    for i, (x, y, one) in enumerate(masks[: len(ones)]):
        for j, (u, v, other) in enumerate(masks[len(ones) :]):
            left, top = max(x, u), max(y, v)
            a, b = one[top - y :, left - x :], other[top - v :, left - u :]
            rows, columns = map(min, a.shape, b.shape)
            shared[i, j] = np.count_nonzero(a[:rows, :columns] & b[:rows, :columns])
    return _ious(shared, areas)


def band_ious(ones: Sequence[Pixels], others: Sequence[Pixels], canvas: Canvas) -> FloatArray | None:
    """(ones, others), without drawing; None unless every line is a band.

    OpenCV's clipping may move a few pixels at the canvas's edge, which this does not imitate.
    """
    ends = np.full((len(ones) + len(others), 2, canvas.height), _NONE, np.int32)
    for line_ends, pixels in zip(ends, (*ones, *others), strict=True):
        if not (_stamp_band(line_ends, pixels, canvas.line_px) or _draw_band(line_ends, pixels, canvas)):
            return None
    left, right = np.maximum(ends[:, 0], 0), np.minimum(1 - ends[:, 1], canvas.width)
    n = len(ones)
    overlap = np.minimum(right[:n, None], right[n:]) - np.maximum(left[:n, None], left[n:])
    return _ious(np.maximum(overlap, 0).sum(axis=2), np.maximum(right - left, 0).sum(axis=1))


def _ious(shared: NDArray, areas: NDArray) -> FloatArray:
    return shared / np.maximum(areas[: len(shared), None] + areas[len(shared) :] - shared, 1)


def _draw(pixels: Pixels, scratch: NDArray[np.uint8], line_px: int) -> tuple[int, int, NDArray[np.uint8]]:
    """Left, top and content of the box around a line. `scratch` is blank before and after."""
    moves = np.concatenate([[True], (pixels[:, 1:] != pixels[:, :-1]).any(axis=0)])
    moves[-1] = True
    cv2.polylines(scratch, [np.ascontiguousarray(pixels.T[moves])], False, 1, line_px)
    left, top = np.maximum(pixels.min(axis=1) - line_px, 0).tolist()
    right, bottom = np.maximum(pixels.max(axis=1) + line_px + 1, 0).tolist()
    mask = scratch[top:bottom, left:right].copy()
    scratch[top:bottom, left:right] = 0
    return left, top, mask


def _draw_band(ends: NDArray[np.int32], pixels: Pixels, canvas: Canvas) -> bool:
    """The same as `_stamp_band`, for a single segment: its step is too long to stamp."""
    if pixels.shape[1] != 2:
        return False
    left, top, mask = _draw(pixels, np.zeros((canvas.height, canvas.width), np.uint8), canvas.line_px)
    if not mask.size:
        return True
    inked = mask.view(bool)
    first, widths = inked.argmax(axis=1), cv2.reduce(mask, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S).ravel()
    ends[:, top : top + len(mask)] = left + first, 1 - (left + first + widths)
    runs = np.count_nonzero(inked[:, 1:] > inked[:, :-1]) + np.count_nonzero(inked[:, 0])
    return bool(runs == np.count_nonzero(widths))


def _stamp_band(ends: NDArray[np.int32], pixels: Pixels, line_px: int) -> bool:
    """Write each row's first x and negated last x into (2, height) `ends`, if the line is a band."""
    steps = pixels[:, 1:] - pixels[:, :-1]
    (least_dx, least_dy), (most_dx, most_dy) = steps.min(axis=1).tolist(), steps.max(axis=1).tolist()
    longest = max(-least_dx, -least_dy, most_dx, most_dy)
    if least_dy < 0 < most_dy or longest > MAX_STEP_PX or np.abs(pixels).max() > _NONE // 4:
        return False
    kinds = steps[1] * _KINDS_ACROSS + steps[0]
    moves = np.flatnonzero(kinds)
    if not len(moves):
        return False
    kinds, xs, ys = kinds[moves] + _KINDS_ACROSS**2 // 2, pixels[0][moves], pixels[1][moves]
    present = np.flatnonzero(np.bincount(kinds))
    stamps = _stamps(tuple(present.tolist()), line_px)
    if stamps is None:
        return False

    # The outermost step of each kind that starts in each row, padded so that a stamp can slide over it.
    span = stamps.shape[2]
    top, bottom = sorted((int(ys[0]), int(ys[-1])))
    rows = bottom - top + span
    starts = np.full((2, len(present), rows + span - 1), _NONE, np.int16)
    cells = np.searchsorted(present, kinds) * starts.shape[2] + (ys + (span - 1 - top))
    xs = xs.astype(np.int16)
    np.minimum.at(starts[0].ravel(), cells, xs)
    np.minimum.at(starts[1].ravel(), cells, -xs)
    windows = np.ndarray((2, len(present), span, rows), np.int16, starts, 0, (*starts.strides, 2))
    band = (windows + stamps).reshape(2, -1, rows).min(axis=1)

    first = top - span // 2
    start, stop = max(first, 0), min(first + rows, ends.shape[1])
    if start < stop:
        ends[:, start:stop] = band[:, start - first : stop - first]
    return True


@lru_cache(maxsize=4096)
def _stamps(kinds: tuple[int, ...], line_px: int) -> NDArray[np.int16] | None:
    """(2, kinds, rows from the lowest, 1): first x and negated last x of each step, relative to its start.

    None if a step leaves a hole in a row.
    """
    steps = [(kind % _KINDS_ACROSS - MAX_STEP_PX, kind // _KINDS_ACROSS - MAX_STEP_PX) for kind in kinds]
    centre = line_px + MAX_STEP_PX
    reach = (line_px + 1) // 2 + max(abs(dy) for _, dy in steps)
    offsets = np.arange(-centre, centre + 1)
    stamps = np.empty((2, len(kinds), 2 * reach + 1, 1), np.int16)
    for i, (dx, dy) in enumerate(steps):
        stamp = np.zeros((len(offsets), len(offsets)), np.uint8)
        cv2.line(stamp, (centre, centre), (centre + dx, centre + dy), 1, line_px)
        inked = stamp[centre - reach : centre + reach + 1][::-1] > 0
        stamps[:, i, :, 0] = np.where(inked, np.stack([offsets, -offsets])[:, None], _NONE).min(axis=2)
        if np.maximum(1 - stamps[:, i].sum(axis=0), 0).sum() != np.count_nonzero(stamp):
            return None
    return stamps
