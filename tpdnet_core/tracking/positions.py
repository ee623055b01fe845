"""Which side of the vehicle a line is on, with or without calibration.

On a flat road a line's slope in the image, dx/dy, is its distance to the right of the camera in camera
heights. That holds for any focal length, crop and small yaw, which the image's centre column does not.
"""

from collections.abc import Sequence
from dataclasses import replace

from tpdnet_core.lane import FloatArray, Lane

_HYSTERESIS_HEIGHTS = 0.03


def near_slope(points: FloatArray) -> float:
    """dx/dy over the first third of a line whose points are nearest first."""
    dx, dy = (points[0] - points[max(len(points) // 3, 1)]).tolist()
    return dx / (dy or 1e-9)


def with_positions(lanes: Sequence[Lane], centre_slope: float = 0.0) -> list[Lane]:
    """Number lanes, given left to right, outward from the vehicle.

    `centre_slope` is the `near_slope` of the vehicle's own centre line. A lane that already has a position
    changes sides only once it is clearly across.
    """
    on_left = sum(
        near_slope(lane.points) + _HYSTERESIS_HEIGHTS * max(-1, min(lane.position, 1)) < centre_slope
        for lane in lanes
    )
    positions = [*range(-on_left, 0), *range(1, len(lanes) - on_left + 1)]
    return [
        lane if lane.position == position else replace(lane, position=position)
        for lane, position in zip(lanes, positions, strict=True)
    ]
