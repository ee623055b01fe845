"""Real scenery and real road surfaces, cut from the training frames of labelled data sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.data.labels import open_labels
from tpdnet_core.errors import TpdnetError
from tpdnet_core.framing import Framing, innermost_pair, straight_line
from tpdnet_core.lane import Image, Lane
from tpdnet_core.media.images import read_image
from tpdnet_core.synthetic.noise import TILE_PX, Map
from tpdnet_core.synthetic.scene.backdrop import Backdrop

ATTEMPTS = 200
SCENERY_WIDTH_PX = 720


@dataclass(frozen=True, eq=False)
class Photo:
    """The parts of a real frame that hold no lane line."""

    backdrop: Backdrop
    road: Map | None
    """A seamless tile of the ego lane's surface; None where something stands on it."""


class Backgrounds:
    """Only train splits are opened, so nothing of a validation or test frame reaches a rendered one."""

    def __init__(self, roots: Sequence[Path]) -> None:
        self._sets = [open_labels(root, "train") for root in roots]

    def random_photo(self, rng: Generator) -> Photo:
        """Each data set is equally likely."""
        labels = self._sets[rng.integers(len(self._sets))]
        for index in rng.integers(len(labels), size=ATTEMPTS):
            sample = labels[int(index)]
            if len(sample.lanes) >= 2 and (photo := cut_photo(read_image(sample.image_path), sample.lanes)):
                return _mirrored(photo) if rng.random() < 0.5 else photo
        raise TpdnetError(
            f"{labels.root}: of no use as backgrounds: none of {ATTEMPTS} frames tried has a line on each "
            "side of the vehicle and scenery above the point where they meet"
        )


def cut_photo(image: Image, lanes: Sequence[Lane]) -> Photo | None:
    """Split a frame at the row where its ego lines meet. None if they do not."""
    height, width = image.shape[:2]
    pair, framing = innermost_pair(lanes), Framing.of_lanes(lanes)
    if pair is None or framing is None:
        return None
    ahead, horizon, _ = framing
    cut = int(min(horizon, *(lane.points[:, 1].min() for lane in lanes)))
    if not (0.2 * height < cut < 0.8 * height and 0.2 * width < ahead < 0.8 * width):
        return None
    scale = SCENERY_WIDTH_PX / width
    scenery: Image = np.asarray(cv2.resize(image[:cut], (SCENERY_WIDTH_PX, max(round(cut * scale), 2))))

    near = max(lane.points[0, 1] for lane in pair) - 0.06 * height
    far = horizon + 0.4 * (near - horizon)
    inner = np.interp([0.22, 0.78], [0, 1], [straight_line(lane)[1] for lane in pair])
    corners = [(ahead + slope * (y - horizon), y) for y in (far, near) for slope in inner]
    half = TILE_PX // 2
    square = np.array([(0, 0), (half, 0), (0, half), (half, half)], np.float32)
    matrix = cv2.getPerspectiveTransform(np.array(corners, np.float32), square)
    road = cv2.warpPerspective(image, matrix, (half, half), borderMode=cv2.BORDER_REPLICATE).mean(axis=2)
    road = (road / (road.mean() + 1) - 1).astype(np.float32)
    clear = near - horizon > 0.1 * height and np.abs(road).max() < 0.6 and road.std() < 0.15
    return Photo(Backdrop(scenery, ahead * scale), np.pad(road, (0, half), "symmetric") if clear else None)


def _mirrored(photo: Photo) -> Photo:
    backdrop = Backdrop(photo.backdrop.pixels[:, ::-1].copy(), SCENERY_WIDTH_PX - 1 - photo.backdrop.ahead_px)
    return Photo(backdrop, photo.road)
