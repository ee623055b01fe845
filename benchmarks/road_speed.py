"""The time of tracking and metres, beside the detector's, on a rendered 720p drive.

python benchmarks/road_speed.py [--weights FILE] [--threads 2]
"""

from pathlib import Path
from time import perf_counter

import numpy as np
import tyro

from tpdnet_core import Drive, LaneDetector, LanePipeline


def main(weights: Path | None = None, threads: int | None = None, frames: int = 150) -> None:
    """Print the median times a frame.

    Args:
        weights: None: the shipped ones.
        threads: For the network. Default: the runtime's choice.
        frames: Of the drive, at 25 a second.
    """
    drive, pipeline = Drive(111, frames), LanePipeline(LaneDetector.load(weights, "cpu", threads=threads))
    pipeline.set_camera(drive.camera)
    pipeline.set_mounting(drive.mounting)
    marks_s: list[float] = []
    for frame in list(drive):
        marks_s.append(perf_counter())
        found = pipeline.detect(frame.image, frame.stamp_s)
        marks_s.append(perf_counter())
        pipeline.measure(found, on_lanes=lambda _: marks_s.append(perf_counter()))
        marks_s.append(perf_counter())
    detector, tracking, rest = 1000 * np.median(np.diff(np.reshape(marks_s, (-1, 4))), axis=0)
    print(f"detector {detector:.2f} ms, tracking {tracking:.2f} ms, metres and the rest {rest:.2f} ms")
    print(f"they add {(tracking + rest) / detector:.0%} to the detector")


if __name__ == "__main__":
    tyro.cli(main)
