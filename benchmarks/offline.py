"""How near `predict` and `evaluate-bag` come to the pipeline's own rate, and how soon one image is done.

python benchmarks/offline.py

The inputs are rendered 720p frames. Run it on an idle machine; it takes under a minute on two cores.
"""

import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import tyro
from commands import Shuttle, row, run_s, table

from tpdnet_core import LaneDetector, LanePipeline, open_frames
from tpdnet_core.media.images import write_image
from tpdnet_core.parallel import worker_count
from tpdnet_core.recordings.evaluate_bag.run import Job, Model, evaluate_bag
from tpdnet_core.recordings.playback import Setup
from tpdnet_core.recordings.predict import predict
from tpdnet_core.synthetic.bag import write_drive_bag
from tpdnet_core.synthetic.output import write_drive


def main(frames: int = 200, rounds: int = 3, threads: int | None = None) -> None:
    """Print medians over the rounds, in which the jobs take turns.

    Args:
        frames: Of the video and of the JPEG bag.
        rounds: How often each job runs.
        threads: CPU threads for the network. Default: the runtime's choice.
    """
    drive, detector = Shuttle(), LaneDetector.load(threads=threads)
    drive.frames = frames
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        video, bag = root / "video" / "drive.mp4", root / "bag"
        write_drive(video.parent, drive, video=True)
        write_drive_bag(bag, drive)

        def pipeline_alone(calibrated: bool) -> None:
            pipeline = LanePipeline(detector)
            if calibrated:
                pipeline.set_camera(drive.camera)
                pipeline.set_mounting(drive.mounting)
            for frame in map(drive.__getitem__, range(frames)):
                pipeline.process(frame.image, frame.stamp_s)

        wall_ms, processor_ms = defaultdict(list), defaultdict(list)

        def measure(name: str, work: Callable[..., object], *arguments: object) -> object:
            start_s, processor_s = time.perf_counter(), time.process_time()
            result = work(*arguments)
            wall_ms[name].append(1000 * (time.perf_counter() - start_s) / frames)
            processor_ms[name].append(1000 * (time.process_time() - processor_s) / frames)
            return result

        for number in range(rounds):
            for name, source in (("video", video), ("bag", bag)):
                measure(f"own {name}", pipeline_alone, name == "bag")
                measure(f"decode {name}", lambda path: sum(1 for _ in open_frames(path)), source)
            measure("video", predict, open_frames(video), detector, Setup(), root / f"{number}.jsonl", None)
            summary = evaluate_bag(Job(bag), Model.of(detector, "shipped"), root / f"results{number}")
            wall_ms["bag"].append(1000 / summary.values["fps"])  # without the report, which is written once

        print(
            f"{detector.runtime}. The floor is the pipeline's time, plus decoding shared among the cores.\n"
        )
        table(
            ["ms a frame", "Command", "Pipeline alone", "Share of its rate", "Decoding, processor", "Floor"]
        )
        for name, label in (("video", "`predict`, H.264"), ("bag", "`evaluate-bag`, JPEG")):
            whole, own = median(wall_ms[name]), median(wall_ms[f"own {name}"])
            decoding = median(processor_ms[f"decode {name}"])
            floor = own + decoding / worker_count()
            row(label, f"{whole:.1f}", f"{own:.1f}", f"{own / whole:.0%}", f"{decoding:.1f}", f"{floor:.1f}")

        write_image(root / "road.jpg", drive[0].image)
        starts_s = [run_s(["predict", str(root / "road.jpg")]) for _ in range(rounds + 1)]
        print(f"\n`predict` on one image, from start to end, once it has run: {median(starts_s[1:]):.2f} s")


if __name__ == "__main__":
    tyro.cli(main)
