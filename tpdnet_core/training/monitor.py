"""Validation, and what a run shows of itself in TensorBoard."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from tpdnet_core.data.census import printable
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.evaluation.dataset import LabelScorer
from tpdnet_core.evaluation.predictions import predict
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.media.images import read_image
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.training.verdict import SetScore, Verdict

_PICTURES = 3


class Monitor:
    """Curves past `first_step` are hidden: a resumed run writes them again."""

    def __init__(
        self, folder: Path, validation: Sequence[LabelSet], ordinary: LabelSet | None, first_step: int
    ) -> None:
        self._writer = SummaryWriter(str(folder), purge_step=first_step + 1)
        self._validation, self._ordinary = validation, ordinary

    def losses(self, step: int, terms: dict[str, float], rate: float) -> None:
        for name, value in (terms | {"total": sum(terms.values())}).items():
            self._writer.add_scalar(f"loss/{name}", value, step)
        self._writer.add_scalar("learning_rate", rate, step)

    def validate(
        self, step: int, detector: LaneDetector, confidences: Sequence[float]
    ) -> dict[float, Verdict]:
        """At each threshold, from one pass."""
        detector.confidence = min(confidences)

        def swept(labels: LabelSet, name: str) -> list[SetScore]:
            totals = LabelScorer(labels).totals(predict(detector, labels), confidences)
            return [SetScore.of(name, scores) for scores in totals]

        sets = [swept(labels, printable(labels.root.name)) for labels in self._validation]
        ordinary = swept(self._ordinary, "rendered roads") if self._ordinary else None
        return {
            at: Verdict(step, at, [each[n] for each in sets], ordinary[n] if ordinary else None)
            for n, at in enumerate(confidences)
        }

    def show(self, verdict: Verdict, detector: LaneDetector) -> None:
        """Curves and pictures, at the verdict's threshold."""
        step, detector.confidence = verdict.step, verdict.confidence
        self._writer.add_scalar("confidence", verdict.confidence, step)
        if verdict.ordinary:
            self._writer.add_scalar("validation_f1/rendered roads", verdict.ordinary.f1, step)
        for number, (labels, score) in enumerate(zip(self._validation, verdict.sets, strict=True), 1):
            tag = f"{number} {labels.root.name}"
            self._writer.add_scalar(f"validation_f1/{tag}", score.f1, step)
            for index in np.unique(np.linspace(0, len(labels) - 1, _PICTURES).astype(int)).tolist():
                image = read_image(labels[index].image_path)
                overlay = draw_lanes(image, detector(image))
                self._writer.add_image(f"{tag}/{index}", overlay[..., ::-1], step, dataformats="HWC")
        self._writer.flush()

    def close(self) -> None:
        self._writer.close()
