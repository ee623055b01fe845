"""Many frames with their labels, in one picture."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from tpdnet_core.data.labels import LabelSet
from tpdnet_core.lane import Image
from tpdnet_core.media.images import read_image
from tpdnet_core.media.overlay import draw_lanes

COLUMNS = 4
TILES = 24
TILE_WIDTH_PX = 480
CAPTION_LETTERS = 60


def contact_sheet(labels: LabelSet, suspects: Sequence[int] = ()) -> Image:
    """The lanes as training sees them. Up to half the tiles show `suspects`; the rest are evenly spread."""
    first = _spread(suspects, TILES // 2)
    chosen = first + _spread([i for i in range(len(labels)) if i not in first], TILES - len(first))
    tiles = [_tile(labels, index, "! " if index in first else "") for index in chosen]
    height = max(len(tile) for tile in tiles)
    columns = min(COLUMNS, len(tiles))
    sheet = np.zeros((-(-len(tiles) // columns) * height, columns * TILE_WIDTH_PX, 3), np.uint8)
    for number, tile in enumerate(tiles):
        top, left = number // columns * height, number % columns * TILE_WIDTH_PX
        sheet[top : top + tile.shape[0], left : left + tile.shape[1]] = tile
    return sheet


def _spread(indices: Sequence[int], count: int) -> list[int]:
    return [indices[int(i)] for i in np.linspace(0, len(indices) - 1, min(count, len(indices)))]


def _tile(labels: LabelSet, index: int, mark: str) -> Image:
    sample = labels[index]
    image = read_image(sample.image_path)
    scale = TILE_WIDTH_PX / max(image.shape[:2])
    size = (max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale)))
    small = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
    lanes = [replace(lane, points=(lane.points + 0.5) * scale - 0.5) for lane in sample.lanes]
    name = labels.names[index].partition(".rf.")[0][-CAPTION_LETTERS:]
    return draw_lanes(small, lanes, mark + name.encode("ascii", "replace").decode())
