"""Textured quadrilaterals in road coordinates. Whatever is not ground or sky is built from them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

import cv2
import numpy as np
from numpy.typing import NDArray

from tpdnet_core.synthetic.course import SIGHT_M
from tpdnet_core.synthetic.view import RoadView

Canvas = NDArray
"""Height x width x 4, BGRA in uint8. Four channels are quicker than three in OpenCV."""
NEAR_M = 0.2


class Sprite:
    """A picture with transparency, and its reductions along either axis."""

    def __init__(self, bgr: NDArray, alpha: NDArray | float = 1.0, *, additive: bool = False) -> None:
        """`bgr` is (h, w, 3) in 0..255 and `alpha` is (h, w) in 0..1. An additive one hides nothing."""
        cover = np.broadcast_to(np.clip(alpha, 0, 1), bgr.shape[:2])[..., None].astype(np.float32)
        pixels = np.dstack([np.clip(bgr, 0, 255) * cover, cover * (0 if additive else 255)])
        self._sizes: dict[tuple[int, int], Canvas] = {(0, 0): pixels.astype(np.uint8)}

    def reduced(self, width_px: float, height_px: float) -> Canvas:
        """Premultiplied BGRA, halved until it is about that size."""
        full = self._sizes[0, 0]
        height, width = full.shape[:2]
        across = int(width / max(width_px, 1.5) * 0.7).bit_length()
        down = int(height / max(height_px, 1.5) * 0.7).bit_length()
        if (across, down) not in self._sizes:
            size = max(width >> across, 2), max(height >> down, 2)
            self._sizes[across, down] = cv2.resize(full, size, interpolation=cv2.INTER_AREA)
        return self._sizes[across, down]


class Layer(IntEnum):
    """The order of drawing. Within a layer, far things come first."""

    MARKING = 0
    SHADOW = 1
    ROADSIDE = 2
    BARRIER = 3
    TRAFFIC = 4


@dataclass(frozen=True, eq=False)
class Panel:
    """A sprite, stretched between four corners."""

    corners: Sequence[Sequence[float]]
    """s, t and z of the sprite's top left, top right, bottom right and bottom left."""
    sprite: Sprite
    layer: Layer
    s_m: float
    """Its place in the order of drawing."""
    gain: float | NDArray = 1.0
    """Multiplies the colour."""
    glows: bool = False
    """It shines by itself, whatever the light."""
    one_sided: bool = False


def facing(s_m: float, t_m: float, width_m: float, top_m: float, bottom_m: float = 0.0) -> list[tuple]:
    """Corners of an upright panel across the road, centred on `t_m`."""
    left, right = t_m + width_m / 2, t_m - width_m / 2
    return [(s_m, left, top_m), (s_m, right, top_m), (s_m, right, bottom_m), (s_m, left, bottom_m)]


def alongside(from_m: float, to_m: float, t_m: float, top_m: float, bottom_m: float = 0.0) -> list[tuple]:
    """Corners of an upright panel along the road."""
    return [(from_m, t_m, top_m), (to_m, t_m, top_m), (to_m, t_m, bottom_m), (from_m, t_m, bottom_m)]


def lying(s_m: float, t_m: float, width_m: float, length_m: float, z_m: float = 0.0) -> list[tuple]:
    """Corners of a level panel that starts at `s_m`, centred on `t_m`."""
    left, right, far = t_m + width_m / 2, t_m - width_m / 2, s_m + length_m
    return [(far, left, z_m), (far, right, z_m), (s_m, right, z_m), (s_m, left, z_m)]


def warp_panels(
    panels: Sequence[Panel], view: RoadView
) -> Iterator[tuple[Panel, tuple[slice, slice], Canvas]]:
    """Each visible panel in the order of drawing, with its region of the canvas and its pixels there."""
    panels = [panel for panel in panels if -20 < panel.s_m - view.s_m < SIGHT_M]
    if not panels:
        return
    panels.sort(key=lambda panel: (panel.layer, -panel.s_m))
    local = view.stretch.to_local(*np.moveaxis(np.array([panel.corners for panel in panels]), -1, 0))
    corners = view.homogeneous(local)
    homographies, sound, front = _homographies(corners)
    boxes = _boxes(corners, view)
    beyond_crest = local[..., 0].min(axis=1) > view.crest_x_m
    boxes[beyond_crest, 3] = np.minimum(boxes[beyond_crest, 3], view.crest_row(boxes[beyond_crest, 0]))
    pixels = corners[..., :2] / np.maximum(corners[..., 2:], NEAR_M)
    edges = np.linalg.norm(pixels - np.roll(pixels, -1, axis=1), axis=2)
    widths, heights = (edges[:, 0] + edges[:, 2]) / 2, (edges[:, 1] + edges[:, 3]) / 2
    visible = sound & (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])
    for index in np.flatnonzero(visible & (np.minimum(widths, heights) > 0.5)):
        panel = panels[index]
        if panel.one_sided and not front[index]:
            continue
        left, top, right, bottom = boxes[index].tolist()
        texture = panel.sprite.reduced(widths[index], heights[index])
        matrix = homographies[index] / (texture.shape[1] - 1, texture.shape[0] - 1, 1)
        matrix[0] -= left * matrix[2]
        matrix[1] -= top * matrix[2]
        warped = cv2.warpPerspective(texture, matrix, (right - left, bottom - top))
        yield panel, (slice(top, bottom), slice(left, right)), warped


def blend(region: Canvas, pixels: Canvas) -> None:
    """Lay premultiplied `pixels` over `region`, in place."""
    clear = cv2.bitwise_not(cv2.extractChannel(pixels, 3))
    cv2.add(cv2.multiply(region, cv2.merge([clear] * 4), scale=1 / 255), pixels, dst=region)


def _homographies(corners: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """From the unit square to (n, 4, 3) homogeneous corners; which are convex; which show their front."""
    top_left, top_right, bottom_right, bottom_left = np.moveaxis(corners, 1, 0)

    def volume(*points: NDArray) -> NDArray:
        return np.linalg.det(np.stack(points, axis=1))[:, None]

    whole = volume(top_left, top_right, bottom_left)
    origin = volume(bottom_right, bottom_left, top_right)
    across = volume(top_left, bottom_right, bottom_left)
    down = volume(top_left, top_right, bottom_right)
    columns = [
        across * top_right - origin * top_left,
        down * bottom_left - origin * top_left,
        origin * top_left,
    ]
    convex = (np.hstack([origin, across, down]) * whole > 1e-9).all(axis=1)
    return np.stack(columns, axis=2) / np.where(convex[:, None], whole, 1)[..., None], convex, whole[:, 0] > 0


def _boxes(corners: NDArray, view: RoadView) -> NDArray:
    """(n, 4) left, top, right and bottom of what lies in front of the camera, within the canvas."""
    following = np.roll(corners, -1, axis=1)
    ahead = corners[..., 2:] > NEAR_M
    cut = ahead != (following[..., 2:] > NEAR_M)
    share = (NEAR_M - corners[..., 2:]) / np.where(cut, following[..., 2:] - corners[..., 2:], 1)
    points = np.concatenate([corners, corners + share * (following - corners)], axis=1)
    valid = np.concatenate([ahead, cut], axis=1)
    pixels = points[..., :2] / np.maximum(points[..., 2:], NEAR_M)
    low, high = np.where(valid, pixels, np.inf).min(axis=1), np.where(valid, pixels, -np.inf).max(axis=1)
    return np.clip(np.hstack([low + 0.5, high + 1.5]), 0, (view.width, view.height) * 2).astype(int)
