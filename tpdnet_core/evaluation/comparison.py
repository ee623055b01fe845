"""One frame's labels against its predictions, compared once and scored at any confidence."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tpdnet_core.evaluation.scores import Scores
from tpdnet_core.geometry import left_to_right, row_ys, xs_at
from tpdnet_core.lane import FloatArray, Lane, LaneType, painted
from tpdnet_core.metrics import mask_f1, tusimple
from tpdnet_core.metrics.ego_lines import ego_counts
from tpdnet_core.metrics.topology import topology_counts

NEAR_LABEL_IOU = 0.15
"""A prediction that overlaps a label this much is an attempt at it, and not some unlabelled line."""

Matcher = Callable[[FloatArray], tuple[mask_f1.MaskCounts | tusimple.TusimpleCounts, NDArray[np.intp]]]


@dataclass(frozen=True, eq=False)
class Comparison:
    protocol: str
    true: Sequence[Lane]
    predicted: Sequence[Lane]
    size: tuple[int, int]
    similarity: FloatArray
    """(true, predicted): IoU, or TuSimple's accuracy."""
    absent: frozenset[int] = frozenset()
    """Predictions that a submission would not hold."""
    ignored: frozenset[int] = frozenset()
    """Predictions about which partial labels say nothing."""
    categories: Sequence[str] = ()

    def scores(self) -> Scores:
        """Of all predictions."""
        return self.sweep([0.0])[0]

    def sweep(self, confidences: Sequence[float]) -> list[Scores]:
        """Of the predictions that are at least so confident. Thresholds that keep the same share the work."""
        kept = [
            frozenset(j for j, lane in enumerate(self.predicted) if lane.confidence >= at) - self.absent
            for at in confidences
        ]
        scores = {lanes: self._scores_of(lanes) for lanes in set(kept)}
        return [scores[lanes] for lanes in kept]

    def matches(self) -> dict[Lane, Lane]:
        """The prediction of each label that has one."""
        return self._match(frozenset(range(len(self.predicted))) - self.absent)[1]

    def _match(
        self, kept: frozenset[int]
    ) -> tuple[mask_f1.MaskCounts | tusimple.TusimpleCounts, dict[Lane, Lane]]:
        columns = sorted(kept - self.ignored)
        match: Matcher = tusimple.match if self.protocol == "tusimple" else mask_f1.match
        counts, hits = match(self.similarity[:, columns])
        return counts, {self.true[i]: self.predicted[columns[j]] for i, j in hits.tolist()}

    def _scores_of(self, kept: frozenset[int]) -> Scores:
        counts, found = self._match(kept)
        in_order = [found[true] for true in left_to_right([true for true in found if len(true.points) > 1])]
        typed = [true for true in found if true.type != LaneType.UNKNOWN]
        return Scores(
            self.protocol,
            counts,
            topology=topology_counts(list(dict.fromkeys(in_order)), *self.size),
            typed_lanes=len(typed),
            right_types=sum(found[true].type == true.type for true in typed),
            ignored=len(kept & self.ignored),
            categories=dict.fromkeys(self.categories, counts)
            if isinstance(counts, mask_f1.MaskCounts)
            else {},
            ego=ego_counts(self.true, [self.predicted[j] for j in sorted(kept)]),
        )


def compare_masks(
    protocol: str, true: Sequence[Lane], predicted: Sequence[Lane], size: tuple[int, int]
) -> Comparison:
    """By the rule of "culane" or "curvelanes", for an image of this width and height."""
    rule = _rule(protocol, size)
    if protocol == "culane" and rule != mask_f1.CULANE_RULE:
        protocol = "culane-scaled"
    ious = mask_f1.lane_ious([lane.points for lane in true], [lane.points for lane in predicted], rule)
    return Comparison(protocol, true, predicted, size, ious)


def compare_own_labels(
    protocol: str,
    true: Sequence[Lane],
    predicted: Sequence[Lane],
    size: tuple[int, int],
    partial: bool,
    edges_labelled: bool = False,
) -> Comparison:
    """The same for labels that follow no benchmark's convention.

    Those often begin at the bonnet or at the first dash, while the model carries every line to the image's
    edge. So a prediction counts from its label's near end on; for partial labels, only up to the far end.
    Edges count only where this frame or, by `edges_labelled`, its set labels any. They never match paint.
    """
    rule = _rule(protocol, size)
    if not edges_labelled and len(painted(true)) == len(true):
        predicted = painted(predicted)
    ious = np.zeros((len(true), len(predicted)))
    for row, label in zip(ious, true, strict=True):
        near, far = label.points[0, 1], label.points[-1, 1] if partial else -np.inf
        stretches = [_between(lane.points, far, near) for lane in predicted]
        row[:] = mask_f1.lane_ious([label.points], stretches, rule)[0]
        row *= [(lane.type == LaneType.EDGE) == (label.type == LaneType.EDGE) for lane in predicted]
    comparison = Comparison(
        "culane-scaled" if protocol == "culane" else protocol, true, predicted, size, ious
    )
    return ignore_outer(comparison) if partial else comparison


def compare_rows(
    true_xs: FloatArray, predicted_xs: FloatArray, ys: FloatArray, size: tuple[int, int]
) -> Comparison:
    """By TuSimple's rule. Both xs are (lanes, rows), negative where a lane is absent."""
    true, predicted = (
        [Lane(np.column_stack([xs, ys])[xs >= 0][::-1]) for xs in lanes] for lanes in (true_xs, predicted_xs)
    )
    return Comparison("tusimple", true, predicted, size, tusimple.lane_accuracies(true_xs, predicted_xs, ys))


def ignore_outer(comparison: Comparison) -> Comparison:
    """Count only the predictions that lie on the labelled lines, or mostly between them."""
    ys = row_ys(comparison.size[1])
    labelled = np.array([xs_at(lane.points, ys) for lane in comparison.true]).reshape(-1, len(ys))
    bounded = np.isfinite(labelled).sum(axis=0) > 1
    left = np.fmin.reduce(labelled, axis=0, initial=np.inf)
    right = np.fmax.reduce(labelled, axis=0, initial=-np.inf)
    near = tusimple.MIN_ACCURACY if comparison.protocol == "tusimple" else NEAR_LABEL_IOU
    ignored = set()
    for j, lane in enumerate(comparison.predicted):
        xs = xs_at(lane.points, ys)
        between = 2 * ((xs > left) & (xs < right)).sum() > (np.isfinite(xs) & bounded).sum()
        if not between and comparison.similarity[:, j].max(initial=0) < near:
            ignored.add(j)
    return replace(comparison, ignored=frozenset(ignored))


def _rule(protocol: str, size: tuple[int, int]) -> mask_f1.MaskRule:
    return {"culane": mask_f1.scaled_rule, "curvelanes": mask_f1.curvelanes_rule}[protocol](*size)


def _between(points: FloatArray, far_y: float, near_y: float) -> FloatArray:
    """The stretch between two rows. No point stays right beside a cut, where a spline would swing."""
    if len(points) < 2:
        return points
    far_y, near_y = max(far_y, points[:, 1].min()), min(near_y, points[:, 1].max())
    if near_y <= far_y:
        return points[:0]
    inner = points[(points[:, 1] > far_y + 1) & (points[:, 1] < near_y - 1), 1]
    ys = np.concatenate([[near_y], np.sort(inner)[::-1], [far_y]])
    return np.column_stack([xs_at(points, ys), ys])
