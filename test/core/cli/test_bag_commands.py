"""predict, evaluate-bag and extract as a user runs them, with the shipped weights."""

import json
import shutil

import numpy as np
import pytest

from tpdnet_core import LaneDetector
from tpdnet_core.cli.main import main
from tpdnet_core.media.images import write_image
from tpdnet_core.synthetic.bag import write_drive_bag
from tpdnet_core.synthetic.drive import Drive


def tpdnet(*arguments):
    return main([*map(str, arguments), "--device", "cpu"])


def summary(folder):
    return json.loads((folder / "summary.json").read_text())


@pytest.fixture(scope="module")
def drive():
    return Drive(seed=1, frames=8, fps=5, width=640, height=360, lane_change=False, traffic=False)


@pytest.fixture(scope="module")
def bag(drive, tmp_path_factory):
    path = tmp_path_factory.mktemp("bags") / "drive"
    write_drive_bag(path, drive)
    return path


def test_predict_gives_the_lanes_of_the_python_api_and_flags_a_bad_file(drive, tmp_path, capsys):
    write_image(tmp_path / "a.png", drive[0].image)
    (tmp_path / "b.png").write_text("no picture")
    assert tpdnet("predict", tmp_path) == 3
    good, bad = map(json.loads, capsys.readouterr().out.splitlines())
    expected = LaneDetector.load(device="cpu")(drive[0].image)
    assert len(expected) >= 2
    for lane, other in zip(good["lanes"], expected, strict=True):
        np.testing.assert_allclose(lane["points"], other.points, atol=1e-3)
    assert "b.png" in bad["error"]


def test_predict_gives_metres_for_a_calibrated_bag(bag, drive, tmp_path):
    assert (
        tpdnet("predict", bag, "--topic", "/camera/image_raw/compressed", "--json", tmp_path / "a.jsonl") == 0
    )
    roads = [json.loads(line)["road"] for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    widths_m = [road["ego"]["width_m"] for road in roads if road["ego"]]
    assert np.median(widths_m) == pytest.approx(drive[0].road.ego.width_m, abs=0.4)


def test_limits_set_the_exit_status_and_runs_repeat(bag, tmp_path, capsys):
    command = ["evaluate-bag", bag, "--label-topic", "/labels", "--out"]
    assert tpdnet(*command, tmp_path / "a", "--at-least", "f1=0.5", "--at-most", "bad_frames=0") == 0
    limits = ["--at-least", "frames=9", "--at-least", "f1=baseline"]
    assert tpdnet(*command, tmp_path / "b", "--compare", tmp_path / "a", *limits) == 3
    assert capsys.readouterr().err == "limit missed: frames is 8, and must be at least 9\n"
    second = summary(tmp_path / "b")
    assert second["metrics"] == second["baseline"]["metrics"] == summary(tmp_path / "a")["metrics"]
    assert tpdnet(*command, tmp_path / "b") == 1
    assert summary(tmp_path / "b") == second


def test_extracted_frames_label_their_bag_under_any_name(bag, tmp_path):
    odd = shutil.copytree(bag, tmp_path / "Fahrt \udcfc 1")
    assert tpdnet("extract", odd, "--out", tmp_path / "frames", "--frames", 3) == 0
    options = ["--labels", tmp_path / "frames", "--no-tracking", "--compare", "shipped"]
    assert tpdnet("evaluate-bag", odd, "--out", tmp_path / "out", *options) == 0
    result = summary(tmp_path / "out")
    assert (result["metrics"]["labelled_frames"], result["baseline"]["metrics"]["f1"]) == (3, 1)


def test_a_real_indoor_bag_has_no_lanes(real_data, tmp_path):
    assert tpdnet("evaluate-bag", real_data / "bags" / "aruco_images.bag", "--out", tmp_path) == 0
    assert (summary(tmp_path)["frames"], summary(tmp_path)["metrics"]["lanes_per_frame"]) == (1, 0)
