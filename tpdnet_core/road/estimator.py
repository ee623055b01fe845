"""From tracked lanes in the image to the road in metres."""

from collections.abc import Sequence

import numpy as np

from tpdnet_core.lane import FloatArray, Lane
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.ego import ego_lane
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.result import EgoLane, GroundLane, Road
from tpdnet_core.road.shape import Circle, RoadShape

_MIN_WIDTH_HEIGHTS = 0.5
_SAMPLES = np.linspace(1, 0, 32) ** 2
"""From a line's near end (1) to its far end (0), closer together where a row spans more road."""


class RoadEstimator:
    """Projects lanes to a flat road, at a pitch that it refines from them."""

    def __init__(self, refine_pitch: bool, max_lane_width_m: float) -> None:
        self._refine_pitch = refine_pitch
        self._max_lane_width_m = max_lane_width_m
        self.reset()

    def reset(self) -> None:
        """Forget the road. Needed when the mounting changes."""
        self._shape: RoadShape | None = None

    def update(self, lanes: Sequence[Lane], camera: Camera, mounting: Mounting, step_s: float) -> Road:
        """The road of `lanes`, which are left to right and have positions."""
        shape = self._shape = self._shape or RoadShape(mounting, self._refine_pitch)
        pixels = np.reshape([_resample(lane.points) for lane in lanes], (len(lanes), len(_SAMPLES), 2))
        rays = camera.rays(pixels) @ mounting.rotation.T
        ids, trust = (
            [lane.track_id for lane in lanes],
            [0.0 if lane.predicted else lane.confidence**2 for lane in lanes],
        )
        lines, circles = {}, {}
        for index, (lane, points_m) in enumerate(
            zip(lanes, shape.update(rays, ids, trust, step_s), strict=True)
        ):
            points_m = _advancing(points_m)
            if len(points_m) > 1:
                circles[lane.position] = shape.circle(index)
                lines[lane.position] = GroundLane(
                    points_m, lane.confidence, lane.type, lane.track_id, lane.position, lane.predicted
                )
        ego, no_ego_reason = self._ego_lane(lines, circles, mounting.height_m)
        pitch_rad = mounting.pitch_rad + shape.pitch_correction_rad
        return Road(list(lines.values()), ego, no_ego_reason, pitch_rad, mounting.ground_z_m)

    def _ego_lane(
        self, lines: dict[int, GroundLane], circles: dict[int, Circle], height_m: float
    ) -> tuple[EgoLane | None, str]:
        missing = [side for position, side in ((-1, "left"), (1, "right")) if position not in lines]
        if missing:
            return None, f"no line on the {' or '.join(missing)}"
        ego = ego_lane(lines[-1], lines[1], circles[-1], circles[1])
        if ego.far_m - ego.near_m < height_m:
            return None, "the left and right lines share no stretch of road"
        if ego.width_m > self._max_lane_width_m:
            return None, (
                f"the nearest lines are {ego.width_m:.1f} m apart, more than max_lane_width_m: "
                "a line between them is missed, or the camera's height is wrong"
            )
        if ego.width_m < _MIN_WIDTH_HEIGHTS * height_m:
            return None, f"the nearest lines are only {ego.width_m:.2f} m apart"
        return ego, ""


def _resample(points: FloatArray) -> FloatArray:
    xs, ys = points[::-1].T
    rows = ys[0] + _SAMPLES * (ys[-1] - ys[0])
    return np.stack([np.interp(rows, ys, xs), rows], axis=1)


def _advancing(points_m: FloatArray) -> FloatArray:
    """The points that are finite, and further ahead than all before them."""
    points_m = points_m[np.isfinite(points_m[:, 0])]
    keep = np.ones(len(points_m), bool)
    keep[1:] = points_m[1:, 0] > np.maximum.accumulate(points_m[:-1, 0])
    return points_m[keep]
