"""One evaluation of a model on a data folder: the split, the threshold sweep and the submission."""

import time
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from tqdm import tqdm

from tpdnet_core.data.labels import DataFolder, LabelSet, Split
from tpdnet_core.data.layouts import BENCHMARKS
from tpdnet_core.errors import TpdnetError
from tpdnet_core.evaluation.dataset import LabelScorer, Protocol
from tpdnet_core.evaluation.predictions import Prediction, predict
from tpdnet_core.evaluation.scores import Scores
from tpdnet_core.evaluation.submission import write_submission
from tpdnet_core.files import atomic_folder
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.media.images import read_image

SWEEP = tuple(step / 20 for step in range(2, 19))
TIMED_FRAMES = 9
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
    scorer = LabelScorer(labels, protocol)
    # This pass also finds a broken label file before the model has run for an hour.
    model_labelled = sum(labels.annotation(i).model_labelled for i in range(len(labels)))
    fps = _single_frame_fps(detector, labels)
    predictions: Iterable[Prediction] = tqdm(
        predict(detector, labels), total=len(labels), unit="frame", leave=False, disable=None
    )
    with ExitStack() as stack:
        if submission and labels.layout in BENCHMARKS:
            # It appears only after the last frame, because scorers read a missing file as "no lanes".
            folder = stack.enter_context(atomic_folder(submission))
            predictions = write_submission(predictions, labels, confidence, folder)
        stack.callback(setattr, detector, "confidence", confidence)
        detector.confidence = min(confidences)
        scores, *swept = scorer.totals(predictions, confidences)
    return Evaluation(scores, confidence, dict(zip(confidences[1:], swept, strict=True)), fps, model_labelled)


def _single_frame_fps(detector: LaneDetector, labels: LabelSet) -> float:
    """Timed apart: the run itself is in batches, and shares the cores with the decoding of images."""
    times_s = []
    for name in labels.names[:TIMED_FRAMES]:
        image = read_image(labels.root / name)
        start_s = time.perf_counter()
        detector(image)
        times_s.append(time.perf_counter() - start_s)
    return 1 / median(times_s)
