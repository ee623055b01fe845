"""Scoring a detector on a labelled data set."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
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
from tpdnet_core.evaluation.scores import Scores
from tpdnet_core.lane import Image, Lane
from tpdnet_core.media.images import read_image
from tpdnet_core.metrics.tusimple import sample_rows

Protocol = Literal["culane", "tusimple", "curvelanes"]


@dataclass(frozen=True, eq=False)
class Prediction:
    """The lanes found in one frame of a LabelSet."""

    index: int
    lanes: Sequence[Lane]
    size: tuple[int, int]
    run_time_s: float = 0.0
    """From the decoded image to its lanes."""


def evaluate(
    detect: Callable[[Image], list[Lane]], labels: LabelSet, protocol: Protocol | None = None
) -> Scores:
    """Run `detect` on every frame. By default a benchmark has its own protocol; all else, CULane's."""
    return score_predictions(predict(detect, labels), labels, protocol)[0]


def predict(detect: Callable[[Image], list[Lane]], labels: LabelSet) -> Iterator[Prediction]:
    for index, name in enumerate(labels.names):
        image = read_image(labels.root / name)
        start = time.perf_counter()
        lanes = detect(image)
        yield Prediction(index, lanes, (image.shape[1], image.shape[0]), time.perf_counter() - start)


def score_predictions(
    predictions: Iterable[Prediction],
    labels: LabelSet,
    protocol: Protocol | None = None,
    confidences: Sequence[float] = (0.0,),
) -> list[Scores]:
    """The scores at each confidence threshold, from one pass.

    Suppression runs from the most confident lane down. So the lanes of a low threshold, less those under a
    higher one, are exactly the lanes of that higher one.
    """
    if not len(labels):
        raise TpdnetError(f"{labels.root}: no frames to score")
    rule = protocol or (labels.layout if labels.layout in BENCHMARKS else "culane")
    if rule == "tusimple" != labels.layout:
        raise TpdnetError(f"{labels.root}: TuSimple's protocol needs the h_samples of its own label format")
    base = culane.base_of(labels.root, labels.names[0])
    categories = culane.read_categories(base / "list") if labels.layout == "culane" else {}
    totals: list[Scores] = []
    for prediction in predictions:
        name = (
            (labels.root / labels.names[prediction.index]).relative_to(base).as_posix() if categories else ""
        )
        comparison = replace(
            _compare(prediction, labels, rule),
            categories=[category for category, names in categories.items() if name in names],
        )
        scores = [comparison.scores(confidence) for confidence in confidences]
        totals = [a + b for a, b in zip(totals, scores, strict=True)] if totals else scores
    return totals


def _compare(prediction: Prediction, labels: LabelSet, protocol: str) -> Comparison:
    """A benchmark's labels are used as they stand, since its own scorer repairs nothing."""
    index, lanes, size = prediction.index, prediction.lanes, prediction.size
    if labels.layout not in BENCHMARKS:
        return compare_own_labels(protocol, labels[index].lanes, lanes, size, labels.partial)
    where = labels.root / labels.label_files[index]
    shapes = labels.annotation(index).shapes
    true = [Lane(shape.finite_points, type=line_type(shape.name)) for shape in shapes]
    limit_lanes([lane.points for lane in true], where)
    if protocol != "tusimple":
        comparison = compare_masks(protocol, true, lanes, size)
    else:
        record = tusimple_files.record_of(labels.root, labels.entry(index))
        ys = record.rows(where)
        xs = sample_rows([lane.points for lane in lanes], ys, size[0])
        comparison = compare_rows(record.xs(len(ys), where), xs, ys, size)
        typed = iter(true)  # It lacks the lanes that have no point.
        comparison = replace(
            comparison,
            true=[next(typed) if len(lane.points) else lane for lane in comparison.true],
            predicted=lanes,
            absent=frozenset(np.flatnonzero((xs < 0).all(axis=1)).tolist()),
        )
    return ignore_outer(comparison) if labels.partial else comparison
