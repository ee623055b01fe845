"""From the last stage's candidates to lanes: threshold, Line-IoU NMS and points (Eq. 58-59)."""

import math

import numpy as np

from tpdnet_core.config import DecodeConfig
from tpdnet_core.geometry import REFERENCE_WIDTH_PX, ROWS, left_to_right
from tpdnet_core.inference.preprocess import View
from tpdnet_core.inference.proposals import ProposalDetails, Proposals
from tpdnet_core.lane import Evidence, FloatArray, Lane, LaneColour, LaneType

_ROW = np.arange(ROWS)
_FAINTEST = 0.1
"""A detailed model's candidates count from here up at any threshold, which so never changes a lane."""
_SAME_LINE_HEIGHTS = 0.5
"""Lines that are nearer on the road than this share of the camera's height are one, such as a double line."""
_OWN_ERRORS = 2.0
"""A candidate may lie off its line by so many of its own expected errors, and by one of the line's."""
_VOTE_POWER = 5
_SURE_OF_EDGE = 0.5


def decode(proposals: Proposals, view: View, config: DecodeConfig, aspect: float) -> list[Lane]:
    """Lanes in source pixels, left to right. `aspect` is the input's height over its width.

    A detailed model's confidence says only that a line exists. Its best placed candidates give the course.
    """
    confidence, dashed, start, end, xs, details = proposals
    least = min(config.confidence, _FAINTEST) if details else config.confidence
    ranked = np.argsort(-(details.quality if details else confidence), kind="stable")
    ranked = ranked[confidence[ranked] >= least]
    end_row = np.minimum(end, 1) * (ROWS - 1)
    rows = _rows(xs, np.round(start * (ROWS - 1)), end_row)
    lanes: list[Lane] = []
    doubts = (details.error[ranked], _same_line_gaps(details, view)) if details else None
    for places in _clusters(xs[ranked], rows[ranked], config, aspect, doubts):
        cluster, best = ranked[places], ranked[places[0]]
        if confidence[cluster].max() < config.confidence or len(lanes) == config.max_lanes:
            continue
        if details:
            lanes.append(_voted(proposals, details, cluster, rows, view, config))
        else:
            points = view.to_pixels(_points(xs[best], rows[best], float(end_row[best])))
            lanes.append(Lane(points, float(confidence[best]), _type(dashed[best], config)))
    return left_to_right(lanes)


def _same_line_gaps(details: ProposalDetails, view: View) -> FloatArray:
    """(N,): the gap on each row that is _SAME_LINE_HEIGHTS on the road."""
    depth = np.maximum(details.framing[0, 1] - _ROW / (ROWS - 1), 0) * (-view.span_px[1] / view.span_px[0])
    return _SAME_LINE_HEIGHTS * depth


def _voted(
    proposals: Proposals,
    details: ProposalDetails,
    cluster: np.ndarray,
    rows: np.ndarray,
    view: View,
    config: DecodeConfig,
) -> Lane:
    """The mean of a line's candidates, on the rows of the best one."""
    best = cluster[0]
    weights = (details.quality[cluster].astype(float) + 1e-6) ** _VOTE_POWER
    weights /= weights.sum()
    kept, own, xs = rows[best], proposals.xs[best], weights @ proposals.xs[cluster]
    # Where the mean leaves the image first, it is drawn towards the best candidate until it does not.
    beyond = (np.abs(xs - 0.5) - 0.5)[kept]
    if (outside := beyond > 0).any():
        xs += (own - xs) * (beyond[outside] / np.abs(own - xs)[kept][outside]).max()
    points = _points(xs, kept, min(float(proposals.end[best]), 1) * (ROWS - 1))
    dashed, edge, yellow, double = (
        float(weights @ field[cluster])
        for field in (proposals.dashed, details.edge, details.yellow, details.double)
    )
    std_px = config.std_scale * view.span_px[0] * (weights @ details.error[cluster])
    ys = view.bottom_px - 1 + view.span_px[1] / (ROWS - 1) * _ROW[kept]
    evidence = Evidence(ys[::-1], (weights @ details.seen[cluster])[kept][::-1], std_px[kept][::-1])
    confidence = float(proposals.confidence[cluster].max())
    if edge > _SURE_OF_EDGE:
        return Lane(view.to_pixels(points), confidence, LaneType.EDGE, evidence=evidence)
    colour = {True: LaneColour.YELLOW, False: LaneColour.WHITE, None: LaneColour.UNKNOWN}[
        _sure(yellow, config)
    ]
    kind = _type(dashed, config)
    return Lane(
        view.to_pixels(points),
        confidence,
        kind,
        colour=colour,
        double=_sure(double, config),
        evidence=evidence,
    )


