"""`tpdnet calibrate` on rendered drives with random mountings, from a model car to a lorry.

python benchmarks/calibration.py [--weights FILE] [--drives 6]
"""

import math
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tyro

from tpdnet_core import Camera, Drive, LaneDetector, Mounting, PipelineConfig, open_frames
from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.images import write_image
from tpdnet_core.parallel import on_all_cores
from tpdnet_core.recordings.calibrate import calibrate
from tpdnet_core.recordings.playback import Setup
from tpdnet_core.road.intrinsics import Intrinsics
from tpdnet_core.synthetic.drive_trials import FIRST_UNTUNED_SEED
from tpdnet_core.tables import aligned

FPS = 10.0
VEHICLES = {
    "model car": (0.15, (0.9, 1.6), (8, 20)),
    "car": (1.0, (1.1, 1.7), (-3, 8)),
    "lorry": (1.0, (2.2, 3.0), (3, 12)),
}
"""The scale of the world, and the ranges of the height before scaling and of the pitch in degrees."""


def run_seed(weights: Path | None, width: int, seconds: float, seed: int) -> list[str]:
    """One row of the table."""
    rng, name = np.random.default_rng([15, seed]), list(VEHICLES)[seed % len(VEHICLES)]
    scale, heights_m, pitches_deg = VEHICLES[name]
    height_m, pitch_deg, yaw_deg = rng.uniform(*heights_m), rng.uniform(*pitches_deg), rng.uniform(-4, 4)
    fov_deg = rng.uniform(60, 100)
    drive = Drive(
        seed,
        round(seconds * FPS),
        FPS,
        lane_change=False,
        camera=Camera.pinhole(width, width * 9 // 16, fov_deg),
        mounting=Mounting(
            height_m, 0.0, math.radians(pitch_deg), math.radians(yaw_deg), x_m=rng.uniform(0, 2)
        ),
    )
    row = [f"{seed} {name}", f"{scale * height_m:.2f} m", f"{pitch_deg:.1f}", f"{yaw_deg:.1f}"]
    with TemporaryDirectory() as folder:
        for index, frame in enumerate(drive):
            write_image(Path(folder, f"{index:05d}.jpg"), frame.image)
        assert frame.road.ego is not None
        config = PipelineConfig(lane_width_m=scale * frame.road.ego.width_m)
        setup = Setup(config, intrinsics=Intrinsics.given(None, fov_deg), fps=FPS)
        try:
            found = calibrate(open_frames(Path(folder)), LaneDetector.load(weights, "cpu", threads=1), setup)
        except TpdnetError:
            return [*row, "refused", "", ""]
    vehicle = found.vehicle
    return [
        *row,
        f"{vehicle.camera_height_m / scale / height_m - 1:+.1%}",
        f"{vehicle.camera_pitch_deg - pitch_deg:+.2f} +/- {found.pitch_std_deg:.2f}",
        f"{vehicle.camera_yaw_deg - yaw_deg:+.2f} +/- {found.yaw_std_deg:.2f}"
        if found.yaw_std_deg
        else "not found",
    ]


def main(
    weights: Path | None = None,
    drives: int = 6,
    seconds: float = 30.0,
    width: int = 640,
    first_seed: int = FIRST_UNTUNED_SEED,
) -> None:
    """Print the errors of each drive. Angles are in degrees.

    Args:
        weights: None: the shipped ones.
        drives: On a highway with bends and traffic, while the camera nods by a degree.
        seconds: Of each drive.
        width: Of the frames, in pixels.
        first_seed: The estimator was tuned on seeds below the default.
    """
    rows = on_all_cores(partial(run_seed, weights, width, seconds), range(first_seed, first_seed + drives), 1)
    print(
        aligned(
            [["synthetic", "height", "pitch", "yaw", "height error", "pitch error", "yaw error"], *rows],
            left=[0],
        )
    )


if __name__ == "__main__":
    tyro.cli(main)
