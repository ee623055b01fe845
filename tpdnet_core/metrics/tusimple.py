"""TuSimple's accuracy, FP and FN, and the F1 that papers derive from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tpdnet_core.geometry import xs_at
from tpdnet_core.lane import FloatArray

TOLERANCE_PX = 20.0
MIN_ACCURACY = 0.85
MAX_EXTRA_LANES = 2
MAX_COUNTED_LANES = 4
MAX_RUN_TIME_MS = 200.0
ABSENT = -2
_ABSENT_X = -100.0


@dataclass(frozen=True)
class TusimpleCounts:
    """Sums of per-frame rates. Add those of many frames, then read the means."""

    frames: int = 0
    accuracy_sum: float = 0.0
    fp_sum: float = 0.0
    fn_sum: float = 0.0

    def __add__(self, other: "TusimpleCounts") -> "TusimpleCounts":
        return TusimpleCounts(
            self.frames + other.frames,
            self.accuracy_sum + other.accuracy_sum,
            self.fp_sum + other.fp_sum,
            self.fn_sum + other.fn_sum,
        )

    @property
    def accuracy(self) -> float:
        return self.accuracy_sum / max(self.frames, 1)

    @property
    def fp(self) -> float:
        return self.fp_sum / max(self.frames, 1)

    @property
    def fn(self) -> float:
        return self.fn_sum / max(self.frames, 1)

    @property
    def f1(self) -> float:
        """Not official. Precision is 1 - FP and recall 1 - FN, as LaneATT and UFLD have it."""
        return _harmonic_mean(1 - self.fp, 1 - self.fn)

    @property
    def f1_clrnet(self) -> float:
        """CLRNet's variant, with recall (1 - FP) / (1 - FP + FN). A model that finds nothing gets 0.67."""
        return _harmonic_mean(1 - self.fp, (1 - self.fp) / max(1 - self.fp + self.fn, 1e-12))

    def as_dict(self) -> dict[str, object]:
        return {
            "f1": self.f1,
            "f1_clrnet": self.f1_clrnet,
            "accuracy": self.accuracy,
            "fp": self.fp,
            "fn": self.fn,
        }


FAILED_FRAME = TusimpleCounts(frames=1, fn_sum=1.0)
"""A frame with too many lanes, or one that took too long."""


def sample_rows(lanes: Sequence[FloatArray], ys: FloatArray, width: int) -> FloatArray:
    """(lanes, rows) as in a submission: x at each y, or ABSENT beyond a lane's ends or the image's."""
    xs = np.array([xs_at(points, ys) for points in lanes]).reshape(len(lanes), len(ys)).round(2)
    return np.where((xs >= 0) & (xs < width), xs, ABSENT)


def lane_accuracies(true: FloatArray, predicted: FloatArray, ys: FloatArray) -> FloatArray:
    """(true, predicted): the share of all rows on which two of the (lanes, rows) arrays agree."""
    seen = true >= 0
    count = np.maximum(seen.sum(axis=1, keepdims=True), 1)
    dy = (ys - (seen * ys).sum(axis=1, keepdims=True) / count) * seen
    slopes = (dy * true).sum(axis=1) / np.maximum((dy * dy).sum(axis=1), 1e-12)
    tolerance_px = TOLERANCE_PX / np.cos(np.arctan(slopes))
    errors = np.where(seen, true, _ABSENT_X)[:, None] - np.where(predicted >= 0, predicted, _ABSENT_X)
    return (np.abs(errors) < tolerance_px[:, None, None]).mean(axis=2)


def match(accuracies: FloatArray) -> tuple[TusimpleCounts, NDArray[np.intp]]:
    """Each true lane takes its best prediction, which others may take too.

    Also returns the hits, as (hits, 2) indices of the true and the predicted lane.
    """
    true, predicted = accuracies.shape
    if predicted > true + MAX_EXTRA_LANES:
        return FAILED_FRAME, np.empty((0, 2), np.intp)
    best = accuracies.max(axis=1, initial=0)
    hits = np.array([(i, accuracies[i].argmax()) for i in np.flatnonzero(best >= MIN_ACCURACY)], np.intp)
    total, missed = float(best.sum()), true - len(hits)
    if true > MAX_COUNTED_LANES:
        total, missed = total - float(best.min()), max(missed - 1, 0)
    counted = min(max(true, 1), MAX_COUNTED_LANES)
    fp = (predicted - len(hits)) / predicted if predicted else 0.0
    return TusimpleCounts(1, total / counted, fp, missed / counted), hits.reshape(-1, 2)


def _harmonic_mean(precision: float, recall: float) -> float:
    return 2 * precision * recall / (precision + recall) if min(precision, recall) > 0 else 0.0
