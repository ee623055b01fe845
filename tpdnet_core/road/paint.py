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
import scipy

from tpdnet_core.lane import FloatArray, Image, Lane

_ROW_SHARES = np.linspace(0, 1, 48) ** 1.5
_HORIZON_MARGIN = 0.025
"""The horizon is taken to be this share of the image's height above the highest line."""
_STEP_HEIGHTS = 0.025
"""Between samples along a row, in camera heights. Paint is about four steps wide."""
_REACH, _FLANK, _STRIPE = 12, 6, 3
"""In steps: how far to search, where the road beside a stripe is, and half the widest stripe."""
_SAMPLED_STEPS = np.arange(-_REACH - _FLANK, _REACH + _FLANK + 1, dtype=np.float32)
_STEPS = _SAMPLED_STEPS[_FLANK:-_FLANK]
_NEARNESS = 1 - np.square(_STEPS / _REACH) / 2
_STRIPE_AROUND = (np.abs(_STEPS - _STEPS[:, None]) <= _STRIPE).astype(np.float32)
_LIGHT = np.array([[0, 1, 1]], np.float32) / 6
"""Of blue, green and red, in a mean over three samples. Without blue, yellow paint is as bright as white."""
_MIN_CONTRAST = 15.0
_NOISE_WIDTHS = 0.0007
_OUTLIER_SIGMAS = 3.0
_STIFFNESS = 4.0
"""Holds corrections small, since on real roads a bright stripe is not always paint."""
_TOLERANCES = (8, 4, 2, 1, 1)
_MAX_SIDE_PX = 32766
"""Of cv2.remap."""


def snap_to_paint(image: Image, lanes: Sequence[Lane]) -> list[Lane]:
    """The same lanes on the same rows, with x corrected."""
    height, width = image.shape[:2]
    if not lanes or max(height, width) > _MAX_SIDE_PX:
        return list(lanes)
    near_ys, far_ys = np.array([(lane.points[0, 1], lane.points[-1, 1]) for lane in lanes]).T[..., None]
    ys = np.rint(far_ys + _ROW_SHARES * (near_ys - far_ys))
    xs = np.array(
        [np.interp(y, lane.points[::-1, 1], lane.points[::-1, 0]) for y, lane in zip(ys, lanes, strict=True)]
    )
    horizon_px = ys.min() - 1 - _HORIZON_MARGIN * height
    depths_px = ys - horizon_px
    slopes = (xs[:, -1:] - xs[:, :1]) / np.maximum(ys[:, -1:] - ys[:, :1], 1)
    steps_px = np.maximum(_STEP_HEIGHTS * depths_px, width / 1280).ravel()
    offsets, certainty = _find_stripes(image, xs.ravel(), ys.ravel(), steps_px)
    noise_px = _NOISE_WIDTHS * width * np.hypot(1, slopes / 2) * (0.5 + 2 / height * depths_px)
    shifts_px = _fit(
        _terms(depths_px, slopes, width, height), offsets * steps_px, noise_px.ravel(), certainty
    )
    limits_px = 2 * _REACH * steps_px
    shifts_px = np.minimum(np.maximum(shifts_px, -limits_px), limits_px).reshape(ys.shape)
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
    xs, ys, steps_px = np.array([xs, ys, steps_px], np.float32)[..., None]
    grid = xs + steps_px * _SAMPLED_STEPS, ys.repeat(len(_SAMPLED_STEPS), axis=1)
    samples = cv2.remap(image, *grid, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    light = cv2.transform(samples.astype(np.float32), _LIGHT)
    light = cv2.boxFilter(light, -1, (3, 1), normalize=False)
    beside = np.maximum(light[:, : -2 * _FLANK], light[:, 2 * _FLANK :])
    contrast = np.maximum(light[:, _FLANK:-_FLANK] - beside, 0)
    stripe = contrast * _STRIPE_AROUND[(contrast * _NEARNESS).argmax(axis=1)]
    certainty = np.minimum(np.maximum(stripe.max(axis=1) / _MIN_CONTRAST - 1, 0), 1)
    return stripe @ _STEPS / (stripe.sum(axis=1) + 1e-6), certainty


def _terms(depths_px: FloatArray, slopes: FloatArray, width: int, height: int) -> FloatArray:
    """(3 + 3 lines, points): the ways in which x may be corrected, each at the size of a usual error.

    Each line's own: a shear, a shift and a bend. Shared: a shift, a bend and a lift.
    """
    bend, flatness, lines = 0.05 * height * width / depths_px, np.hypot(1, slopes), np.arange(len(slopes))
    terms = np.zeros((len(lines) + 1, 3, *depths_px.shape))
    terms[lines, 0, lines] = 0.1 * flatness * depths_px
    terms[lines, 1, lines] = 0.008 * width * flatness
    terms[lines, 2, lines] = 0.006 * bend
    terms[-1, 0], terms[-1, 1], terms[-1, 2] = 0.01 * width, 0.03 * bend, 0.01 * height * slopes
    return terms.reshape(-1, depths_px.size)


def _fit(terms: FloatArray, errors_px: FloatArray, noise_px: FloatArray, certainty: FloatArray) -> FloatArray:
    """The part of each error that `terms` explain, by least squares that weigh outliers down step by step."""
    terms, errors, prior = terms / noise_px, errors_px / noise_px, _STIFFNESS * np.eye(len(terms))
    explained = np.zeros(len(errors))
    for tolerance in _TOLERANCES:
        doubt = 1 + np.square((errors - explained) / (_OUTLIER_SIGMAS * tolerance))
        weighted = terms * (certainty / (doubt * doubt))
        # np.linalg.solve spends longer on its checks than on so small a system.
        explained = (
            scipy.linalg.lapack.dposv(weighted @ terms.T + tolerance * prior, weighted @ errors)[1] @ terms
        )
    return explained * noise_px
