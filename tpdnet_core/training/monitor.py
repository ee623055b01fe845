"""Validation, and what a run shows of itself in TensorBoard."""

from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

import numpy as np
from torch.utils.tensorboard import SummaryWriter

from tpdnet_core.data.labels import LabelSet
from tpdnet_core.evaluation.dataset import evaluate
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.media.images import read_image
from tpdnet_core.media.overlay import draw_lanes

_PICTURES = 3


class Monitor:
    """Curves past `first_step` are hidden: a resumed run writes them again."""

    def __init__(self, folder: Path, validation: Sequence[LabelSet], first_step: int) -> None:
        self._writer = SummaryWriter(str(folder), purge_step=first_step + 1)
        self._validation = validation

    def losses(self, step: int, terms: dict[str, float], rate: float) -> None:
        for name, value in (terms | {"total": sum(terms.values())}).items():
            self._writer.add_scalar(f"loss/{name}", value, step)
        self._writer.add_scalar("learning_rate", rate, step)

    def validate(self, step: int, detector: LaneDetector) -> float:
        """The mean of the validation sets' F1, from 0 to 1."""
        scores = []
        for number, labels in enumerate(self._validation, 1):
            tag = f"{number} {labels.root.name}"
            scores.append(evaluate(detector, labels).f1)
            self._writer.add_scalar(f"validation_f1/{tag}", scores[-1], step)
            for index in np.unique(np.linspace(0, len(labels) - 1, _PICTURES).astype(int)).tolist():
                image = read_image(labels[index].image_path)
                overlay = draw_lanes(image, detector(image))
                self._writer.add_image(f"{tag}/{index}", overlay[..., ::-1], step, dataformats="HWC")
        self._writer.flush()
        return fmean(scores)

    def close(self) -> None:
        self._writer.close()
