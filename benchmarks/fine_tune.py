"""What sixty labelled frames do for an unfamiliar camera, and what they cost on ordinary roads.

    python benchmarks/fine_tune.py --tusimple TUSIMPLE
    python benchmarks/fine_tune.py --tusimple TUSIMPLE --train CLIP --test OTHER_CLIP

It runs `tpdnet train --weights` with its defaults, and scores the starting and the best weights, each at its
stored threshold. Without --train, the camera is rendered: three drives of 20 frames are trained on, and three
others are scored.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import tyro

from tpdnet_core import Drive, LaneDetector, evaluate, open_labels
from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.media.images import write_image
from tpdnet_core.tables import markdown_head, markdown_row
from tpdnet_core.training.verdict import SetScore

WIDTH, HEIGHT = 640, 360
DRIVE_FRAMES = 20
TRAINED_SEEDS, SCORED_SEEDS = (101, 102, 103), (201, 202, 203)


def render(folder: Path, seeds: tuple[int, ...]) -> Path:
    """As a thermal camera shows a sunny road: grey, with paint darker than the asphalt."""
    for seed in seeds:
        for index, frame in enumerate(Drive(seed, DRIVE_FRAMES, 1.0, WIDTH, HEIGHT)):
            path = folder / f"drive{seed}/{index:03d}.jpg"
            write_image(path, np.dstack([255 - cv2.cvtColor(frame.image, cv2.COLOR_BGR2GRAY)] * 3))
            write_labelme(path.with_suffix(".json"), path.name, WIDTH, HEIGHT, frame.lanes)
    return folder


def main(
    weights: str = "shipped",
    steps: int | None = None,
    train: Path | None = None,
    test: Path | None = None,
    tusimple: Path | None = None,
    set: tuple[str, ...] = (),
) -> None:
    """Print the scores before and after.

    Args:
        weights: To start from.
        steps: Default: the fine-tune's own.
        train: Labelled frames of a real camera, instead.
        test: Another drive of that camera.
        tusimple: A TuSimple folder, whose test split shows what is forgotten.
        set: Further settings of the run.
    """
    if bool(train) != bool(test):
        sys.exit("give --train and --test together")
    with TemporaryDirectory() as name:
        folder = Path(name)
        train = train or render(folder / "own", TRAINED_SEEDS)
        sets = {"Other drives": open_labels(test or render(folder / "other", SCORED_SEEDS))}
        sets |= {"TuSimple": open_labels(tusimple, "test")} if tusimple else {}
        command = ["train", "--data", train, "--weights", weights, "--out", folder / "run", "--device", "cpu"]
        command += [*(["--steps", steps] if steps else []), *(["--set", *set] if set else [])]
        start_s = time.perf_counter()
        subprocess.run([sys.executable, "-m", "tpdnet_core", *map(str, command)], check=True)
        used = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_s = used.ru_utime + used.ru_stime
        print(f"\nThe run took {time.perf_counter() - start_s:.0f} s, and {cpu_s:.0f} s of CPU.\n")

        print(markdown_head("Frames", "Weights", "Threshold", "F1", "Missed lines", "False lines"))
        detectors = {
            "before": LaneDetector.load(weights),
            "after": LaneDetector.load(folder / "run/best.safetensors"),
        }
        for title, labels in sets.items():
            for when, detector in detectors.items():
                score = SetScore.of(title, evaluate(detector, labels))
                counts = ("" if count is None else str(count) for count in (score.missed, score.false))
                cells = (
                    f"{title} ({len(labels)})",
                    when,
                    f"{detector.confidence:g}",
                    f"{100 * score.f1:.1f}",
                )
                print(markdown_row(*cells, *counts))


if __name__ == "__main__":
    tyro.cli(main)
