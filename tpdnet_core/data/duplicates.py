"""Frames that repeat the one before, as when the vehicle waits at a light."""

import cv2
import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from tpdnet_core.data.labels import LabelSet
from tpdnet_core.lane import Image
from tpdnet_core.media.images import natural_order, read_image
from tpdnet_core.threads import in_parallel

THUMBNAIL_SIZE = (64, 36)
NEAR_DUPLICATE = 2.0
"""In grey levels. Sensor noise and JPEG stay well below it; a second of driving lies above."""

Thumbnail = NDArray[np.uint8]


def thumbnail(image: Image) -> Thumbnail:
    """A grey 64x36 copy, small enough to average noise away."""
    small = cv2.resize(image, THUMBNAIL_SIZE, interpolation=cv2.INTER_AREA)
    return np.asarray(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY))


def thumbnail_difference(one: Thumbnail, other: Thumbnail) -> float:
    """The mean absolute difference, in grey levels from 0 to 255."""
    return float(cv2.absdiff(one, other).mean())


def drop_near_duplicates(labels: LabelSet) -> LabelSet:
    """Keep a frame only if it differs by NEAR_DUPLICATE from the last kept one of its drive.

    Comparing with the last kept frame lets a slow drift add up. Every image is read once.
    """
    order = sorted(range(len(labels)), key=lambda i: (labels.drives[i], natural_order(labels.names[i])))
    kept: list[int] = []
    last = np.empty(0, np.uint8)
    thumbnails = in_parallel(lambda i: thumbnail(read_image(labels.root / labels.names[i])), order)
    progress = tqdm(order, desc="near-duplicates", unit="frame", leave=False, disable=None)
    for index, small in zip(progress, thumbnails, strict=True):
        new_drive = not kept or labels.drives[index] != labels.drives[kept[-1]]
        if new_drive or thumbnail_difference(small, last) >= NEAR_DUPLICATE:
            kept.append(index)
            last = small
    return labels.subset(sorted(kept))