def _sure(probability: float, config: DecodeConfig) -> bool | None:
    return bool(probability > 0.5) if max(probability, 1 - probability) >= config.type_confidence else None


def _type(dashed: float, config: DecodeConfig) -> LaneType:
    return {True: LaneType.DASHED, False: LaneType.SOLID, None: LaneType.UNKNOWN}[_sure(dashed, config)]


def _rows(xs: FloatArray, start_row: FloatArray, end_row: FloatArray) -> np.ndarray:
    """(M, N) bool: rows in the image from start to end, and on downward while x stays inside."""
    inside = (xs >= 0) & (xs <= 1)
    cuts = ~inside & (start_row[:, None] >= _ROW)
    last_cut = np.where(cuts, _ROW, -1).max(axis=1, keepdims=True)
    return inside & (last_cut < _ROW) & (end_row[:, None] + 1e-3 >= _ROW)


def _clusters(
    xs: FloatArray,
    rows: np.ndarray,
    config: DecodeConfig,
    aspect: float,
    doubts: tuple[FloatArray, FloatArray] | None,
) -> list[np.ndarray]:
    """Greedy NMS over candidates that are sorted best first: each one kept, then those that it suppresses.

    `doubts` are the (M, N) expected errors and the (N,) gaps within one line. They stand in for measuring
    across the lane, by which the flat lines of a low camera seem near although a whole lane lies between.
    """
    limit, across = config.nms_gap_px / (REFERENCE_WIDTH_PX - 1), np.ones_like(xs)
    if config.nms_across_lane and not doubts:
        across /= np.hypot(1, np.gradient(xs, axis=1) * ((ROWS - 1) / aspect))
    alive = rows.sum(axis=1) >= 2
    clusters = []
    while alive.any():
        best = int(alive.argmax())
        gaps, shared = np.abs(xs - xs[best]), rows & rows[best]
        near = ((gaps * across[best] - limit) * shared).sum(axis=1) < 0
        if doubts:
            errors, same_line = doubts
            near |= ((gaps - _OWN_ERRORS * errors - (errors[best] + same_line)) * shared).sum(axis=1) < 0
        near &= alive
        clusters.append(np.flatnonzero(near))
        alive &= ~near
    return clusters


def _points(xs: FloatArray, rows: np.ndarray, end_row: float) -> FloatArray:
    """The points on the rows, and past the outermost ones to the image's side and to the exact end."""
    row = _ROW[rows]
    points = np.empty((len(row) + 2, 2))
    points[1:-1, 0], points[1:-1, 1] = xs[rows], row
    near = _continued(points[2].tolist(), points[1].tolist(), float(row[0]))
    far = _continued(points[-3].tolist(), points[-2].tolist(), end_row - float(row[-1]))
    points[0], points[-1] = near or 0, far or 0
    return points[(0 if near else 1) : (None if far else -1)] / (1, ROWS - 1)


def _continued(before: list[float], last: list[float], by_rows: float) -> tuple[float, float] | None:
    """The point up to `by_rows` (at most 1) past `last` and still in the image, unless it is very near."""
    x, row = last
    step_x, step_row = (x - before[0]) / abs(row - before[1]), math.copysign(1, row - before[1])
    room = 1 - x if step_x > 0 else x
    by_rows = min(by_rows, 1, room / max(abs(step_x), 1e-9))
    return (x + by_rows * step_x, row + by_rows * step_row) if by_rows > 0.05 else None
