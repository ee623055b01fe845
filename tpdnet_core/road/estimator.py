"""From tracked lanes in the image to the road in metres, with its doubts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray, Lane
from tpdnet_core.road.belief import Belief
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.departure import DepartureWatch
from tpdnet_core.road.ego_bounds import EgoBounds
from tpdnet_core.road.ego_lane import EgoStretch, ego_lane
from tpdnet_core.road.following import MAX_PITCH_STD_RAD, Follower
from tpdnet_core.road.ground_lanes import ground_lanes
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.odometry import Motion
from tpdnet_core.road.odometry_check import OdometryCheck
from tpdnet_core.road.pairing import Widths
from tpdnet_core.road.prediction import Predictor
from tpdnet_core.road.result import EgoLane, GroundLane, Road, Side
from tpdnet_core.road.self_calibration import SelfCalibration
from tpdnet_core.road.settings import RoadSettings
from tpdnet_core.road.shape import Fit
from tpdnet_core.road.sightings import Sightings
from tpdnet_core.road.sliding import SlideWatch

_LEVEL = Mounting(1.0)
_UNSCALED_WIDTHS = (0.7, 7.0)
"""Of a lane in camera heights, where the height is unknown."""
_USUAL_LEVER = 0.6
"""A camera at x = 0 has mostly just not been placed. It is then guessed this far ahead of the rear axle."""
_CALM_S, _SETTLED_S = 1.0, 0.35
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

    def __init__(self, settings: RoadSettings, is_strict: bool = False) -> None:
        """`is_strict` is that of `Sightings`."""
        self._settings, self._is_strict = settings, is_strict
        self._stated: Mounting | None = None
        self._calibration, self._odometry = SelfCalibration(), OdometryCheck()
        self.reset()

    def reset(self) -> None:
        """Forget the road. The learnt yaw and height stay."""
        self._belief, self._bounds = Belief(self._settings.refine_pitch), EgoBounds()
        self._stretch, self._departures = EgoStretch(), DepartureWatch(self._settings.departure_warning_s)
        self._motion: Motion | None = None
        self._slides = SlideWatch()
        self._ages_s: dict[int, float] = {}
        self._predictor, self._follower = Predictor(), Follower()

    def update(
        self, lanes: Sequence[Lane], camera: Camera, stated: Mounting | None, now: Circumstances
    ) -> Road:
        """The road of `lanes`, which are left to right and have positions.

        Without a `stated` mounting, the settings need a lane width, which then gives the camera's height.
        """
        if not _is_alike(stated, self._stated):
            self._calibration = SelfCalibration()
            self.reset()
        elif self._follower.is_lost or (self._motion and self._odometry.fails):
            self.reset()
        self._stated, mounting, belief = stated, stated or _LEVEL, self._belief
        now = self._with_trusted_motion(now)
        self._advance(lanes, now)
        predicted, yaw_rad, strays = belief.mean, self._calibration.yaw_rad, self._bounds.strays
        sightings = Sightings(lanes, camera, mounting, yaw_rad, strays, self._is_strict) if lanes else None
        fit = self._follower.fit(belief, sightings, now.step_s, self._bounds.is_held)
        self._bound(lanes, fit, now.step_s)
        self._learn(now, predicted)
        lines = {}
        if sightings and fit and math.isfinite(self._height_m):
            ages_s = [self._ages_s[lane.track_id] for lane in lanes]
            lines = ground_lanes(belief, sightings, fit, self._height_m, ages_s)
        ego, reason = self._ego_lane(lines, now)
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

    def _with_trusted_motion(self, now: Circumstances) -> Circumstances:
        if now.motion and self._odometry.fails:
            return replace(now, motion=None, is_moving=now.motion.speed_m_per_s > self._height_m)
        if now.motion and now.motion.stands and now.is_moving:  # Stuck odometry, or passing traffic.
            return replace(now, motion=None, is_moving=False)
        return now

    def _advance(self, lanes: Sequence[Lane], now: Circumstances) -> None:
        motion, former = None, self._motion or now.motion
        if now.motion and former and math.isfinite(self._height_m):
            speed, yaw_rate = (sum(pair) / 2 for pair in zip(now.motion, former, strict=True))
            motion = speed / self._height_m, yaw_rate
        self._departures.wait(now.step_s)
        self._stretch.advance(now.step_s, motion and motion[0] * self._height_m)
        self._motion, lever = now.motion, 0.0 if self._stated and self._stated.x_m else _USUAL_LEVER
        self._predictor.advance(self._belief, now.step_s, motion, lever, len(lanes))
        self._ages_s = {
            lane.track_id: self._ages_s.get(lane.track_id, -now.step_s) + now.step_s for lane in lanes
        }
        self._ages_s[0] = 0.0

    def _bound(self, lanes: Sequence[Lane], fit: Fit | None, step_s: float) -> None:
        bounds, usable = self._bounds, self._follower.usable
        slid = self._slides.culprit(lanes, fit, usable) if fit and bounds.is_held else None
        bounds.update(self._belief, lanes, usable, self._follower.guesses, slid, self._widths(), step_s)
        if fit and len(bounds.lines) == 2:
            self._slides.remember(lanes, fit, bounds.lines, min(step_s, bounds.age_s))

    def _learn(self, now: Circumstances, predicted: FloatArray) -> None:
        """How far the odometry and the stated mounting hold."""
        belief, bounds, height_m = self._belief, self._bounds, self._height_m
        self._odometry.wait(now.step_s)
        if now.motion and self._follower.followed_s > _SETTLED_S and math.isfinite(height_m):
            driven = now.motion.speed_m_per_s * now.step_s / height_m
            self._odometry.compare(predicted, belief.mean, driven, bounds.age_s > _CALM_S)
        if len(bounds.lines) == 2 and not now.fault:
            is_moving = now.motion.speed_m_per_s > height_m if now.motion else now.is_moving
            self._calibration.add(belief, now.step_s, is_moving, self._predictor.recent_bend)
        elif not (self._stated or bounds.is_held) and len(self._follower.usable) > 1:
            self._calibration.doubt_width(now.step_s)

    def _widths(self) -> Widths:
        settings, height_m = self._settings, self._height_m
        if math.isnan(height_m):
            return Widths(*_UNSCALED_WIDTHS, 0.0, 1.0)
        least_m, most_m = settings.lane_widths_m(height_m)
        return Widths(least_m / height_m, most_m / height_m, settings.lane_width_m / height_m, height_m)

    def _ego_lane(self, lines: dict[int, GroundLane], now: Circumstances) -> tuple[EgoLane | None, str]:
        belief, bounds = self._belief, self._bounds
        if not bounds.is_held:
            self._stretch = EgoStretch()
            return None, now.fault or bounds.reason
        if belief.pitch_std_rad > MAX_PITCH_STD_RAD or math.isnan(self._height_m):
            return None, now.fault or "the camera's pitch is not found yet: that takes two lines"
        sides = {side: lines[index] for side, index in bounds.lines.items() if index in lines}
        best_std = min((self._follower.best_stds[index] for index in bounds.lines.values()), default=math.inf)
        self._stretch.see(list(sides.values()), best_std, self._height_m)
        if not self._stretch.holds(self._height_m, self._settings.max_gap_s):
            bounds.release(belief)
            return None, now.fault or bounds.reason or "too little of the lane is seen"
        places = {side: list(lines).index(bounds.lines[side]) for side in sides}
        ego = ego_lane(
            belief,
            self._stretch,
            places,
            self._height_m,
            self._settings,
            bounds.calm_s > _CALM_S,
            self._departures,
        )
        if ego.offset_std_m > _MAX_OFFSET_STD_WIDTHS * ego.width_m:
            doubt = f"the offset is too unsure, at a standard deviation of {ego.offset_std_m:.2f} m"
            return None, now.fault or (f"{bounds.reason}, and {doubt}" if ego.predicted else doubt)
        if now.fault:
            return None, now.fault
        return replace(ego, reason=bounds.reason) if ego.predicted else ego, ""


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
