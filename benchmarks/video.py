"""How fast a video is read, beside OpenCV's own capture.

python benchmarks/video.py [--video FILE]

Without a file it makes a 720p H.264 one of rendered frames. Run it on an idle machine.
"""

import time
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import cv2
import tyro

from tpdnet_core import Drive, open_frames
from tpdnet_core.media.video import VideoWriter


def main(video: Path | None = None, rounds: int = 7) -> None:
    """Print medians over the rounds, in which the two readers take turns.

    Args:
        video: The file to read.
        rounds: How often each reader reads it.
    """
    with TemporaryDirectory() as scratch:
        if video is None:
            images = [frame.image for frame in Drive(frames=15, lane_change=False)]
            with VideoWriter(video := Path(scratch, "drive.mp4"), 30) as writer:
                for image in islice(cycle(images + images[-2:0:-1]), 300):
                    writer.write(image)
        turns = [[rate(read, video) for read in (with_open_frames, with_opencv)] for _ in range(rounds)]
    ours, theirs = (median(rates) for rates in zip(*turns, strict=True))
    ratio = median(own / other for own, other in turns)
    print(f"open_frames {ours:.0f} frames a second, cv2.VideoCapture {theirs:.0f}: {ratio:.2f} times as fast")


def rate(read: Callable[[Path], int], path: Path) -> float:
    begun_s = time.perf_counter()
    return read(path) / (time.perf_counter() - begun_s)


def with_open_frames(path: Path) -> int:
    return sum(1 for _ in open_frames(path))


def with_opencv(path: Path) -> int:
    capture, frames = cv2.VideoCapture(str(path), cv2.CAP_FFMPEG), 0
    while capture.read()[0]:
        frames += 1
    return frames


if __name__ == "__main__":
    tyro.cli(main)
