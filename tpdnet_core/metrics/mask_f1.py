"""F1 by the overlap of thickly drawn lanes: the rule of CULane and of CurveLanes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from tpdnet_core.lane import FloatArray
from tpdnet_core.metrics.splines import Pixels, culane_pixels, curvelanes_pixels
from tpdnet_core.metrics.thick_lines import Canvas, band_ious, drawn_ious

IOU_THRESHOLDS = np.arange(50, 100, 5) / 100
CLOSE_CALL = 5e-4
"""An IoU this near a threshold is settled by drawing."""


@dataclass(frozen=True)
class MaskRule:
    """How lanes are drawn."""

    canvas: Canvas
    pixels: Callable[[FloatArray], Pixels] = culane_pixels
    divisor: tuple[float, float] = (1.0, 1.0)
    """Source pixels per canvas pixel, in x and y."""


CULANE_RULE = MaskRule(Canvas(1640, 590, 30))


def curvelanes_rule(width: int, height: int) -> MaskRule:
    """The published protocol, for an image of this size."""
    return MaskRule(Canvas(224, 224, 5), curvelanes_pixels, (width / 224, height / 224))


def scaled_rule(width: int, height: int) -> MaskRule:
    """CULane's rule for any image: it is scaled to CULane's width, so lines are 30/1640 of it thick."""
    canvas = CULANE_RULE.canvas
    scale = min(canvas.width / width, 4 * canvas.width / height)
    size = (max(1, round(width * scale)), max(1, round(height * scale)))
    return MaskRule(Canvas(*size, canvas.line_px), divisor=(1 / scale, 1 / scale))


@dataclass(frozen=True)
class MaskCounts:
    """Counts of one frame. Add those of many frames, then read the rates, which are 0 where undefined."""

    true: int = 0
    predicted: int = 0
    hits: tuple[int, ...] = (0,) * len(IOU_THRESHOLDS)
    """True positives at each of IOU_THRESHOLDS."""

    def __add__(self, other: "MaskCounts") -> "MaskCounts":
        hits = tuple(a + b for a, b in zip(self.hits, other.hits, strict=True))
        return MaskCounts(self.true + other.true, self.predicted + other.predicted, hits)

    def at(self, iou: float) -> dict[str, float]:
        """tp, fp, fn, precision, recall and f1 at one of IOU_THRESHOLDS."""
        tp = self.hits[IOU_THRESHOLDS.tolist().index(iou)]
        return {
            "tp": tp,
            "fp": self.predicted - tp,
            "fn": self.true - tp,
            "precision": tp / max(self.predicted, 1),
            "recall": tp / max(self.true, 1),
            "f1": 2 * tp / max(self.true + self.predicted, 1),
        }

    @property
    def f1(self) -> float:
        """F1@50."""
        return self.at(0.5)["f1"]

    @property
    def mf1(self) -> float:
        return float(np.mean([self.at(iou)["f1"] for iou in IOU_THRESHOLDS.tolist()]))

    def as_dict(self) -> dict[str, object]:
        return {
            "f1": self.f1,
            "mf1": self.mf1,
            **{f"iou_{iou}": self.at(iou) for iou in IOU_THRESHOLDS.tolist()},
        }


def lane_ious(true: Sequence[FloatArray], predicted: Sequence[FloatArray], rule: MaskRule) -> FloatArray:
    """(true, predicted) for finite (n, 2) lanes in source pixels. One of under two points has IoU 0."""
    ious = np.zeros((len(true), len(predicted)))
    rows, columns = ([i for i, lane in enumerate(lanes) if len(lane) > 1] for lanes in (true, predicted))
    if not rows or not columns:
        return ious
    ones = [rule.pixels(true[i] / rule.divisor) for i in rows]
    others = [rule.pixels(predicted[j] / rule.divisor) for j in columns]
    found = band_ious(ones, others, rule.canvas)
    if found is None:
        found = drawn_ious(ones, others, rule.canvas)
    else:
        for i, j in np.argwhere((np.abs(found[..., None] - IOU_THRESHOLDS) < CLOSE_CALL).any(axis=2)):
            found[i, j] = drawn_ious([ones[i]], [others[j]], rule.canvas)[0, 0]
    ious[np.array(rows)[:, None], columns] = found
    return ious


def match(ious: FloatArray) -> tuple[MaskCounts, NDArray[np.intp]]:
    """Pair lanes one to one for the largest total IoU, and only then apply the thresholds.

    Also returns the hits at 0.5, as (hits, 2) indices of the true and the predicted lane.
    """
    rows, columns = linear_sum_assignment(ious, maximize=True)
    hit = ious[rows, columns][:, None] > IOU_THRESHOLDS
    counts = MaskCounts(len(ious), ious.shape[1], tuple(hit.sum(axis=0).tolist()))
    return counts, np.column_stack([rows, columns])[hit[:, 0]]
