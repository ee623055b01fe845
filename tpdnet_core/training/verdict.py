"""How good weights are on the validation frames, and the threshold that suits them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from tpdnet_core.evaluation.scores import Scores
from tpdnet_core.metrics.mask_f1 import MaskCounts
from tpdnet_core.tables import aligned

ORDINARY_WEIGHT = 0.25
"""What a point of F1 on the rendered roads is worth, beside one on the user's frames."""
MOVE_COST = 0.05
"""Moving the threshold by 0.1 must gain half a point, as it also acts on roads that are not validated on."""
MARGIN = 0.051
"""A threshold is judged together with those this near, since a few frames make a ragged curve."""


@dataclass(frozen=True)
class SetScore:
    """Of one validation set. TuSimple's rule counts no lines."""

    name: str
    frames: int
    f1: float
    missed: int | None = None
    false: int | None = None

    @classmethod
    def of(cls, name: str, scores: Scores) -> "SetScore":
        if not isinstance(scores.counts, MaskCounts):
            return cls(name, scores.frames, scores.f1)
        counts = scores.counts.at(0.5)
        return cls(name, scores.frames, scores.f1, int(counts["fn"]), int(counts["fp"]))


@dataclass(frozen=True)
class Verdict:
    """On the weights of one step, at one threshold."""

    step: int
    confidence: float
    sets: list[SetScore]
    ordinary: SetScore | None = None
    """On held-out rendered roads."""

    @property
    def f1(self) -> float:
        return fmean(each.f1 for each in self.sets)

    @property
    def merit(self) -> float:
        return self.f1 + (ORDINARY_WEIGHT * self.ordinary.f1 if self.ordinary else 0)

    def __str__(self) -> str:
        return f"validation F1 {100 * self.f1:.2f} at threshold {self.confidence:g}"


def choose(verdicts: Mapping[float, Verdict], configured: float, least_f1: float) -> Verdict:
    """The best threshold, of those that reach `least_f1` if any do."""

    def rank(confidence: float) -> tuple[bool, float]:
        near = fmean(each.merit for at, each in verdicts.items() if abs(at - confidence) < MARGIN)
        own = verdicts[confidence]
        return own.f1 >= least_f1, (own.merit + near) / 2 - MOVE_COST * abs(confidence - configured)

    return verdicts[max(verdicts, key=rank)]


def side_by_side(before: Verdict | None, best: Verdict) -> str:
    """A table of the starting weights at their own threshold, and of the best ones at theirs."""
    columns: Sequence[Verdict] = [before, best] if before else [best]
    rows = [
        ["", *(["Before", "After"] if before else ["Best"])],
        ["Step", *(str(each.step) for each in columns)],
        ["Threshold", *(f"{each.confidence:g}" for each in columns)],
    ]
    for scores in zip(*([*each.sets, *filter(None, [each.ordinary])] for each in columns), strict=False):
        rows.append(
            [f"F1 on {scores[0].name} ({scores[0].frames} frames)", *(f"{100 * s.f1:.2f}" for s in scores)]
        )
        if scores[0].missed is not None:
            rows.append(["  missed lines", *(str(each.missed) for each in scores)])
            rows.append(["  false lines", *(str(each.false) for each in scores)])
    notes = ["These frames also chose the step and the threshold; another drive is the fairer test."]
    if before and best.step == 0:
        notes = ["Training did not beat the starting weights, so the best are those, at the threshold shown."]
    if before and before.f1 == 1:
        notes.append("The starting weights already matched every label: are these uncorrected pre-labels?")
    return "\n".join([aligned(rows, left=(0,)), *notes])
