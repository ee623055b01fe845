"""The shipped weights and the whole pipeline, measured as benchmarks/road_accuracy.py does, but briefly."""

import runpy
from pathlib import Path

import pytest

from tpdnet_core import Lane, LaneDetector
from tpdnet_core.inference.pipeline import PipelineConfig
from tpdnet_core.media.sources import open_frames
from tpdnet_core.synthetic.drive import Drive


@pytest.fixture(scope="module")
def benchmark():
    return runpy.run_path(str(Path(__file__).resolve().parents[3] / "benchmarks" / "road_accuracy.py"))


@pytest.fixture(scope="module")
def detector():
    return LaneDetector.load(device="cpu")


def test_a_drive_with_exact_lines(benchmark):
    drive = Drive(201, frames=60, fps=10, width=320, height=180)
    labels = iter([[Lane(lane.points) for lane in frame.lanes] for frame in drive])
    figures = benchmark["measure_drives"](lambda *_: next(labels), [drive], PipelineConfig())
    assert figures["offset_m"] < 0.05
    assert max(figures["ego_lines_at_30_m"], figures["outer_lines_at_30_m"]) < 0.1
    assert min(figures["ego_lines_reach_30_m"], figures["outer_lines_reach_30_m"]) > 0.95
    assert (figures["id_switches"], figures["ego_found"]) == (0, 1)


def test_a_drive_through_the_network(benchmark, detector):
    """Guards against regressions, with wide margins: the benchmark's figures are the real ones."""
    drive = Drive(202, frames=80, fps=12, traffic=False)  # Lines end where a vehicle hides them.
    figures = benchmark["measure_drives"](detector, [drive], PipelineConfig())
    assert figures["offset_m"] < 0.25
    assert figures["ego_lines_at_30_m"] < 0.5 and figures["ego_lines_reach_30_m"] > 0.9
    assert figures["ego_id_switches"] == 0


def test_tracking_halves_the_jitter_of_a_real_clip(benchmark, detector, real_data):
    frames = open_frames(real_data / "video" / "solidWhiteRight.mp4")
    figures = benchmark["measure_video"](detector, frames, PipelineConfig())
    assert figures["tracked"]["jitter_px"] < 0.5 * figures["detected"]["jitter_px"]
    assert figures["tracked"]["id_switches"] == 0
    assert figures["tracked"]["ego_availability"] > 0.95
