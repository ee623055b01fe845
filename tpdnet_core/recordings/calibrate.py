"""The camera's height, pitch and yaw from a recorded drive."""

import math
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.inference.detecting import Detector
from tpdnet_core.lane import Lane
from tpdnet_core.media.frame import StoredFrames
from tpdnet_core.recordings.playback import Answer, Playback, Setup
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.estimator import Circumstances, RoadEstimator
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.result import EgoState, Road
from tpdnet_core.road.settings import RoadSettings
from tpdnet_core.road.vehicle import Vehicle

MAX_FRAMES = 6000
"""With two lines or more. Later ones are not read."""
LEAST_FRAMES, LEAST_SHARE, LEAST_DRIVEN_S = 15, 0.25, 1.0
MAX_PITCH_STD_DEG, MAX_YAW_STD_DEG, MAX_HEIGHT_STD_SHARE = 0.5, 0.5, 0.05
_BLOCK_S = 1.0
"""Frames further apart than this have errors of their own."""
_LEAST_STD_DEG, _LEAST_STD_SHARE = 0.12, 0.01


@dataclass(frozen=True)
class Calibration:
    """A mounting, and how sure it is."""

    vehicle: Vehicle
    pitch_std_deg: float
    yaw_std_deg: float | None
    """None: the footage cannot tell the yaw, which stays as stated."""
    height_std_m: float | None
    """None: no lane width is given, and the height stays as stated."""
    frames: int
    """That show both sides of the lane."""
    warnings: list[str]

    def __str__(self) -> str:
        vehicle = self.vehicle
        height = (
            "as stated"
            if self.height_std_m is None
            else f"+/- {self.height_std_m:.3f}, if the lane width is right"
        )
        yaw = (
            "not found: that takes ten seconds or so of driving along a straight lane"
            if self.yaw_std_deg is None
            else f"+/- {self.yaw_std_deg:.2f}"
        )
        return (
            f"camera_height_m  {vehicle.camera_height_m:7.3f}  {height}\n"
            f"camera_pitch_deg {vehicle.camera_pitch_deg:7.2f}  +/- {self.pitch_std_deg:.2f}\n"
            f"camera_yaw_deg   {vehicle.camera_yaw_deg:7.2f}  {yaw}\n"
            f"Each +/- is one standard deviation, from {self.frames} frames that show both sides of the lane."
        )


class _Sight(NamedTuple):
    lanes: list[Lane]
    camera: Camera
    now: Circumstances
    restarted: bool


def calibrate(source: StoredFrames, detector: Detector, setup: Setup) -> Calibration:
    """The scale comes from the setup's lane width, or else from its mounting or the bag's transforms.

    Raises TpdnetError where the footage cannot tell the pitch or the height.
    """
    settings = replace(setup.pipeline, smoothing_s=0.0)
    playback = Playback(source, detector, replace(setup, pipeline=settings))
    sights, stated = _sights(playback, source)
    with about(source.path):
        # The first pass finds the mounting roughly, and the second measures what is left of its error.
        rough = _measure(sights, settings, None if settings.lane_width_m else stated)[0]
        start = replace(stated or rough, height_m=rough.height_m, pitch_rad=rough.pitch_rad)
        mounting, (pitch_std, yaw_std, height_std), frames = _measure(
            sights, settings, replace(start, yaw_rad=rough.yaw_rad)
        )
        if pitch_std > MAX_PITCH_STD_DEG or height_std > MAX_HEIGHT_STD_SHARE:
            raise TpdnetError(
                f"the footage cannot tell the mounting: its pitch is unsure by {pitch_std:.1f} degrees "
                f"and its height by {height_std:.0%}. Use a longer drive on a flat road with clear lines"
            )
    has_yaw = yaw_std <= MAX_YAW_STD_DEG
    yaw_rad = mounting.yaw_rad if has_yaw else stated.yaw_rad if stated else 0.0
    vehicle = replace(
        setup.vehicle,
        ground_z_m=round(mounting.ground_z_m, 3) + 0.0,
        camera_height_m=round(mounting.height_m, 3),
        camera_roll_deg=round(math.degrees(mounting.roll_rad), 2) + 0.0,
        camera_pitch_deg=round(math.degrees(mounting.pitch_rad), 2),
        camera_yaw_deg=round(math.degrees(yaw_rad), 2),
        camera_x_m=round(mounting.x_m, 3),
        camera_y_m=round(mounting.y_m, 3),
    )
    height_std_m = height_std * mounting.height_m if settings.lane_width_m else None
    return Calibration(
        vehicle, pitch_std, yaw_std if has_yaw else None, height_std_m, frames, playback.warnings
    )


