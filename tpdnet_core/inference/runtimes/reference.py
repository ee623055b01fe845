"""A picture of a road and the network's right answers to it, by which a runtime is checked before use."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from tpdnet_core.inference.proposals import Proposals
from tpdnet_core.inference.runtimes.runtime import Runtime, framings
from tpdnet_core.lane import FloatArray
from tpdnet_core.model.weights import SHIPPED, Arrays

PROBE: Path = SHIPPED.with_name("probe.jpg")
"""A rendered road, so that exported weights never carry one of the user's own frames."""

# int8 and float16 reorder the candidates and move them a little, and differently on each processor.
_LEADING_SHARE = 0.8
"""The candidates that become lanes have at least this share of the best one's quality."""
_MAX_GAP_WIDTHS = 0.004
_MAX_END_GAP_HEIGHTS = 0.08
_MAX_CONFIDENCE_GAP = 0.15
_MAX_FRAMING_GAP = 0.05
_MIN_MATCHED_SHARE = 0.8


@dataclass(frozen=True, eq=False)
class Reference:
    """A runtime is right if it gives any one of the answers."""

    jpeg: np.ndarray
    answers: FloatArray
    """(n, M, K): the packed outputs of runtimes that are known to be right."""

    @classmethod
    def of(cls, runtimes: Sequence[Runtime]) -> "Reference":
        """What these runtimes make of the packaged picture."""
        jpeg = np.fromfile(PROBE, np.uint8)
        return cls(jpeg, np.stack([_answer(runtime, jpeg) for runtime in runtimes]))

    @classmethod
    def stored(cls, graph: Arrays) -> "Reference | None":
        """The one among the arrays of exported weights. Releases before 0.3.0 stored none."""
        return cls(graph["probe"], graph["answers"]) if graph.keys() >= {"probe", "answers"} else None

    def as_arrays(self) -> Arrays:
        """For `Weights.graph`."""
        return {"probe": self.jpeg, "answers": self.answers}

    def fault(self, runtime: Runtime) -> str:
        """What is wrong with the runtime's answer; empty if nothing is."""
        answer = _answer(runtime, self.jpeg)
        if not np.isfinite(answer).all():
            return "its output is not finite"
        if not any(same_lanes(answer, right) for right in self.answers):
            return "its lanes on the test picture differ from the reference"
        if details := Proposals.unpack(answer).details:
            gaps = np.abs(framings(runtime, [_input(runtime, self.jpeg)]) - details.framing[0])
            if not (gaps <= _MAX_FRAMING_GAP).all():
                return "its first look misplaces the road in the test picture"
        return ""


def same_lanes(one: FloatArray, other: FloatArray) -> bool:
    """Whether two (M, K) outputs have the same leading candidates, in any order, and place the road alike."""
    first, second = Proposals.unpack(one), Proposals.unpack(other)
    if (
        first.details
        and second.details
        and np.abs(first.details.framing - second.details.framing).max() > _MAX_FRAMING_GAP
    ):
        return False
    return min(_matched_share(first, second), _matched_share(second, first)) >= _MIN_MATCHED_SHARE


def _matched_share(wanted: Proposals, among: Proposals) -> float:
    """The share of `wanted`'s leading candidates that `among` has too."""
    matched = []
    heights = np.linspace(0, 1, wanted.xs.shape[1])
    rank = wanted.details.quality if wanted.details else wanted.confidence
    for i in np.flatnonzero(rank >= _LEADING_SHARE * rank.max()):
        xs = wanted.xs[i]
        rows = (xs >= 0) & (xs <= 1) & (heights <= wanted.end[i])
        gaps = np.abs(among.xs - xs)[:, rows] if rows.any() else np.zeros((1, 1))
        alike = (
            (gaps.mean(axis=1) <= _MAX_GAP_WIDTHS)
            & (np.abs(among.end - wanted.end[i]) <= _MAX_END_GAP_HEIGHTS)
            & (np.abs(among.confidence - wanted.confidence[i]) <= _MAX_CONFIDENCE_GAP)
        )
        matched.append(alike.any())
    return float(np.mean(matched)) if matched else 0.0


def _answer(runtime: Runtime, jpeg: np.ndarray) -> FloatArray:
    return runtime([_input(runtime, jpeg)])[0]


def _input(runtime: Runtime, jpeg: np.ndarray) -> Any:
    return runtime.resize(np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR)))
