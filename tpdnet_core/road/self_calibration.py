"""The camera's yaw and height, learnt while driving, and whether the lanes contradict the stated mounting."""

import math

import numpy as np

from tpdnet_core.road.belief import BIAS, DRIFT, HEADING, SHAPE, WIDTH, Belief
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.result import MountingEstimate
from tpdnet_core.road.spine import direction_terms

_TOLERANCE_RAD, _TOLERANCE_SHARE = math.radians(1.5), 0.1
"""A stated angle or height is contradicted beyond this, plus two standard deviations."""
_MEMORY_S = 120.0
_LEAST_DRIVE_S = 4.0
_BLOCK_S = 1.0
_HEADING_STD_RAD = math.radians(0.35)
"""Of one block's mean."""
_NEAR, _FAR = 3.0, 12.0
_CURVATURE = (direction_terms(_FAR) - direction_terms(_NEAR)) / (_FAR - _NEAR)
_STEADY_BEND = np.array([_CURVATURE, direction_terms(_NEAR) - _NEAR * _CURVATURE])
"""A shape's curvature and heading, by its stretch between those distances. The detector bows the near ends of
lines a little, and the same way in every frame, which would bias the shape's own heading."""
_UNSTEADY = 3.0
"""Times the curvature: how far that heading may be off because the bend is not steady."""
_PRIOR_MEANS, _PRIOR_STDS = np.array([0.0, 0.07, 0.0]), np.array([0.2, 0.07, 1.0])


class SelfCalibration:
    """A vehicle that stays in its lane points along it on average, so the lane's mean heading is the yaw.

    Two other causes of a heading are fitted along with it: drifting across the lane, at an unknown speed, and
    a bend, for a camera that is further ahead of the rear axle than stated.
    """

    def __init__(self) -> None:
        self.yaw_rad = 0.0
        """To be added to the mounting's: as much of the estimate as is beyond doubt."""
        self.width = math.nan
        """The lane's mean width, in camera heights."""
        self._yaw_rad = self._yaw_std_rad = math.nan
        self._block, self._block_s = [0.0] * 4, 0.0
        self._squares = np.zeros((4, 4))
        self._driven_s = self._measured_s = 0.0

    def add(self, belief: Belief, step_s: float, is_moving: bool, recent_bend: float) -> None:
        """Take a frame in which both sides of the lane are seen."""
        self._measured_s = min(self._measured_s + step_s, _MEMORY_S)
        former = 0.0 if math.isnan(self.width) else self.width
        self.width = former + (belief.mean.item(WIDTH) - former) * step_s / self._measured_s
        if not is_moving:  # A vehicle may stand at any angle.
            return
        curvature, heading = _STEADY_BEND.dot(belief.mean[SHAPE]).tolist()
        terms = -1.0, belief.mean.item(DRIFT), curvature, heading - self.yaw_rad
        self._block = [total + term * step_s for total, term in zip(self._block, terms, strict=True)]
        self._block_s += step_s
        if self._block_s >= _BLOCK_S:
            doubt_rad = math.hypot(belief.std(HEADING) / 2, _UNSTEADY * recent_bend)
            self._learn(np.array(self._block) / self._block_s, doubt_rad)
            self._block, self._block_s = [0.0] * 4, 0.0

    def doubt_width(self, step_s: float) -> None:
        """Take a frame whose lines bound no lane at this scale. After as many as bore it out, forget it."""
        self._measured_s = max(self._measured_s - step_s, 0.0)
        self.width = self.width if self._measured_s else math.nan

    def estimate(self, belief: Belief, stated: Mounting | None, lane_width_m: float) -> MountingEstimate:
        """`stated` is None where the mounting is unknown, and is then taken as level."""
        if not self._measured_s:
            return MountingEstimate()
        pitch_rad, yaw_rad = (stated.pitch_rad, stated.yaw_rad) if stated else (0.0, 0.0)
        bias_rad, height_m = belief.mean.item(BIAS), lane_width_m / self.width or math.nan
        found = [
            f"{name} is {math.degrees(given + error):.1f} degrees, not {math.degrees(given):.1f}"
            for name, given, error, std in (
                ("pitch", pitch_rad, bias_rad, belief.std(BIAS)),
                ("yaw", yaw_rad, self._yaw_rad, self._yaw_std_rad),
            )
            if stated and abs(error) > _TOLERANCE_RAD + 2 * std
        ]
        if stated and self._measured_s > _BLOCK_S and abs(height_m / stated.height_m - 1) > _TOLERANCE_SHARE:
            found.append(f"height by lane_width_m is {height_m:.2f} m, not {stated.height_m:.2f}")
        return MountingEstimate(
            pitch_rad=pitch_rad + bias_rad,
            pitch_std_rad=belief.std(BIAS),
            yaw_rad=yaw_rad + self._yaw_rad,
            yaw_std_rad=self._yaw_std_rad,
            height_m=height_m,
            contradiction=f"the lanes show that the camera's {', and its '.join(found)}" if found else "",
        )

    def _learn(self, block: np.ndarray, doubt_rad: float) -> None:
        variance = _HEADING_STD_RAD**2 + doubt_rad**2 + (0.03 * block[1]) ** 2
        self._squares = self._squares * (1 - _BLOCK_S / _MEMORY_S) + block * block[:, None] / variance
        self._driven_s += _BLOCK_S
        if self._driven_s >= _LEAST_DRIVE_S:
            covariance = np.linalg.inv(self._squares[:3, :3] + np.diag(_PRIOR_STDS**-2))
            self._yaw_rad = float(covariance[0] @ (self._squares[:3, 3] + _PRIOR_MEANS / _PRIOR_STDS**2))
            self._yaw_std_rad = math.sqrt(covariance[0, 0])
            doubt = (3 * self._yaw_std_rad) ** 2
            self.yaw_rad = self._yaw_rad * max(1 - doubt / (self._yaw_rad**2 + 1e-12), 0.0)
