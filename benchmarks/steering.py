"""A pure-pursuit controller that sees only the published centre line drives the rendered trial roads.

python benchmarks/steering.py [--weights FILE] [--drives 10]
"""

import math
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import tyro

from tpdnet_core import LaneDetector, LanePipeline, PipelineConfig
from tpdnet_core.inference.detecting import Detector
from tpdnet_core.media.bag.reader import message_types
from tpdnet_core.messages.builder import DEFINITIONS, MessageBuilder
from tpdnet_core.parallel import on_all_cores
from tpdnet_core.road.odometry import Motion
from tpdnet_core.road.result import EgoState
from tpdnet_core.synthetic.drive import Drive
from tpdnet_core.synthetic.drive_trials import FIRST_UNTUNED_SEED, trial_drive, trial_kind
from tpdnet_core.synthetic.view import Pose
from tpdnet_core.tables import aligned

VEHICLE_WIDTH_M, TURNING_RADIUS_M = 1.8, 4.5
LOOK_AHEAD_S, LEAST_LOOK_AHEAD_M = 0.9, 5.0
BRAKING, SPEEDING_UP = 6.0, 2.0
"""In metres per second squared."""
DRIFT_AFTER_S, COVER_AFTER_S = 2.0, 2.0
TYPES = message_types(DEFINITIONS).types
HEADER = TYPES["std_msgs/msg/Header"](TYPES["builtin_interfaces/msg/Time"](0, 0), "camera")


