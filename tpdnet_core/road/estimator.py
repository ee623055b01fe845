"""From tracked lanes in the image to the road in metres."""

from collections.abc import Sequence

import numpy as np

from tpdnet_core.lane import FloatArray, Lane
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.ego import fit_ego_lane
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.pitch import PitchFilter, pitched
from tpdnet_core.road.result import EgoLane, GroundLane, Road

MAX_RANGE_HEIGHTS = 45.0
"""Here a tenth of a degree of pitch moves a point by 8 % of its distance."""
_MIN_WIDTH_HEIGHTS = 0.5
_SAMPLES = np.linspace(1, 0, 40) ** 2
"""From a line's near end (1) to its far end (0), closer together where a row spans more road."""


class RoadEstimator:
    """Projects lanes to a flat road, at a pitch that it refines from them."""

    def __init__(self, refine_pitch: bool, max_lane_width_m: float) -> None:
        self._refine_pitch = refine_pitch
        self._max_lane_width_m = max_lane_width_m
        self.reset()

    def reset(self) -> None:
        """Return to the mounting's own pitch."""
        self._pitch = PitchFilter()

    def update(self, lanes: Sequence[Lane], camera: Camera, mounting: Mounting, step_s: float) -> Road:
        """The road of `lanes`, which are left to right and have positions."""
        pixels = np.reshape([_resample(lane.points) for lane in lanes], (len(lanes), len(_SAMPLES), 2))
        rays = camera.rays(pixels) @ mounting.rotation.T
        if self._refine_pitch:
            self._pitch.update(rays[[not lane.predicted for lane in lanes]], step_s)
        on_ground = []
        for lane, points_m in zip(
            lanes, mounting.meet_ground(pitched(rays, self._pitch.correction_rad)), strict=True
        ):
            points_m = _within_range(points_m, mounting)
            if len(points_m) > 1:
                on_ground.append(
                    GroundLane(
                        points_m, lane.confidence, lane.type, lane.track_id, lane.position, lane.predicted
                    )
                )
        ego, no_ego_reason = self._ego_lane(on_ground, mounting)
        pitch_rad = mounting.pitch_rad + self._pitch.correction_rad
        return Road(on_ground, ego, no_ego_reason, pitch_rad, mounting.ground_z_m)

    def _ego_lane(self, lanes: Sequence[GroundLane], mounting: Mounting) -> tuple[EgoLane | None, str]:
        lines = {lane.position: lane for lane in lanes}
        missing = [side for position, side in ((-1, "left"), (1, "right")) if position not in lines]
        if missing:
            return None, f"no line on the {' or '.join(missing)}"
        ego = fit_ego_lane(lines[-1], lines[1], mounting)
        if ego is None:
            return None, "the left and right lines share no stretch of road"
        if ego.width_m > self._max_lane_width_m:
            return None, (
                f"the nearest lines are {ego.width_m:.1f} m apart, more than max_lane_width_m: "
                "a line between them is missed, or the camera's height is wrong"
            )
        if ego.width_m < _MIN_WIDTH_HEIGHTS * mounting.height_m:
            return None, f"the nearest lines are only {ego.width_m:.2f} m apart"
        return ego, ""


def _resample(points: FloatArray) -> FloatArray:
    xs, ys = points[::-1].T
    rows = ys[0] + _SAMPLES * (ys[-1] - ys[0])
    return np.stack([np.interp(rows, ys, xs), rows], axis=1)


def _within_range(points_m: FloatArray, mounting: Mounting) -> FloatArray:
    """The points that are in range, each further ahead than the last."""
    ahead_m = points_m[:, 0] - mounting.x_m
    points_m = points_m[(ahead_m > 0) & (ahead_m <= MAX_RANGE_HEIGHTS * mounting.height_m)]
    keep = np.ones(len(points_m), bool)
    keep[1:] = points_m[1:, 0] > np.maximum.accumulate(points_m[:-1, 0])
    return points_m[keep]
