"""Scoring a detector on a labelled data set."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np

from tpdnet_core.data.classes import line_type
from tpdnet_core.data.formats import culane
from tpdnet_core.data.formats import tusimple as tusimple_files
from tpdnet_core.data.formats.annotation import limit_lanes
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.data.layouts import BENCHMARKS
from tpdnet_core.errors import TpdnetError
from tpdnet_core.evaluation.comparison import (
    Comparison,
    compare_masks,
    compare_own_labels,
    compare_rows,
    ignore_outer,
)
from tpdnet_core.evaluation.predictions import Prediction, predict
from tpdnet_core.evaluation.scores import Scores
from tpdnet_core.lane import Detect, Lane, painted
from tpdnet_core.metrics.tusimple import sample_rows

Protocol = Literal["culane", "tusimple", "curvelanes"]


def evaluate(detect: Detect, labels: LabelSet, protocol: Protocol | None = None) -> Scores:
    """Run `detect` on every frame. By default a benchmark has its own protocol; all else, CULane's."""
    return LabelScorer(labels, protocol).totals(predict(detect, labels))[0]


class LabelScorer:
    """Scores predictions for the frames of `labels`."""

    def __init__(self, labels: LabelSet, protocol: Protocol | None = None) -> None:
        if not len(labels):
            raise TpdnetError(f"{labels.root}: no frames to score")
        self.labels = labels
        self._protocol = protocol or (labels.layout if labels.layout in BENCHMARKS else "culane")
        if self._protocol == "tusimple" != labels.layout:
            raise TpdnetError(
                f"{labels.root}: TuSimple's protocol needs the h_samples of its own label format"
            )
        self._base = culane.base_of(labels.root, labels.names[0])
        lists = labels.root / self._base / "list"
        self._categories = culane.read_categories(lists) if labels.layout == "culane" else {}

    def totals(
        self, predictions: Iterable[Prediction], confidences: Sequence[float] = (0.0,)
    ) -> list[Scores]:
        """The scores at each confidence threshold, from one pass.

        Suppression runs from the most confident lane down. So the lanes of a low threshold, less those under
        a higher one, are exactly the lanes of that higher one.
        """
        totals: list[Scores] = []
        for prediction in predictions:
            scores = self.compare(prediction).sweep(confidences)
            totals = [a + b for a, b in zip(totals, scores, strict=True)] if totals else scores
        return totals

    def compare(self, prediction: Prediction) -> Comparison:
        labels, index = self.labels, prediction.index
        if labels.layout not in BENCHMARKS:
            sample, lanes, size = labels[index], prediction.lanes, prediction.size
            return compare_own_labels(
                self._protocol, sample.lanes, lanes, size, labels.partial, sample.edges_labelled
            )
        label = culane.label_name(labels.names[index].removeprefix(self._base))
        comparison = replace(
            self._compare_as_distributed(prediction), categories=self._categories.get(label, ())
        )
        return ignore_outer(comparison) if labels.partial else comparison

    def _compare_as_distributed(self, prediction: Prediction) -> Comparison:
        """A benchmark's own scorer repairs no label, and knows no edges."""
        labels, index, lanes, size = self.labels, prediction.index, painted(prediction.lanes), prediction.size
        where = labels.root / labels.label_files[index]
        shapes = labels.annotation(index).shapes
        true = [Lane(shape.finite_points, type=line_type(shape.name)) for shape in shapes]
        limit_lanes([lane.points for lane in true], where)
        if self._protocol != "tusimple":
            return compare_masks(self._protocol, true, lanes, size)
        record = tusimple_files.record_of(labels.root, labels.entry(index))
        ys = record.rows(where)
        xs = sample_rows([lane.points for lane in lanes], ys, size[0])
        comparison = compare_rows(record.xs(len(ys), where), xs, ys, size)
        typed = iter(true)  # It lacks the lanes that have no point.
        return replace(
            comparison,
            true=[next(typed) if len(lane.points) else lane for lane in comparison.true],
            predicted=lanes,
            absent=frozenset(np.flatnonzero((xs < 0).all(axis=1)).tolist()),
        )
