"""The frames of a recording that are most worth labelling, with the model's lanes as a start."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from tpdnet_core.data.duplicates import NEAR_DUPLICATE, Thumbnail, thumbnail, thumbnail_difference
from tpdnet_core.data.formats.cvat import write_cvat
from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_folder
from tpdnet_core.inference.detecting import Detector
from tpdnet_core.lane import Lane
from tpdnet_core.media.frame import Frame, StoredFrames
from tpdnet_core.media.images import write_image
from tpdnet_core.recordings.evaluate_bag.stamped_labels import STAMP_DIGITS
from tpdnet_core.recordings.evaluate_bag.worst import concerns
from tpdnet_core.recordings.playback import Answer, Playback, Setup

LabelFormat = Literal["labelme", "cvat"]
MAX_FRAMES = 2000
STRETCHES_PER_PICK = 6
"""The recording is cut into this many stretches for each frame wanted. Each gives one candidate."""
LOOKS_PER_STRETCH = 4
FAINT = 0.5
"""Lanes down to this share of the confidence threshold are no pre-labels, but count as doubt."""
BASE_PRIORITY = 0.5
"""Of a frame without any doubt, so that new scenery is picked even where the model is sure."""
SIMPLIFIED_WITHIN = 1 / 1280
"""Of the image's width. A few points are quicker to correct than one for each row."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A frame, without its pixels."""

    index: int
    stamp_ns: int
    thumbnail: Thumbnail
    lanes: Sequence[Lane]
    doubts: dict[str, float]

    @property
    def priority(self) -> float:
        return BASE_PRIORITY + sum(self.doubts.values())


def extract(
    source: StoredFrames,
    detector: Detector,
    threshold: float,
    setup: Setup,
    out: Path,
    count: int,
    label_format: LabelFormat = "labelme",
) -> tuple[int, list[str]]:
    """Fill the new folder `out` with at most `count` frames. Returns their number, and warnings.

    `detector` should give lanes from FAINT x `threshold` up; those from `threshold` up are the pre-labels.
    """
    if not 1 <= count <= MAX_FRAMES:
        raise TpdnetError(f"--frames takes 1 to {MAX_FRAMES}, not {count}")
    with atomic_folder(out) as folder:
        candidates, warnings = _survey(source, detector, threshold, setup, count * STRETCHES_PER_PICK)
        picked = pick(candidates, count)
        _write(source, picked, folder, label_format)
    if len(picked) < count:
        warnings.append(f"only {len(picked)} frames differ enough from one another, in picture and in stamp")
    return len(picked), warnings


def pick(candidates: Sequence[Candidate], count: int) -> list[Candidate]:
    """Take, again and again, the greatest product of priority and difference from all that are taken."""
    priorities = np.array([each.priority for each in candidates])
    novelty = np.full(len(candidates), 255.0)
    picked: list[Candidate] = []
    while len(picked) < count and novelty.any():
        picked.append(taken := candidates[int(np.argmax(priorities * novelty))])
        for at in np.flatnonzero(novelty).tolist():
            difference = thumbnail_difference(candidates[at].thumbnail, taken.thumbnail)
            distinct = difference >= NEAR_DUPLICATE and candidates[at].stamp_ns != taken.stamp_ns
            novelty[at] = min(novelty[at], difference) if distinct else 0
    return sorted(picked, key=lambda each: each.index)


def _survey(
    source: StoredFrames, detector: Detector, threshold: float, setup: Setup, stretches: int
) -> tuple[list[Candidate], list[str]]:
    """The most doubtful frame of each stretch, and warnings."""
    total = source.count or sum(1 for _ in source.read())
    best: dict[int, Candidate] = {}
    playback = Playback(source, detector, setup.untracked(), threshold)
    every = max(1, total // (stretches * LOOKS_PER_STRETCH))
    with closing(playback.answers(every)) as answers:
        for answer in (each for each in answers if isinstance(each, Answer)):
            candidate, stretch = _candidate(answer, threshold), answer.frame.index * stretches // total
            if stretch not in best or candidate.priority > best[stretch].priority:
                best[stretch] = candidate
    return list(best.values()), playback.warnings


def _candidate(answer: Answer, threshold: float) -> Candidate:
    frame, doubts = answer.frame, concerns(answer.result)
    if faint := [float(lane.confidence) for lane in answer.faint]:
        doubts[f"a lane of confidence {max(faint):.2f} is left out"] = max(faint) / threshold
    lanes = [_simplified(lane, SIMPLIFIED_WITHIN * answer.result.width) for lane in answer.result.detections]
    return Candidate(frame.index, max(frame.stamp_ns, 0), thumbnail(frame.image), lanes, doubts)


def _simplified(lane: Lane, within_px: float) -> Lane:
    corners = cv2.approxPolyDP(np.ascontiguousarray(lane.points, np.float32), within_px, closed=False)
    return replace(lane, points=np.asarray(corners, float).reshape(-1, 2))


def _write(
    source: StoredFrames, picked: Sequence[Candidate], folder: Path, label_format: LabelFormat
) -> None:
    """Read the source again for the pixels. Each name ends in the stamp, by which evaluate-bag finds it."""
    prefix = re.sub(r"[^\w-]+", "_", source.path.resolve().stem)[:50]
    by_index, written = {each.index: each for each in picked}, []
    for frame in islice(source.select(by_index), len(picked)):
        if isinstance(frame, Frame):
            candidate = by_index[frame.index]
            path = folder / f"{prefix}_{candidate.stamp_ns:0{STAMP_DIGITS}d}.jpg"
            write_image(path, frame.image)
            written.append((path.name, frame.image.shape[1], frame.image.shape[0], candidate.lanes))
            if label_format == "labelme":
                origin = {"source": frame.name, "frame": frame.index, "doubts": list(candidate.doubts)}
                write_labelme(
                    path.with_suffix(".json"), *written[-1], model_labelled=True, extra={"tpdnet": origin}
                )
    if label_format == "cvat":
        write_cvat(folder / "annotations.xml", written, model_labelled=True)
