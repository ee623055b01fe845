"""Running a detector over the frames of a labelled data set."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from tpdnet_core.data.formats.reading import image_size
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.lane import Detect, Lane
from tpdnet_core.media.images import read_image
from tpdnet_core.threads import in_parallel, prefetched

BATCH_FRAMES = 16
BATCH_PIXELS = 34_000_000
"""Frames larger than 1080p make smaller batches: four at 4K."""


@dataclass(frozen=True, eq=False)
class Prediction:
    """The lanes found in one frame of a LabelSet."""

    index: int
    lanes: Sequence[Lane]
    size: tuple[int, int]
    run_time_s: float = 0.0
    """The frame's share of its batch's time, from the decoded images to their lanes."""


def predict(detect: Detect, labels: LabelSet) -> Iterator[Prediction]:
    """In order, while threads read one batch ahead. `detect` runs on the caller's thread.

    A LaneDetector gets whole batches. Any other callable gets one image at a time, and so does a subclass,
    whose own `__call__` a batch would pass by.
    """
    pixels = math.prod(image_size(labels.root / labels.names[0]))
    batch = max(1, min(BATCH_FRAMES, BATCH_PIXELS // pixels))
    images = prefetched(in_parallel(read_image, (labels.root / name for name in labels.names)), ahead=batch)
    for first in range(0, len(labels), batch):
        frames = list(islice(images, batch))
        start_s = time.perf_counter()
        found = detect.detect_batch(frames) if type(detect) is LaneDetector else list(map(detect, frames))
        share_s = (time.perf_counter() - start_s) / len(frames)
        for index, (image, lanes) in enumerate(zip(frames, found, strict=True), first):
            yield Prediction(index, lanes, (image.shape[1], image.shape[0]), share_s)