class Car:
    """It acts on each frame one frame later. Without a centre line it brakes, and holds its wheel."""

    def __init__(self, drive: Drive, detect: Detector, odometry: bool) -> None:
        self.drive, self.pose, self.time_s = drive, Pose(), 0.0
        self.speed, self.curvature = drive.route.speed_m_per_s, 0.0
        self._pipeline = LanePipeline(
            detect, PipelineConfig(vehicle_width_m=VEHICLE_WIDTH_M, use_odometry=odometry)
        )
        self._pipeline.set_camera(drive.camera)
        self._pipeline.set_mounting(drive.mounting)
        self.room_m = math.inf
        """From the nearer wheel to its line, in the last frame. Negative: the car has left its lane."""

    def step(self, covered: bool = False, steers: bool = True) -> Any:
        """Drive on for one frame, and return its LaneControl."""
        motion, step_s = Motion(self.speed, self.speed * self.curvature), 1 / self.drive.fps
        frame = self.drive.seen_from(self.pose, self.time_s, motion)
        assert frame.road.ego is not None
        self.room_m = (frame.road.ego.width_m - VEHICLE_WIDTH_M) / 2 - abs(self.pose.t_m)
        self._pipeline.set_motion(motion)
        result = self._pipeline.process(frame.image // 64 if covered else frame.image, self.time_s)
        messages = MessageBuilder(TYPES).measurements(result, HEADER, "base_link", ("control", "centerline"))
        self.pose, self.time_s = self.drive.steered(self.pose, motion, step_s), self.time_s + step_s
        if steers:
            self._pursue([each.pose.position for each in messages["centerline"].poses], step_s)
        return messages["control"]

    def _pursue(self, points: list[Any], step_s: float) -> None:
        if not points:
            self.speed = max(self.speed - BRAKING * step_s, 0.0)
            return
        ahead_m = max(LOOK_AHEAD_S * self.speed, LEAST_LOOK_AHEAD_M)
        goal = next((point for point in points if math.hypot(point.x, point.y) >= ahead_m), points[-1])
        self.curvature = 2 * goal.y / (goal.x**2 + goal.y**2)
        self.speed = min(self.speed + SPEEDING_UP * step_s, self.drive.route.speed_m_per_s)


@dataclass
class Outcome:
    """Of one road."""

    driven_m: float
    least_room_m: float
    false_flags: int
    stops_after_s: float
    """From covering the camera to the first braking. Infinite: it does not stop. NaN: it stood already."""
    drift_m_per_s: float
    warned_s: float
    """Before the wheel crosses. Negative infinity: never. NaN: a junction leaves no line to cross."""


def try_road(drive: Drive, detect: Detector, odometry: bool, drift_m_per_s: float) -> Outcome:
    """Follow the road; then again, with the camera covered; then again, drifting out of the lane."""
    car, rooms_m, flags = Car(drive, detect, odometry), [], 0
    for _ in range(len(drive)):
        flags += bool(car.step().departure)
        rooms_m.append(car.room_m)

    blind, braked_s = Car(drive, detect, odometry), math.inf
    while blind.speed and blind.time_s < len(drive) / drive.fps:
        speed = blind.speed
        blind.step(covered=blind.time_s >= COVER_AFTER_S)
        if blind.speed < speed and blind.time_s > COVER_AFTER_S:
            braked_s = min(braked_s, blind.time_s - COVER_AFTER_S)
    stops_after_s = math.inf if blind.speed else braked_s if blind.time_s > COVER_AFTER_S else math.nan
    has_lines = math.isinf(drive.route.junction_m)
    warned_s = _drift(Car(drive, detect, odometry), drift_m_per_s) if has_lines else math.nan
    return Outcome(car.pose.s_m, min(rooms_m), flags, stops_after_s, drift_m_per_s, warned_s)


def _drift(car: Car, speed_m_per_s: float) -> float:
    """How long ago the flag was raised, on the right side, when the wheel reaches the line.

    A valid frame without the flag takes it back. A withheld one does not: it tells the driver to take over.
    """
    flagged_s, step_s = math.inf, 1 / car.drive.fps
    while car.time_s < DRIFT_AFTER_S:
        car.step()
    car.speed = car.drive.route.speed_m_per_s
    while True:
        # A dozing driver, who follows the bend but points a little aside.
        straight_on = car.drive.steered(car.pose, Motion(car.speed, 0.0), step_s).heading_rad
        wanted_rad = car.pose.heading_rad + (math.asin(speed_m_per_s / car.speed) - car.pose.heading_rad) / 3
        curvature, time_s = (wanted_rad - straight_on) / (car.speed * step_s), car.time_s
        car.curvature = min(max(curvature, -1 / TURNING_RADIUS_M), 1 / TURNING_RADIUS_M)
        control = car.step(steers=False)
        if control.departure == -math.copysign(1, speed_m_per_s):
            flagged_s = min(flagged_s, time_s)
        elif control.state != EgoState.WITHHELD:
            flagged_s = math.inf
        if car.room_m <= 0:
            return time_s + car.room_m / abs(speed_m_per_s) - flagged_s


@cache
def detector(weights: Path | None) -> LaneDetector:
    """One for each process."""
    return LaneDetector.load(weights, "cpu", threads=1)


def run_seed(weights: Path | None, width: int, odometry: bool, seed: int) -> Outcome:
    """Drifts are of 0.3 to 0.7 m/s."""
    drift_m_per_s = np.random.default_rng(seed).uniform(0.3, 0.7) * (-1) ** seed
    return try_road(trial_drive(seed, width=width), detector(weights), odometry, drift_m_per_s)


def main(
    weights: Path | None = None,
    drives: int = 10,
    width: int = 640,
    odometry: bool = False,
    first_seed: int = FIRST_UNTUNED_SEED,
) -> None:
    """Print a row for each road.

    Args:
        weights: None: the shipped ones.
        drives: Each lasts 12 s, at 10 frames a second. The five kinds take turns.
        width: Of the frames, in pixels.
        odometry: Give the pipeline the car's motion.
        first_seed: The estimator was tuned on seeds below the default.
    """
    seeds = range(first_seed, first_seed + drives)
    outcomes = on_all_cores(partial(run_seed, weights, width, odometry), seeds, 1)
    head = [
        "synthetic",
        "driven",
        "least room",
        "false flags",
        "covered: brakes after",
        "drift",
        "warned before",
    ]
    rows = [
        [
            f"{seed} {trial_kind(seed)}",
            f"{each.driven_m:.0f} m",
            f"{each.least_room_m:.2f} m",
            str(each.false_flags),
            f"{each.stops_after_s:.1f} s",
            f"{each.drift_m_per_s:+.2f} m/s",
            f"{each.warned_s:.2f} s",
        ]
        for seed, each in zip(seeds, outcomes, strict=True)
    ]
    print(aligned([head, *rows], left=[0]))


if __name__ == "__main__":
    tyro.cli(main)
