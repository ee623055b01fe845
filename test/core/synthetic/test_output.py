import json

import numpy as np
import pytest
import yaml

from tpdnet_core import parallel
from tpdnet_core.cli.main import main
from tpdnet_core.data.labels import open_labels
from tpdnet_core.geometry import xs_at
from tpdnet_core.media.sources import open_frames
from tpdnet_core.road.camera import Camera, Mounting
from tpdnet_core.synthetic import output
from tpdnet_core.synthetic.dataset import render_random


def synth(out, options):
    return main(["synth", str(out), *options.split()])


def test_a_data_set_reads_back_as_it_was_rendered(tmp_path):
    assert synth(tmp_path, "--frames 6 --seed 5 --width 320") == 0
    samples = sorted(open_labels(tmp_path), key=lambda sample: sample.image_path)
    assert len(samples) == 6
    assert sum(len(sample.lanes) for sample in samples) > 6
    for index, sample in enumerate(samples):
        for read, lane in zip(sample.lanes, render_random((5, index), 320)[1], strict=True):
            x, y = lane.points[1:-1].T
            assert read.type == lane.type
            assert xs_at(read.points, y) == pytest.approx(x, abs=0.3)


@pytest.mark.parametrize(("form", "source"), [("video", "drive.mp4"), ("frames", "frames")])
def test_a_drive_comes_with_truth_that_fits_its_calibration(tmp_path, form, source):
    assert synth(tmp_path, f"--drive {form} --frames 4 --width 192 --fps 10 --pitch-swing-deg 0") == 0
    assert [frame.image.shape for frame in open_frames(tmp_path / source)] == [(108, 192, 3)] * 4
    info = yaml.safe_load((tmp_path / "camera_info.yaml").read_text())
    fx, _, cx, _, fy, cy, *_ = info["camera_matrix"]["data"]
    camera = Camera(info["image_width"], info["image_height"], fx, fy, cx, cy)
    mounting = Mounting(**yaml.safe_load((tmp_path / "mounting.yaml").read_text()))
    truth = [json.loads(line) for line in (tmp_path / "truth.jsonl").read_text().splitlines()]
    assert [frame["stamp_s"] for frame in truth] == [0, 0.1, 0.2, 0.3]
    assert len(truth[-1]["lanes"]) == 4
    for lane in truth[-1]["lanes"]:
        pixels = camera.to_pixels(np.array(lane["points_m"]), mounting)
        assert pixels == pytest.approx(np.array(lane["points"]), abs=0.05)


@pytest.mark.parametrize("options", ["--frames 10 --width 128", "--frames 5 --width 128 --drive frames"])
def test_the_number_of_cores_changes_no_byte(tmp_path, monkeypatch, options):
    written = []
    for cores in (1, 2):
        monkeypatch.setattr(parallel, "worker_count", lambda cores=cores: cores)
        out = tmp_path / str(cores)
        assert synth(out, options) == 0
        written.append({path.relative_to(out): path.read_bytes() for path in out.rglob("*.*")})
    assert written[0] == written[1] and len(written[0]) > 10


def test_an_interrupted_drive_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(frame):
        raise KeyboardInterrupt

    monkeypatch.setattr(output, "_truth", interrupt)
    assert synth(tmp_path / "out", "--frames 2 --width 128 --drive frames") == 130
    assert not any(tmp_path.iterdir())


def test_nothing_is_overwritten(tmp_path, capsys):
    (tmp_path / "mine.txt").write_text("mine")
    assert synth(tmp_path, "--frames 1") == synth(tmp_path, "--frames 1 --drive video") == 1
    assert "already exists" in capsys.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--frames 0", "--frames"),
        ("--seed -1", "--seed"),
        ("--width 9", "cannot render"),
        ("--width 80", "cannot render"),
        ("--no-curves", "needs --drive"),
        ("--drive video --width 321", "even width"),
        ("--drive video --backgrounds photos", "not for a --drive"),
        ("--backgrounds no-such-folder", "no-such-folder"),
    ],
)
def test_bad_options_give_one_error_and_no_output(tmp_path, capsys, options, cause):
    assert synth(tmp_path / "out", options) == 1
    assert cause in capsys.readouterr().err
    assert not (tmp_path / "out").exists()
