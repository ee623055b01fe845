"""Metres and tracking through the network, on rendered drives and on a real video.

python benchmarks/road_accuracy.py [--weights FILE] [--seeds 111 112] [--video FILE]
"""

import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import tyro

from tpdnet_core import Lane, LaneDetector
from tpdnet_core.inference.pipeline import LanePipeline, PipelineConfig
from tpdnet_core.lane import Image
from tpdnet_core.media.frame import Frame
from tpdnet_core.media.sources import open_frames
from tpdnet_core.metrics.stability import StabilityMeter
from tpdnet_core.road.result import GroundLane, Road
from tpdnet_core.synthetic.drive import Drive

Detect = Callable[[Image, float | None], list[Lane]]

AHEAD_M = 30.0
SAME_LINE_M = 1.0
EGO_FIELDS = ("offset_m", "heading_rad", "curvature_per_m", "width_m")


def measure_drives(detect: Detect, drives: Iterable[Drive], config: PipelineConfig) -> dict[str, float]:
    """95th percentiles of the absolute errors. A withheld ego lane counts as an infinite error. Lines end
    where a vehicle hides them, so theirs are among those that reach AHEAD_M, whose share is given too."""
    errors: dict[str, list[float]] = defaultdict(list)
    lines: dict[str, list[float]] = defaultdict(list)
    switched_at: list[int] = []
    for drive in drives:
        pipeline = LanePipeline(detect, config)
        pipeline.set_camera(drive.camera)
        pipeline.set_mounting(drive.mounting)
        ids: dict[int, int] = {}
        for frame in drive:
            road, truth = pipeline.process(frame.image, frame.stamp_s).road, frame.road
            assert road is not None
            errors["pitch_rad"].append(abs(road.pitch_rad - truth.pitch_rad))
            for name in EGO_FIELDS:
                errors[name].append(abs(getattr(road.ego, name, math.inf) - getattr(truth.ego, name)))
            for line in truth.lanes:
                gap_m, found = _nearest(road, line, max(15.0, line.points_m[0, 0] + 3))
                if math.isfinite(true_m := _y_m(line, AHEAD_M)):
                    error_m = (
                        abs(_y_m(found, AHEAD_M) - true_m) if found and gap_m < SAME_LINE_M else math.inf
                    )
                    lines["ego" if abs(line.position) == 1 else "outer"].append(error_m)
                if found and gap_m < SAME_LINE_M:
                    if ids.get(line.track_id, found.track_id) != found.track_id:
                        switched_at.append(abs(line.position))
                    ids[line.track_id] = found.track_id
    for kind, errors_m in lines.items():
        errors[f"{kind}_lines_at_30_m"] = list(filter(math.isfinite, errors_m)) or [math.inf]
    return {
        "frames": len(errors["offset_m"]),
        **{name: float(np.percentile(values, 95, method="higher")) for name, values in errors.items()},
        "ego_found": float(np.isfinite(errors["offset_m"]).mean()),
        **{f"{kind}_lines_reach_30_m": float(np.isfinite(each).mean()) for kind, each in lines.items()},
        "id_switches": len(switched_at),
        "ego_id_switches": switched_at.count(1),
    }


def measure_video(
    detect: Detect, frames: Iterable[Frame], config: PipelineConfig
) -> dict[str, dict[str, float | None]]:
    """The stability of an uncalibrated video's ego lines, as detected and as tracked."""
    pipeline, detected, tracked = LanePipeline(detect, config), StabilityMeter(), StabilityMeter()
    for frame in frames:
        result = pipeline.process(frame.image, frame.stamp_ns / 1e9)
        detected.add(result.detections)
        tracked.add(result.lanes)
    return {"detected": detected.result().as_dict(), "tracked": tracked.result().as_dict()}


def _y_m(lane: GroundLane, x_m: float) -> float:
    xs_m, ys_m = lane.points_m.T
    return float(np.interp(x_m, xs_m, ys_m, left=math.inf, right=math.inf))


def _nearest(road: Road, line: GroundLane, x_m: float) -> tuple[float, GroundLane | None]:
    """The sideways gap at `x_m` from a true line to the nearest of the road's, and that one."""
    gaps = [(abs(_y_m(lane, x_m) - _y_m(line, x_m)), lane) for lane in road.lanes]
    return min(
        (gap for gap in gaps if math.isfinite(gap[0])), key=lambda gap: gap[0], default=(math.inf, None)
    )


def main(
    weights: Path | None = None,
    seeds: Sequence[int] = (111, 112, 113, 114),
    frames: int = 250,
    video: Path | None = None,
    refine_pitch: bool = True,
) -> None:
    """Print the figures as JSON.

    Args:
        weights: None: the shipped ones.
        seeds: One 720p drive each, with curves, a lane change, traffic and a pitch swing of 1 degree.
            The tracker was tuned on seeds below 110.
        frames: Of each drive, at 25 a second.
        video: A video of one lane, for jitter before and after tracking.
        refine_pitch: Turn it off to see what it is worth.
    """
    detector, config = LaneDetector.load(weights), PipelineConfig(refine_pitch=refine_pitch)
    drives = (Drive(seed, frames) for seed in seeds)
    figures = {
        "synthetic_drives": measure_drives(detector, drives, config),
        "video": measure_video(detector, open_frames(video), config) if video else None,
    }
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    tyro.cli(main)