def _sights(playback: Playback, source: StoredFrames) -> tuple[list[_Sight], Mounting | None]:
    """The frames with two lines or more, and the stated mounting."""
    sights, stated, reason, last_s = list[_Sight](), None, "", -math.inf
    with closing(playback.answers()) as answers:
        for answer in (each for each in answers if isinstance(each, Answer)):
            given, result = answer.calibration, answer.result
            stated, reason = given.mounting, given.no_road_reason
            last_s = last_s if result.time_s else -math.inf
            if given.camera and not reason and len(result.lanes) > 1 and not result.camera_health.repeats:
                step_s, last_s = result.time_s - last_s, result.time_s
                now = Circumstances(min(step_s, 0.5), given.motion, result.camera_health.is_moving)
                sights.append(_Sight(result.lanes, given.camera, now, restarted=step_s > 0.5))
            if len(sights) == MAX_FRAMES:
                break
    if reason and not sights:
        raise TpdnetError(
            f"{source.path}: {reason}. Calibrating takes intrinsics (a CameraInfo topic, --camera-info or "
            "--fov-deg) and a scale (--lane-width-m, --camera-height-m or the bag's transforms)"
        )
    return sights, stated


def _measure(
    sights: list[_Sight], settings: RoadSettings, start: Mounting | None
) -> tuple[Mounting, tuple[float, float, float], int]:
    """The mounting, the standard deviations of its pitch, yaw and relative height, and the frames used."""
    estimator, rows, reasons = RoadEstimator(settings, is_strict=True), [], Counter[str]()
    time_s, driven_s, last = 0.0, 0.0, None
    for lanes, camera, now, restarted in sights:
        if restarted:
            estimator.reset()
        road: Road = estimator.update(lanes, camera, start, now)
        if road.ego and road.state == EgoState.BOTH_SIDES:
            time_s, last = time_s + now.step_s * (not restarted), road
            driven_s += now.step_s * (abs(now.motion.speed_m_per_s) > 0.1 if now.motion else now.is_moving)
            height_m = start.height_m if start else road.mounting.height_m
            width, doubt = road.ego.width_m / height_m, road.ego.offset_std_m / road.ego.width_m
            rows.append((time_s // _BLOCK_S, road.pitch_rad, road.pitch_std_rad, width, doubt))
        else:
            reasons[road.reason] += 1
    # Where most lanes are withheld, the few that pass are flukes.
    pairs = sum({-1, 1} <= {lane.position for lane in sight.lanes if not lane.predicted} for sight in sights)
    least = max(LEAST_FRAMES, round(LEAST_SHARE * pairs))
    if last is None or len(rows) < least:
        usual = f"; mostly, {reasons.most_common(1)[0][0]}" if reasons else ""
        raise TpdnetError(
            f"only {len(rows)} different frames show both sides of a lane, "
            f"and calibrating takes {least}{usual}"
        )
    if driven_s < LEAST_DRIVEN_S:
        raise TpdnetError("the vehicle stands, and one view of one road cannot tell the mounting")
    blocks, pitches, pitch_stds, widths, doubts = np.array(rows).T
    pitch_rad, pitch_std_rad = _mean(pitches, blocks, float(np.median(pitch_stds)))
    width, width_std = _mean(widths, blocks, 0.02 * float(np.median(widths)))
    start, found = start or Mounting(1.0), last.mounting
    mounting = replace(
        start,
        height_m=settings.lane_width_m / width or start.height_m,
        pitch_rad=pitch_rad,
        yaw_rad=start.yaw_rad if math.isnan(found.yaw_rad) else found.yaw_rad,
    )
    pitch_std, yaw_std = (
        math.hypot(math.degrees(std), _LEAST_STD_DEG) for std in (pitch_std_rad, found.yaw_std_rad)
    )
    # Lines that are unsure throughout may be off throughout, and then no mean helps.
    lasting = max(math.sqrt(2) * float(np.median(doubts)), _LEAST_STD_SHARE)
    height_std = math.hypot(width_std / width, lasting) if settings.lane_width_m else 0.0
    return mounting, (pitch_std, yaw_std, height_std), len(rows)


def _mean(values: np.ndarray, blocks: np.ndarray, least_spread: float) -> tuple[float, float]:
    """The mean of the middle four fifths, and its standard deviation by how the blocks' means scatter."""
    values = np.clip(values, *np.percentile(values, (10, 90)))
    means = [values[blocks == block].mean() for block in np.unique(blocks)]
    return float(values.mean()), math.hypot(float(np.std(means)), least_spread) / math.sqrt(len(means))
