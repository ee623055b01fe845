"""Why a call takes longer at a camera's pace than back to back. Run it on an idle machine.

python benchmarks/pacing.py

Busy waiting keeps the calling core awake but lets the network's other threads sleep. One thread has no others
to wake. Time in the run queue shows threads that were woken onto a core that is in use.
"""

import resource
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
import tyro

from tpdnet_core import Drive, LaneDetector
from tpdnet_core.tables import markdown_head, markdown_row

CALLS = 15
"""In a row for each case. The cases take turns, so that a drift of the machine's speed touches all alike."""


def main(rounds: int = 6, rate_hz: float = 30.0) -> None:
    """Print medians for one look of the shipped network at a 720p frame.

    Args:
        rounds: Each takes about three seconds.
        rate_hz: The camera's pace.
    """
    image, other_data = Drive(frames=1, lane_change=False)[0].image, np.ones(64 << 20, np.uint8)
    detectors = {"all": LaneDetector.load(device="cpu"), "1": LaneDetector.load(device="cpu", threads=1)}
    views = [detectors["1"].search([image])[0].view]
    pauses: dict[str, Callable[[float], object]] = {
        "nothing": lambda _: None,
        "sleep": lambda until_s: time.sleep(max(until_s - time.perf_counter(), 0)),
        "busy waiting": spin,
        "reading 64 MB": lambda _: other_data.max(),
    }
    costs = defaultdict(list)
    for _ in range(rounds):
        for threads, detector in detectors.items():
            for name, pause in pauses.items():
                for _ in range(CALLS):
                    before = counters()
                    detector.look([image], views)
                    costs[threads, name].append(counters() - before)
                    pause(before[0] / 1000 + 1 / rate_hz)
    print(
        markdown_head("Threads", "Between calls", "ms", "Processor ms", "ms in the run queue", "Page faults")
    )
    for case, rows in costs.items():
        print(markdown_row(*case, *(f"{value:.2f}" for value in np.median(rows, axis=0))))


def spin(until_s: float) -> None:
    while time.perf_counter() < until_s:
        pass


def counters() -> np.ndarray:
    """The table's four columns, since the process began."""
    waited_ns = sum(int(file.read_text().split()[1]) for file in Path("/proc/self/task").glob("*/schedstat"))
    faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
    return np.array([1000 * time.perf_counter(), 1000 * time.process_time(), waited_ns / 1e6, faults])


if __name__ == "__main__":
    tyro.cli(main)
