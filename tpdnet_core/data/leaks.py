"""Training frames that give a held-out frame away: its copies, and other cameras' views of its moment."""

import re
from collections.abc import Sequence
from hashlib import blake2b

import cv2
import numpy as np

from tpdnet_core.data.duplicates import thumbnail
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.data.splits import moment_of, seconds_of, time_spans
from tpdnet_core.lane import FloatArray
from tpdnet_core.media.images import read_image
from tpdnet_core.threads import in_parallel

MAX_COMPARED = 2000
"""The pictures of a larger set are not compared, as every one would have to be read."""
SAME_PICTURE = 0.97
"""The correlation of two thumbnails' detail. Brightness, blur, noise and compression leave more."""
MAX_DIGESTS = 2000
_SPLIT_FOLDER = re.compile(r"/(?:train|val|valid|validation|test)(?=/)", re.IGNORECASE)


def giving_away(train: LabelSet, held_out: Sequence[LabelSet]) -> set[int]:
    """Indices into `train`."""
    views: dict[str, set[str]] = {}
    for path in (path for labels in held_out for path in _paths(labels)):
        views.setdefault(moment_of(path), set()).add(path)
    # Splits often number their frames from zero each, so an equal name alone says nothing.
    found = {i for i, path in enumerate(_paths(train)) if views.get(moment_of(path), set()) - {path}}
    spans = [span for labels in held_out for span in time_spans(labels.names, labels.drives).values()]
    times = np.array([seconds_of(name) or 0 for name in train.names])
    for first, last in spans:
        found.update(np.flatnonzero((first <= times) & (times <= last)).tolist())
    compared = [labels for labels in held_out if 0 < len(labels) <= MAX_COMPARED]
    if compared and len(train) <= MAX_COMPARED:
        held = np.vstack([_details(labels) for labels in compared])
        both_ways = np.vstack([held, held[:, :, ::-1]]).reshape(2 * len(held), -1)
        likeness = _details(train).reshape(len(train), -1) @ both_ways.T
        found.update(np.flatnonzero(likeness.max(axis=1) >= SAME_PICTURE).tolist())
    return found


def digests(sets: Sequence[LabelSet]) -> list[str]:
    """Of the image files of up to MAX_DIGESTS evenly spread frames. They outlast a move or a new name."""
    step = -(-sum(map(len, sets)) // MAX_DIGESTS)
    return [_digest(labels, index) for labels in sets for index in range(0, len(labels), step)]


def count_among(labels: LabelSet, known: Sequence[str]) -> int:
    """How many of the frames have one of these digests."""
    wanted = set(known)
    return sum(_digest(labels, index) in wanted for index in range(len(labels))) if wanted else 0


def _digest(labels: LabelSet, index: int) -> str:
    return blake2b((labels.root / labels.names[index]).read_bytes(), digest_size=6).hexdigest()


def _paths(labels: LabelSet) -> list[str]:
    return [_SPLIT_FOLDER.sub("", f"{labels.root}/{name}") for name in labels.names]


def _details(labels: LabelSet) -> FloatArray:
    """(frames, rows, columns), each of length one. The coarse shape, which all roads share, is gone."""

    def detail(name: str) -> FloatArray:
        small = thumbnail(read_image(labels.root / name)).astype(np.float32)
        fine: FloatArray = small - cv2.GaussianBlur(small, (0, 0), 1.5)
        return fine / max(float(np.linalg.norm(fine)), 1.0)

    return np.stack(list(in_parallel(detail, labels.names)))
