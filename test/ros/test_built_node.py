"""The installed programs as processes, with the real network."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest
from ros_rig import TIMEOUT_S
from sensor_msgs.msg import Image

from tpdnet_core import LaneDetector
from tpdnet_core.cli.main import COMMANDS
from tpdnet_core.geometry import xs_at
from tpdnet_core.lane import painted
from tpdnet_core.messages.builder import read_lanes
from tpdnet_core.model.weights import SHIPPED, Weights
from tpdnet_ros.replay.sandbox import program


def run(name, *arguments):
    return subprocess.run([*program(name), *arguments], capture_output=True, text=True, timeout=TIMEOUT_S)


def leniently(detector, image):
    threshold = detector.confidence
    detector.confidence = 0.7 * threshold
    lanes, detector.confidence = detector(image), threshold
    return lanes


def nearest_px(lane, others):
    """The least median gap to another lane, at right angles. Rows that the other lacks count as far."""
    xs, ys = lane.points.T
    gaps = [np.abs(xs_at(other.points, ys) - xs) / np.hypot(1, np.gradient(xs, ys)) for other in others]
    return min(np.median(np.nan_to_num(gap, nan=np.inf)) for gap in gaps)


def test_the_node_the_python_api_and_torch_agree_on_large_reliable_frames(rig, drive):
    rig.start_built({"device": "cpu", "tracking": False})
    rig.connect()
    api, reference = LaneDetector.load(device="cpu"), LaneDetector.load(device="torch")
    for image, size in ((drive.images[0], (1280, 720)), (drive.images[-1], (1920, 1080))):
        image = cv2.resize(image, size)
        lanes = read_lanes(rig.ask(image))
        assert len(lanes) >= 2
        for lane, expected in zip(lanes, api(image), strict=True):
            np.testing.assert_allclose(lane.points, expected.points, atol=0.01)
            assert (lane.confidence, lane.type) == (
                pytest.approx(expected.confidence, abs=1e-4),
                expected.type,
            )

        # OpenVINO may run in int8, which moves a lane a little, and a doubtful one across the threshold.
        # Far edges are left out: they are so unsure that one runtime may lack them.
        for lane in painted(lanes):
            assert nearest_px(lane, leniently(reference, image)) < 0.005 * size[0]
        for lane in painted(reference(image)):
            assert nearest_px(lane, leniently(api, image)) < 0.005 * size[0]
    assert "OpenVINO" in rig.until(lambda: rig.status_with("reliable", "image"))["runtime"]


def test_the_node_imports_neither_torch_nor_training():
    unwanted = "torch", "accelerate", "tensorboard", "huggingface_hub", "nncf", "tpdnet_core.training"
    code = f"import sys, tpdnet_ros.main, tpdnet_ros.node; print([m for m in {unwanted} if m in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"


def assert_one_error(result, *texts):
    (line,) = result.stderr.splitlines()
    assert result.returncode == 1 and "[ERROR]" in line and all(text in line for text in texts), line


@pytest.mark.parametrize("fault", ["missing", "truncated", "mismatched"])
def test_bad_weights_give_one_error_and_a_failing_exit(ros, tmp_path, fault):
    path = tmp_path / "bad.safetensors"
    if fault == "truncated":
        path.write_bytes(SHIPPED.read_bytes()[:100_000])
    elif fault == "mismatched":
        weights = Weights.read()
        Weights(weights.config, {f"module.{name}": each for name, each in weights.tensors.items()}).write(
            path
        )
    assert_one_error(run("lane_detector", "--ros-args", "-p", f"weights:={path}"), str(path))


@pytest.mark.parametrize(
    ("line", "text"),
    [
        ("confidense: 0.4", "parameter confidense: unknown key"),
        ("threads: -2", "threads: Input should be greater than or equal to 0 (got -2)"),
    ],
)
def test_a_bad_parameter_file_gives_one_error_and_a_failing_exit(ros, tmp_path, line, text):
    path = tmp_path / "bad.yaml"
    path.write_text(f"lane_detector:\n  ros__parameters:\n    {line}\n")
    assert_one_error(run("lane_detector", "--ros-args", "--params-file", str(path)), text)


def test_a_parameter_file_that_cannot_be_parsed_is_named(ros, tmp_path):
    path = tmp_path / "bad.yaml"
    path.write_text("confidence: 0.4\n")
    result = run("lane_detector", "--ros-args", "--params-file", str(path))
    assert result.returncode == 1 and "bad.yaml" in result.stderr and "Traceback" not in result.stderr


@pytest.mark.parametrize(
    "signals", [[signal.SIGTERM], [signal.SIGINT, signal.SIGINT]], ids=["term", "ctrl-c"]
)
def test_signals_end_a_working_node_quietly(rig, tmp_path, signals):
    with (tmp_path / "log").open("w") as log:
        rig.start_built({"stale_after_s": 600.0}, stderr=log)
    rig.plug_in(Image)
    rig.stream_until(lambda: rig.answers)
    for number in signals:
        rig.send()
        rig.process.send_signal(number)
    assert rig.process.wait(TIMEOUT_S) == 0
    assert [line for line in (tmp_path / "log").read_text().splitlines() if "[INFO]" not in line] == []


def test_every_command_is_a_program(ros):
    for name in ("lane_detector", "replay", *(command.replace("-", "_") for command in COMMANDS)):
        script = Path(program(name)[1])
        assert os.access(script, os.X_OK) and script.read_text().startswith("#!/usr/bin/env python3\n")
    assert "tpdnet check-data" in run("check_data", "--help").stdout
    result = run("predict", "absent.mp4")
    assert result.returncode == 1 and "tpdnet predict: error: absent.mp4" in result.stderr


def test_the_example_prints_lanes(rig, scripted, tmp_path):
    rig.start_here()
    printed, command = (
        tmp_path / "out",
        [*program("print_lanes"), "--ros-args", "-r", f"__ns:={rig.namespace}"],
    )
    with printed.open("w") as out, subprocess.Popen(command, stdout=out) as example:
        try:
            assert rig.stream_until(printed.read_text).startswith("no lane: no CameraInfo has arrived")
        finally:
            example.terminate()
    assert example.returncode == 0
