"""Right, wrong and withheld metres on rendered drives with tight bends, jams, worn paint and junctions.

python benchmarks/road_trials.py [--weights FILE] [--drives 20]
"""

import math
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import tyro

from tpdnet_core import LaneDetector, LanePipeline
from tpdnet_core.parallel import on_all_cores
from tpdnet_core.road.result import Road
from tpdnet_core.synthetic.drive_trials import FIRST_UNTUNED_SEED, KINDS, shows_lane, trial_drive, trial_kind
from tpdnet_core.tables import aligned

WRONG_M, INTERVAL_STDS = 0.3, 1.645
PITCH_ERROR_DEG, SETTLING_S = 15.0, 2.0
WRONG_PITCH = f"pitch {PITCH_ERROR_DEG:g} degrees off"


class Verdict(NamedTuple):
    """Of one frame. The numbers are NaN where the lane is withheld."""

    is_visible: bool
    error_m: float
    std_m: float


def judge(road: Road | None, truth: Road, is_visible: bool) -> Verdict:
    """Astride a line, either of its two lanes is right."""
    assert road is not None and truth.ego is not None
    if road.ego is None:
        return Verdict(is_visible, math.nan, math.nan)
    error_m = road.ego.offset_m - truth.ego.offset_m
    if abs(truth.ego.offset_m) > truth.ego.width_m / 2 - WRONG_M:
        error_m = math.remainder(error_m, truth.ego.width_m)
    return Verdict(is_visible, abs(error_m), road.ego.offset_std_m)


@cache
def detector(weights: Path | None) -> LaneDetector:
    """One for each process."""
    return LaneDetector.load(weights, "cpu", threads=1)


def run_drive(weights: Path | None, width: int, seed: int) -> dict[str, list[Verdict]]:
    """The verdicts of each way to run the drive. With a wrong pitch, a lane is owed only after SETTLING_S."""
    drive, verdicts = trial_drive(seed, width=width), defaultdict(list)
    plain, moved, tilted = pipelines = [LanePipeline(detector(weights)) for _ in range(3)]
    for pipeline in pipelines:
        pipeline.set_camera(drive.camera)
        pipeline.set_mounting(drive.mounting)
    error_rad = math.radians(PITCH_ERROR_DEG) * (-1) ** seed
    tilted.set_mounting(replace(drive.mounting, pitch_rad=drive.mounting.pitch_rad + error_rad))
    for frame in drive:
        found, visible = plain.detect(frame.image, frame.stamp_s), shows_lane(frame, drive.mounting)
        verdicts["camera only"].append(judge(plain.measure(found).road, frame.road, visible))
        # Odometry reads 2 % too fast, and its yaw rate drifts by 0.17 degrees a second.
        motion = type(frame.motion)(1.02 * frame.motion[0], frame.motion[1] + 0.003)
        found = replace(found, calibration=replace(found.calibration, motion=motion))
        verdicts["with odometry"].append(judge(moved.measure(found).road, frame.road, visible))
        if frame.stamp_s < SETTLING_S + 1:
            road = tilted.process(frame.image, frame.stamp_s).road
            verdicts[WRONG_PITCH].append(judge(road, frame.road, visible and frame.stamp_s >= SETTLING_S))
    return verdicts


def row(name: str, verdicts: list[Verdict]) -> list[str]:
    """One line of the table."""
    visible, errors_m, stds_m = np.array(verdicts, float).T
    valid = np.isfinite(errors_m)
    errors_m, stds_m, count = errors_m[valid], stds_m[valid], max(valid.sum(), 1)
    return [
        name,
        str(len(verdicts)),
        f"{valid[visible > 0].mean():.1%}",
        f"{(errors_m > WRONG_M).sum()} ({(errors_m > WRONG_M).sum() / count:.2%})",
        f"{np.percentile(errors_m, 95):.2f} m" if valid.any() else "",
        f"{(errors_m <= INTERVAL_STDS * stds_m).sum() / count:.1%}",
    ]


def main(
    weights: Path | None = None, drives: int = 20, width: int = 640, first_seed: int = FIRST_UNTUNED_SEED
) -> None:
    """Print a table.

    Args:
        weights: None: the shipped ones.
        drives: Each lasts 12 s, at 10 frames a second. The five kinds take turns.
        width: Of the frames, in pixels.
        first_seed: The estimator was tuned on seeds below the default.
    """
    seeds, groups = range(first_seed, first_seed + drives), defaultdict(list)
    for seed, runs in zip(seeds, on_all_cores(partial(run_drive, weights, width), seeds, 1), strict=True):
        for name, verdicts in runs.items():
            groups[name] += verdicts
        groups[trial_kind(seed)] += runs["camera only"]
    names = [name for name in ("camera only", *KINDS, "with odometry", WRONG_PITCH) if name in groups]
    head = [
        "synthetic",
        "frames",
        "valid where visible",
        f"over {WRONG_M} m off",
        "95 % within",
        "in 90 % interval",
    ]
    print(aligned([head, *(row("  " * (name in KINDS) + name, groups[name]) for name in names)], left=[0]))


if __name__ == "__main__":
    tyro.cli(main)
