"""The time of the detector, the message decoders and each command, as Markdown. The inputs are rendered.

python benchmarks/commands.py
"""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import cv2
import tyro

from tpdnet_core import LaneDetector
from tpdnet_core.benchmark.steps import timed
from tpdnet_core.cli.main import COMMANDS
from tpdnet_core.lane import Image
from tpdnet_core.media.encodings import decode_message
from tpdnet_core.media.images import encode_image
from tpdnet_core.synthetic.bag import write_drive_bag
from tpdnet_core.synthetic.drive import Drive, DriveFrame
from tpdnet_core.synthetic.output import write_drive
from tpdnet_core.tables import markdown_head, markdown_row

SIZES = {"VGA": (640, 480), "720p": (1280, 720), "1080p": (1920, 1080), "4K": (3840, 2160)}
DISTINCT_FRAMES = 30
SHORT, LONG = 30, 330
"""The frames of the two inputs of each kind."""
JOBS = {
    "`predict`, an image and a folder": ("predict {images} --json {out}", 1, LONG),
    "`predict`, a video": ("predict {video}/drive.mp4 --json {out}", SHORT, LONG),
    "`predict --overlay`, a video": ("predict {video}/drive.mp4 --overlay {out}.mp4", SHORT, LONG),
    "`evaluate`": ("evaluate --data {images} --split all", SHORT, LONG),
    "`evaluate-bag`, raw": ("evaluate-bag {raw} --out {out}", SHORT, LONG),
    "`evaluate-bag`, JPEG": ("evaluate-bag {jpeg} --out {out}", SHORT, LONG),
    "`evaluate-bag`, JPEG with labels": (
        "evaluate-bag {jpeg} --label-topic /labels --out {out}",
        SHORT,
        LONG,
    ),
    "`extract`, 10 frames of a JPEG bag": ("extract {jpeg} --frames 10 --out {out}", SHORT, LONG),
    "`synth`, a data set": ("synth {out} --frames {count}", 10, 100),
    "`synth`, a 720p video": ("synth {out} --drive video --frames {count}", 10, 60),
    "`train --weights shipped`, by steps": (
        "train --data {root}/images-30 --val {root}/images-1 --weights shipped --steps {count} --out {out}",
        2,
        8,
    ),
}
"""Each command line, and its small and large count."""


class Shuttle(Drive):
    """A short drive, there and back again and again: it is quick to render, and its lanes never jump."""

    def __init__(self) -> None:
        super().__init__(frames=DISTINCT_FRAMES, lane_change=False)
        self.rendered = list(map(super().__getitem__, range(DISTINCT_FRAMES)))

    def __getitem__(self, index: int) -> DriveFrame:
        trip = self.rendered + self.rendered[-2:0:-1]
        return replace(trip[index % len(trip)], stamp_s=index / self.fps)


def main(only: str = "", seconds: float = 2.0) -> None:
    """Print three tables. It takes about three minutes on two cores, and 1.5 GB in $TMPDIR.

    Args:
        only: Run only the commands whose row holds this text.
        seconds: How long the detector is timed at each size.
    """
    drive = Shuttle()
    images = [frame.image for frame in drive.rendered[::6]]
    detector = LaneDetector.load()
    call_ms = {
        name: median_ms(detector, [cv2.resize(image, size) for image in images], seconds)
        for name, size in SIZES.items()
    }
    print(f"{detector.runtime}. Ratios are to the detector alone on a 720p frame.\n")
    table(["Median ms", *SIZES])
    row("A `LaneDetector` call", *(f"{each:.1f}" for each in call_ms.values()))
    sized = [messages(cv2.resize(images[0], size)) for size in SIZES.values()]
    for kind in sized[0]:
        times_ms = (median_ms(decode_message, [each[kind]], seconds / 20) for each in sized)
        row(f"`decode_message`, {kind}", *(f"{each:.2f}" for each in times_ms))

    print()
    table(["Command, on 720p frames", "Small", "Large", "Each further one", "Ratio to the detector alone"])
    with TemporaryDirectory() as scratch:
        write_inputs(drive, Path(scratch))
        for number, (name, (line, small, large)) in enumerate(JOBS.items()):
            if only in name:
                small_s, large_s = (run_job(line, Path(scratch), number, count) for count in (small, large))
                further_ms = 1000 * (large_s - small_s) / (large - small)
                ratio = "" if line.startswith(("synth", "train")) else f"{further_ms / call_ms['720p']:.2f}"
                row(
                    name,
                    f"{small}: {small_s:.1f} s",
                    f"{large}: {large_s:.1f} s",
                    f"{further_ms:.1f} ms",
                    ratio,
                )

    if only in "--help":
        help_s = {command: run_s([command, "--help"]) for command in COMMANDS}
        slowest = max(help_s, key=help_s.__getitem__)
        print()
        table(["`tpdnet --help`", f"The slowest command's, `{slowest}`"])
        row(f"{run_s(['--help']):.2f} s", f"{help_s[slowest]:.2f} s")


def median_ms(call: Callable[..., object], inputs: Sequence[object], seconds: float) -> float:
    return timed(lambda index: call(inputs[index]), len(inputs), seconds).median_ms


def messages(image: Image) -> dict[str, SimpleNamespace]:
    """One of each kind. The time of a raw encoding does not depend on its pixels."""
    height, width = image.shape[:2]
    bytes_per_pixel = {"bgr8": 3, "rgb8": 3, "yuyv": 2, "nv12": 1.5, "bayer_rggb8": 1, "bayer_rggb16": 2}
    fields = {"width": width, "height": height, "is_bigendian": 0}
    raw = {
        f"`{name}`": SimpleNamespace(
            encoding=name,
            step=int(size) * width,
            data=image.tobytes()[: int(size * width * height)],
            **fields,
        )
        for name, size in bytes_per_pixel.items()
    }
    return raw | {
        name: SimpleNamespace(format=name, data=encode_image(image, f".{name}")) for name in ("JPEG", "PNG")
    }


def write_inputs(drive: Shuttle, root: Path) -> None:
    for drive.frames in (1, SHORT, LONG):
        write_drive(root / f"images-{drive.frames}", drive, video=False)
        write_drive(root / f"video-{drive.frames}", drive, video=True)
        write_drive_bag(root / f"jpeg-{drive.frames}", drive)
        write_drive_bag(root / f"raw-{drive.frames}", drive, raw=True)


def run_job(line: str, root: Path, number: int, count: int) -> float:
    paths = {kind: root / f"{kind}-{count}" for kind in ("images", "video", "jpeg", "raw")}
    out = root / f"out-{number}-{count}"
    return run_s([word.format(root=root, out=out, count=count, **paths) for word in line.split()])


def run_s(arguments: Sequence[str]) -> float:
    """From starting the process to its end."""
    start_s = time.perf_counter()
    done = subprocess.run([sys.executable, "-m", "tpdnet_core", *arguments], capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"tpdnet {' '.join(arguments)} failed:\n{done.stderr}")
    return time.perf_counter() - start_s


def table(headings: Sequence[str]) -> None:
    print(markdown_head(*headings))


def row(*cells: str) -> None:
    print(markdown_row(*cells), flush=True)


if __name__ == "__main__":
    tyro.cli(main)
