"""The time of each step from a compressed frame to tracked lanes, in one runtime."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import cycle
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np

from tpdnet_core.inference.decode import decode
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.pipeline import LanePipeline
from tpdnet_core.inference.proposals import Proposals
from tpdnet_core.inference.runtimes.runtime import Runtime
from tpdnet_core.lane import Lane
from tpdnet_core.media.encodings import decode_message
from tpdnet_core.model.weights import Weights

_WARM_UP = 5


@dataclass(frozen=True)
class StepTime:
    median_ms: float
    p99_ms: float


@dataclass(frozen=True)
class Steps:
    runtime: str
    timings: dict[str, StepTime]
    memory_mb: float
    """The process's peak resident memory."""


def timed(step: Callable[[int], object], frames: int, seconds: float) -> StepTime:
    """Call `step` with each frame's index in turn, for about that long once it is warm."""
    indices = cycle(range(frames))
    for _ in range(_WARM_UP):
        step(next(indices))
    ticks = [time.perf_counter()]
    while len(ticks) < 3 or ticks[-1] - ticks[0] < seconds:
        step(next(indices))
        ticks.append(time.perf_counter())
    return StepTime(*(1000 * np.percentile(np.diff(ticks), (50, 99))).tolist())


def time_steps(
    path: Path, load: Callable[[Weights], Runtime], jpegs: Sequence[bytes], seconds: float
) -> Steps:
    """Meant for a process of its own, so that the memory is this runtime's alone."""
    weights = Weights.read(path)
    config, runtime = weights.config, load(weights)
    detector = LaneDetector(config, runtime)
    messages = [SimpleNamespace(format="jpeg", data=jpeg) for jpeg in jpegs]
    images = [decode_message(message) for message in messages]
    views = [sighting.view for sighting in detector.search(images)]

    def preprocess(i: int) -> Any:
        resized = runtime.resize(views[i].crop(images[i]))
        int(resized.flat[0] if isinstance(resized, np.ndarray) else resized.view(-1)[0])  # waits for a GPU
        return resized

    inputs = [preprocess(i) for i in range(len(images))]
    proposals = [Proposals.unpack(runtime([one])[0]) for one in inputs]

    def suppress(i: int) -> list[Lane]:
        return decode(proposals[i], views[i], config.decode, config.model.aspect)

    detections = {id(image): suppress(i) for i, image in enumerate(images)}
    pipeline = LanePipeline(lambda image, _: detections[id(image)])
    short_steps: dict[str, Callable[[int], object]] = {
        "JPEG decoding": lambda i: decode_message(messages[i]),
        "preprocessing": preprocess,
        "NMS": suppress,
        "tracking": lambda i: pipeline.process(images[i], i / 25),
    }
    timings = {name: timed(step, len(images), seconds / 10) for name, step in short_steps.items()}
    timings["network"] = timed(lambda i: runtime(inputs[i : i + 1]), len(images), seconds)
    timings["one look"] = timed(
        lambda i: detector.look(images[i : i + 1], views[i : i + 1]), len(images), seconds
    )
    timings["whole call"] = timed(lambda i: detector(images[i]), len(images), seconds)
    if not isinstance(inputs[0], np.ndarray):
        batch = timed(lambda _: detector.detect_batch(images), 1, seconds / 3)
        timings["in a batch"] = StepTime(batch.median_ms / len(images), batch.p99_ms / len(images))
    return Steps(runtime.description, timings, _peak_memory_mb())


def _peak_memory_mb() -> float:
    """From /proc, since getrusage's peak is inherited from the parent."""
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return int(status["VmHWM"].split()[0]) / 1024
