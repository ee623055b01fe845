"""From tracked lanes in the image to the road in metres, with its doubts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray, Lane
from tpdnet_core.road.belief import (
    ANY_PITCH_RAD,
    BIAS,
    CENTRE,
    CURVATURE,
    DRIFT,
    HEADING,
    LINES,
    SHAPE,
    Belief,
)
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.ego_bounds import EgoBounds, Widths
from tpdnet_core.road.ego_lane import EgoStretch, ego_lane
from tpdnet_core.road.ground_lanes import ground_lanes
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.odometry import Motion, OdometryCheck
from tpdnet_core.road.result import EgoLane, GroundLane, Road, Side
from tpdnet_core.road.self_calibration import SelfCalibration
from tpdnet_core.road.settings import RoadSettings
from tpdnet_core.road.shape import Fit, find_shape, fit_shape
from tpdnet_core.road.sightings import Sightings
from tpdnet_core.road.sliding import SlideWatch
from tpdnet_core.road.spine import Spine

_LEVEL = Mounting(1.0)
_UNSCALED_WIDTHS = (0.7, 7.0)
"""Of a lane in camera heights, where the height is unknown."""
_USUAL_LEVER = 0.6
"""A camera at x = 0 has mostly just not been placed. It is then guessed this far ahead of the rear axle."""
_NEWS_S = 0.1
"""A line's errors are alike from frame to frame. Only after this long is a frame news in full."""
_MAX_MISFIT = 6.0
"""A line that fits this many times worse than usual bounds no lane."""
_MISFIT_S = 0.5
"""After no two lines have fitted for this long, the pitch is sought anew."""
_CALM_S = 1.0
_SHAPE_MEMORY_S = 0.5
_MAX_PITCH_STD_RAD = math.radians(1.5)
_MAX_OFFSET_STD_WIDTHS = 0.055
_SAME_ANGLE_RAD, _SAME_PLACE_HEIGHTS = math.radians(1), 0.05


@dataclass(frozen=True)
class Circumstances:
    """What is known of a frame, besides its lanes."""

    step_s: float
    """Since the last frame."""
    motion: Motion | None = None
    is_moving: bool = True
    """As the picture shows it. Odometry overrules it."""
    fault: str = ""
    """Why the picture cannot be trusted."""


