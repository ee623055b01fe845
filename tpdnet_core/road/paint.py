"""Moves detected lines onto the paint next to them, at the image's full resolution.

The network sees a small image and places a line to within several source pixels, which is decimetres at 30 m.
Here each line is searched row by row for a bright stripe of paint's width. One smooth correction is fitted to
all stripes: a part that the lines share, which carries over to stretches hidden by traffic, and a smaller
part of each line's own. Where no paint is found, lines stay as detected.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from tpdnet_core.lane import FloatArray, Image, Lane

_ROW_SHARES = np.linspace(0, 1, 48) ** 1.5
_HORIZON_MARGIN = 0.025
"""The horizon is taken to be this share of the image's height above the highest line."""
_STEP_HEIGHTS = 0.025
"""Between samples along a row, in camera heights. Paint is about four steps wide."""
_REACH, _FLANK, _STRIPE = 22, 6, 3
"""In steps: how far to search, where the road beside a stripe is, and half the widest stripe."""
_MIN_CONTRAST = 15.0
_NOISE_WIDTHS = 0.0007
_OUTLIER_SIGMAS = 3.0
_TOLERANCES = (8, 4, 2, 1, 1)
_MAX_SIDE_PX = 32766
"""Of cv2.remap."""


def snap_to_paint(image: Image, lanes: Sequence[Lane]) -> list[Lane]:
    """The same lanes on the same rows, with x corrected."""
    height, width = image.shape[:2]
    if not lanes or max(height, width) > _MAX_SIDE_PX:
        return list(lanes)
    near_ys, far_ys = np.array([lane.points[[0, -1], 1] for lane in lanes]).T[..., None]
    ys = np.round(far_ys + _ROW_SHARES * (near_ys - far_ys))
    xs = np.array(
        [np.interp(y, lane.points[::-1, 1], lane.points[::-1, 0]) for y, lane in zip(ys, lanes, strict=True)]
    )
    horizon_px = ys.min() - 1 - _HORIZON_MARGIN * height
    depths_px = ys - horizon_px
    slopes = (xs[:, -1] - xs[:, 0]) / np.maximum(ys[:, -1] - ys[:, 0], 1)
    steps_px = np.maximum(_STEP_HEIGHTS * depths_px, width / 1280).ravel()
    offsets, certainty = _find_stripes(image, xs.ravel(), ys.ravel(), steps_px)
    errors_px = offsets * steps_px

    lines = np.repeat(np.arange(len(lanes)), len(_ROW_SHARES))
    terms = _terms(depths_px.ravel(), lines, slopes, width, height)
    noise_px = (
        _NOISE_WIDTHS * width * np.hypot(1, slopes[:, None] / 2) * (0.5 + 2 * depths_px / height)
    ).ravel()
    left_px, precisions, prior = errors_px, certainty / noise_px**2, np.eye(terms.shape[1])
    for tolerance in _TOLERANCES:
        weighted = terms.T * (
            precisions / tolerance / (1 + (left_px / (_OUTLIER_SIGMAS * tolerance * noise_px)) ** 2) ** 2
        )
        amounts = np.linalg.solve(weighted @ terms + prior, weighted @ errors_px)
        left_px = errors_px - terms @ amounts

    shifts_px = np.clip(terms @ amounts, -2 * _REACH * steps_px, 2 * _REACH * steps_px).reshape(ys.shape)
    snapped = []
    for lane, rows, shift_px in zip(lanes, ys, shifts_px, strict=True):
        points = lane.points.astype(float)
        points[:, 0] += np.interp(points[:, 1], rows, shift_px)
        snapped.append(replace(lane, points=points))
    return snapped


def _find_stripes(
    image: Image, xs: FloatArray, ys: FloatArray, steps_px: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """Near each point: the offset of the best stripe in steps, and from 0 to 1 how surely it is paint."""
    steps = np.arange(-_REACH - _FLANK, _REACH + _FLANK + 1, dtype=np.float32)
    grid = np.empty((len(xs), len(steps), 2), np.float32)
    grid[..., 0], grid[..., 1] = xs[:, None] + steps_px[:, None] * steps, ys[:, None]
    samples = cv2.remap(image, grid, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    # Without blue, yellow paint is as bright as white.
    light = cv2.blur(cv2.addWeighted(samples[..., 1], 0.5, samples[..., 2], 0.5, 0, dtype=cv2.CV_32F), (3, 1))
    left, right, steps = light[:, : -2 * _FLANK], light[:, 2 * _FLANK :], steps[_FLANK:-_FLANK]
    contrast = np.maximum(light[:, _FLANK:-_FLANK] - np.maximum(left, right), 0)
    best = steps[(contrast * (1 - np.square(steps / _REACH) / 2)).argmax(axis=1)]
    stripe = contrast * (np.abs(steps - best[:, None]) <= _STRIPE)
    certainty = np.clip(stripe.max(axis=1) / _MIN_CONTRAST - 1, 0, 1)
    return stripe @ steps / (stripe.sum(axis=1) + 1e-6), certainty


def _terms(
    depths_px: FloatArray, lines: np.ndarray, slopes: FloatArray, width: int, height: int
) -> FloatArray:
    """(points, 3 + 3 lines): the ways in which x may be corrected, each at the size of a usual error.

    Shared: a shift, a bend and a lift. Each line's own: a shear, a shift and a bend.
    """
    bend = 0.05 * height * width / depths_px
    flatness = np.hypot(1, slopes)[lines]
    terms = np.zeros((len(lines), len(slopes) + 1, 3))
    terms[:, -1, 0], terms[:, -1, 1], terms[:, -1, 2] = (
        0.01 * width,
        0.03 * bend,
        0.01 * height * slopes[lines],
    )
    own = [0.1 * depths_px * flatness, 0.008 * width * flatness, 0.006 * bend]
    terms[np.arange(len(lines)), lines] = np.transpose(own)
    return terms.reshape(len(lines), -1)
