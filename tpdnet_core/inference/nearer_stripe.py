"""Where the stripes of a double line lie far apart, the lane ends at the nearer one, not between them.

The network gives the middle. Distances are in camera heights: on a flat road, one is a row's depth in pixels.
"""

from dataclasses import replace

import cv2
import numpy as np

from tpdnet_core.framing import Framing
from tpdnet_core.lane import Image, Lane
from tpdnet_core.tracking.positions import near_slope

_STEP, _REACH = 0.02, 20
_NEARER_PART = 0.35
"""Further away than this share of the road's depth, the stripes blur into one."""
_NARROW, _WIDE = 0.16, 0.24
"""Between the stripes. A narrow pair keeps its middle, and there is no jump on the way to a wide one."""
_LEAST_CONTRAST = 0.08
_MOST_OFF_CENTRE = 4
"""In steps."""
_MAX_SIDE_PX = 32766
"""Of cv2.remap."""


def on_nearer_stripe(lane: Lane, image: Image, framing: Framing) -> Lane:
    """The lane as it is, unless the image shows a stripe well to each side of it."""
    depths_px = lane.points[:, 1] - framing.horizon_px
    usable = lane.seen & (depths_px > _NEARER_PART * framing.depth_px)
    if usable.sum() < 4 or max(image.shape) > _MAX_SIDE_PX:
        return lane
    offsets = _STEP * np.arange(-_REACH, _REACH + 1)
    xs = lane.points[usable, :1] + depths_px[usable, None] * offsets
    grid = np.array(np.broadcast_arrays(xs, lane.points[usable, 1:]), np.float32)
    samples = cv2.remap(image, grid[0], grid[1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    light = samples[..., 1:].sum(axis=2) + 20.0  # Without blue, yellow is as bright as white.
    profile = np.convolve((light / light.mean(axis=1, keepdims=True)).mean(axis=0), np.ones(3) / 3, "same")
    left, right = int(profile[:_REACH].argmax()), _REACH + 1 + int(profile[_REACH + 1 :].argmax())
    contrast = min(profile[left], profile[right]) - profile[left:right].min()
    if contrast < _LEAST_CONTRAST or abs((left + right) / 2 - _REACH) > _MOST_OFF_CENTRE:
        return lane
    # Under the vehicle neither stripe is the nearer one.
    side = float(np.clip(2 * near_slope(lane.points), -1, 1))
    share = abs(side) * np.clip(((right - left) * _STEP - _NARROW) / (_WIDE - _NARROW), 0, 1)
    shifts_px = share * offsets[left if side > 0 else right] * np.maximum(depths_px, 0)
    return replace(lane, points=lane.points + np.outer(shifts_px, (1, 0)))