class RoadEstimator:
    """Follows the road of one camera. Inside, lengths are in camera heights."""

    def __init__(self, settings: RoadSettings) -> None:
        self._settings = settings
        self._stated: Mounting | None = None
        self._calibration, self._odometry = SelfCalibration(), OdometryCheck()
        self.reset()

    def reset(self) -> None:
        """Forget the road. The learnt yaw and height stay."""
        self._belief, self._bounds = Belief(self._settings.refine_pitch), EgoBounds()
        self._stretch, self._departure = EgoStretch(), Side.NONE
        self._motion: Motion | None = None
        self._slides = SlideWatch()
        self._ages_s: dict[int, float] = {}
        self._blind_s, self._misfit_s = math.inf, 0.0

    def update(
        self, lanes: Sequence[Lane], camera: Camera, stated: Mounting | None, now: Circumstances
    ) -> Road:
        """The road of `lanes`, which are left to right and have positions.

        Without a `stated` mounting, the settings need a lane width, which then gives the camera's height.
        """
        if not _is_alike(stated, self._stated):
            self._calibration = SelfCalibration()
            self.reset()
        elif self._misfit_s > _MISFIT_S:
            self.reset()
        self._stated, mounting, belief = stated, stated or _LEVEL, self._belief
        if now.motion and self._odometry.fails:
            now = replace(now, motion=None, is_moving=now.motion.speed_m_per_s > self._height_m)
        elif now.motion and not any(now.motion) and now.is_moving:  # Stuck odometry, or passing traffic.
            now = replace(now, motion=None, is_moving=False)
        self._advance(lanes, now)
        predicted = belief.mean
        sightings = Sightings(lanes, camera, mounting, self._calibration.yaw_rad, self._bounds.strays)
        fit = self._fit(sightings, now.step_s) if lanes else None
        usable = self._usable(fit, now.step_s)
        slid = self._slides.culprit(lanes, fit, usable) if fit and self._bounds.is_held else None
        self._bounds.update(belief, lanes, usable, slid, self._widths(), now.step_s)
        if fit and len(self._bounds.lines) == 2:
            self._slides.remember(lanes, fit, self._bounds.lines, min(now.step_s, self._bounds.age_s))
        self._check_odometry(now, predicted)
        if len(self._bounds.lines) == 2 and not now.fault:
            is_moving = now.motion.speed_m_per_s > self._height_m if now.motion else now.is_moving
            self._calibration.add(belief, now.step_s, is_moving)
        spine, lines = Spine(belief.mean[SHAPE]), {}
        if fit and math.isfinite(self._height_m):
            ages_s = [self._ages_s[lane.track_id] for lane in lanes]
            lines = ground_lanes(belief, spine, sightings, fit, self._height_m, ages_s)
        ego, reason = self._ego_lane(spine, lines, now)
        self._departure = ego.departure if ego else Side.NONE
        pose = {
            "height_m": self._height_m,
            "pitch_rad": mounting.pitch_rad + belief.pitch_rad,
            "yaw_rad": mounting.yaw_rad + self._calibration.yaw_rad,
        }
        return Road(
            lanes=list(lines.values()),
            ego=ego,
            no_ego_reason=reason,
            pitch_rad=pose["pitch_rad"],
            ground_z_m=mounting.ground_z_m,
            ignores_odometry=self._odometry.fails,
            pitch_std_rad=belief.pitch_std_rad,
            lane_change=Side.NONE if now.fault else self._bounds.change,
            mounting=self._calibration.estimate(belief, stated, self._settings.lane_width_m),
            to_pixels=partial(_to_pixels, camera, mounting, pose) if ego else None,
        )

    @property
    def _height_m(self) -> float:
        """NaN until a lane has given it, where none is stated."""
        return (
            self._stated.height_m if self._stated else self._settings.lane_width_m / self._calibration.width
        )

    def _advance(self, lanes: Sequence[Lane], now: Circumstances) -> None:
        motion, self._motion = None, self._motion or now.motion
        if now.motion and self._motion and math.isfinite(self._height_m):
            speed, yaw_rate = (sum(pair) / 2 for pair in zip(now.motion, self._motion, strict=True))
            motion = speed / self._height_m, yaw_rate
        self._stretch.advance(now.step_s, motion and motion[0] * self._height_m)
        self._motion = now.motion
        self._belief.advance(now.step_s, motion, 0.0 if self._stated and self._stated.x_m else _USUAL_LEVER)
        self._belief.add_lines(len(lanes))
        self._ages_s = {
            lane.track_id: self._ages_s.get(lane.track_id, -now.step_s) + now.step_s for lane in lanes
        }
        self._ages_s[0] = 0.0

    def _fit(self, sightings: Sightings, step_s: float) -> Fit:
        belief = self._belief
        if belief.std(BIAS) > _MAX_PITCH_STD_RAD:
            pitch_rad = sightings.parallel_pitch_rad()
            if pitch_rad is None:  # One line fits any pitch, and must not seem to have measured it.
                belief.forget(BIAS, 0.0, 1e-6)
                fit = find_shape(belief, sightings, 0.0)
                belief.forget(BIAS, 0.0, ANY_PITCH_RAD)
                return fit
            return find_shape(belief, sightings, pitch_rad)
        if self._blind_s > _SHAPE_MEMORY_S and not self._bounds.is_held:
            return find_shape(belief, sightings, belief.pitch_rad)
        return fit_shape(belief, sightings, min(step_s / _NEWS_S, 1.0))

    def _usable(self, fit: Fit | None, step_s: float) -> list[int]:
        """The lines that are seen, and that run along the road."""
        seen = (fit.seen.sum(axis=1) > 3).nonzero()[0].tolist() if fit else []
        usable = [index for index in seen if fit and fit.misfits[index] < _MAX_MISFIT]
        self._blind_s = 0.0 if usable else self._blind_s + step_s
        self._misfit_s = self._misfit_s + step_s if len(usable) < min(len(seen), 2) else 0.0
        return usable

    def _check_odometry(self, now: Circumstances, predicted: FloatArray) -> None:
        mean, bounds = self._belief.mean, self._bounds
        self._odometry.wait(now.step_s)
        if now.motion and bounds.lines and bounds.age_s > _CALM_S and math.isfinite(self._height_m):
            change = mean[:LINES] - predicted[:LINES]
            bend_rad_per_s = now.motion.speed_m_per_s / self._height_m * mean[CURVATURE + 2]
            self._odometry.compare(
                now.motion, now.step_s, bend_rad_per_s, change[HEADING], change[CENTRE] + change[DRIFT]
            )

    def _widths(self) -> Widths:
        settings, height_m = self._settings, self._height_m
        if math.isnan(height_m):
            return Widths(*_UNSCALED_WIDTHS, 0.0, 1.0)
        least_m, most_m = settings.lane_widths_m(height_m)
        return Widths(least_m / height_m, most_m / height_m, settings.lane_width_m / height_m, height_m)

    def _ego_lane(
        self, spine: Spine, lines: dict[int, GroundLane], now: Circumstances
    ) -> tuple[EgoLane | None, str]:
        belief, bounds = self._belief, self._bounds
        if not bounds.is_held:
            self._stretch = EgoStretch()
            return None, now.fault or bounds.reason
        if belief.pitch_std_rad > _MAX_PITCH_STD_RAD or math.isnan(self._height_m):
            return None, now.fault or "the camera's pitch is not found yet: that takes two lines"
        sides = {side: lines[index] for side, index in bounds.lines.items() if index in lines}
        self._stretch.see(list(sides.values()), self._height_m)
        if not self._stretch.holds(self._height_m, self._settings.max_gap_s):
            bounds.release(belief)
            return None, now.fault or bounds.reason or "too little of the lane is seen"
        places = {side: list(lines).index(bounds.lines[side]) for side in sides}
        ego = ego_lane(
            belief,
            spine,
            self._stretch,
            places,
            self._height_m,
            self._settings,
            bounds.calm_s > _CALM_S,
            self._departure,
        )
        if ego.offset_std_m > _MAX_OFFSET_STD_WIDTHS * ego.width_m:
            doubt = f"the offset is too unsure, at a standard deviation of {ego.offset_std_m:.2f} m"
            return None, now.fault or (f"{bounds.reason}, and {doubt}" if ego.predicted else doubt)
        return (
            (None, now.fault)
            if now.fault
            else (replace(ego, reason=bounds.reason) if ego.predicted else ego, "")
        )


def _to_pixels(camera: Camera, stated: Mounting, pose: dict[str, float], points_m: FloatArray) -> FloatArray:
    try:
        return camera.to_pixels(points_m, replace(stated, **pose))
    except TpdnetError:  # The estimate lies just past the range of a mounting.
        return points_m * math.nan


def _is_alike(one: Mounting | None, other: Mounting | None) -> bool:
    """Whether the road that was measured with one mounting holds for the other."""
    if one is other or one is None or other is None:
        return one is other
    turn_rad = np.abs(one.rotation - other.rotation).max()
    shift_m = math.dist((one.x_m, one.y_m, one.height_m), (other.x_m, other.y_m, other.height_m))
    return bool(turn_rad < _SAME_ANGLE_RAD and shift_m < _SAME_PLACE_HEIGHTS * one.height_m)
