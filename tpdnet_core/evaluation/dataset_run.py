"""One evaluation of a model on a data folder: the split, the threshold sweep and the submission."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from tpdnet_core.data.labels import DataFolder, LabelSet, Split
from tpdnet_core.data.layouts import BENCHMARKS
from tpdnet_core.errors import TpdnetError
from tpdnet_core.evaluation.dataset import Prediction, Protocol, predict, score_predictions
from tpdnet_core.evaluation.scores import Scores
from tpdnet_core.evaluation.submission import write_submission
from tpdnet_core.inference.detector import LaneDetector

SWEEP = tuple(step / 20 for step in range(2, 19))
PUBLISHED_SPLITS: dict[str, Split] = {"tusimple": "test", "culane": "test", "curvelanes": "val"}


@dataclass(frozen=True)
class Evaluation:
    scores: Scores
    confidence: float
    sweep: dict[float, Scores]
    fps: float
    """One frame at a time, from the decoded image to its lanes."""
    model_labelled: int
    """Frames whose labels a model drew and nobody checked."""

    def as_dict(self) -> dict[str, Any]:
        return {
            **self.scores.as_dict(),
            "confidence": self.confidence,
            "fps": self.fps,
            "model_labelled_frames": self.model_labelled,
            "sweep": [{"confidence": at, **scores.as_dict()} for at, scores in self.sweep.items()],
        }


def default_split(folder: DataFolder) -> Split:
    """A benchmark's published split; for other data the test split, or else the one training leaves out."""
    if folder.layout not in PUBLISHED_SPLITS:
        return "test" if folder.size("test") else "val"
    split = PUBLISHED_SPLITS[folder.layout]
    if not folder.size(split) or (split == "val" and folder.val_is_carved):
        raise TpdnetError(
            f"{folder.root}: lacks the {split} split on which {folder.layout} results are published; "
            "choose one with --split (val: the frames that training leaves out; all: every frame)"
        )
    return split


def run_evaluation(
    detector: LaneDetector,
    labels: LabelSet,
    protocol: Protocol | None = None,
    *,
    sweep: bool = False,
    submission: Path | None = None,
) -> Evaluation:
    """Score at the detector's threshold. For a benchmark, also write `submission`."""
    confidence = detector.confidence
    confidences = (confidence, *(SWEEP if sweep else ()))
    run_times_s: list[float] = []

    def timed(predictions: Iterable[Prediction]) -> Iterator[Prediction]:
        for prediction in tqdm(predictions, total=len(labels), unit="frame", leave=False, disable=None):
            run_times_s.append(prediction.run_time_s)
            yield prediction

    # This pass also finds a broken label file before the model has run for an hour.
    model_labelled = sum(labels.annotation(i).model_labelled for i in range(len(labels)))
    predictions = timed(predict(detector, labels))
    if submission and labels.layout in BENCHMARKS:
        predictions = write_submission(predictions, labels, confidence, submission)
    detector.confidence = min(confidences)
    try:
        scores, *swept = score_predictions(predictions, labels, protocol, confidences)
    finally:
        detector.confidence = confidence
    fps = len(run_times_s) / sum(run_times_s)
    return Evaluation(scores, confidence, dict(zip(confidences[1:], swept, strict=True)), fps, model_labelled)
