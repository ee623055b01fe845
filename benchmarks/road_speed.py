"""The time of tracking and metres, beside the detector's, on rendered drives.

python benchmarks/road_speed.py [--weights FILE] [--threads 2]
"""

from pathlib import Path
from time import perf_counter

import numpy as np
import tyro

from tpdnet_core import Camera, Drive, LaneDetector, LanePipeline, PipelineConfig
from tpdnet_core.road.lens import Lens
from tpdnet_core.synthetic.drive_trials import trial_drive
from tpdnet_core.tables import aligned

WIDE_LENS = Lens((-0.3, 0.1, 0.001, -0.001))


def times_ms(detector: LaneDetector, drive: Drive, odometry: bool) -> list[float]:
    """The medians of the detector, of the checks that run even without tracking, and of all that follows it.

    Each part is timed right after the network has run and emptied the processor's caches, as in use.
    """
    full, bare = LanePipeline(detector), LanePipeline(detector, PipelineConfig(tracking=False))
    other, rows = LanePipeline(detector), []
    full.set_camera(drive.camera)
    full.set_mounting(drive.mounting)
    for frame in list(drive.on_all_cores()):
        full.set_motion(frame.motion if odometry else None)
        marks_s = [perf_counter()]
        for detecting, measuring in ((other, bare), (full, full)):
            found = detecting.detect(frame.image, frame.stamp_s)
            marks_s.append(perf_counter())
            measuring.measure(found)
            marks_s.append(perf_counter())
        rows.append(np.diff(marks_s)[[2, 1, 3]])
    return (1000 * np.median(rows, axis=0)).tolist()


def main(weights: Path | None = None, threads: int | None = None, frames: int = 250) -> None:
    """Print the median times a frame.

    Args:
        weights: None: the shipped ones.
        threads: For the network. Default: the runtime's choice.
        frames: Of each drive.
    """
    detector = LaneDetector.load(weights, "cpu", threads=threads)
    wide = Camera.pinhole(1920, 1080, 80, WIDE_LENS)
    drives = {
        "720p highway": (Drive(111, frames), False),
        "1080p, distorting lens, odometry": (Drive(112, frames, camera=wide), True),
        "360p, tight bends": (trial_drive(116, frames / 25, 25), False),
        "360p, jam, 10 frames a second": (trial_drive(117, frames / 10), False),
    }
    rows = [["synthetic", "detector", "tracking and metres", "with topology and camera health"]]
    for name, (drive, odometry) in drives.items():
        detecting, checks, rest = times_ms(detector, drive, odometry)
        parts = (f"{part:.2f} ms, {part / detecting:.0%}" for part in (rest - checks, rest))
        rows.append([name, f"{detecting:.2f} ms", *parts])
    print(aligned(rows, left=[0]))


if __name__ == "__main__":
    tyro.cli(main)
