import json

import numpy as np
import pytest

from tpdnet_core import Lane, TpdnetError
from tpdnet_core.media.images import read_image, write_image
from tpdnet_core.media.sources import open_frames
from tpdnet_core.media.video import VideoWriter
from tpdnet_core.recordings.playback import Setup
from tpdnet_core.recordings.predict import predict
from tpdnet_core.road.vehicle import Vehicle

LANES = [Lane(np.linspace((x, 89.0), (80 + (x - 80) / 8, 40.0), 9), 0.8) for x in (30.0, 130.0)]
BRIGHT, DARK = np.full((90, 160, 3), 200, np.uint8), np.zeros((90, 160, 3), np.uint8)


def detect(image, horizon_px):
    return LANES if image.mean() > 100 else []


def run(source, json_path=None, overlay=None, setup=None):
    outcome = predict(open_frames(source), detect, setup or Setup(), json_path, overlay)
    return outcome, json_path and [json.loads(line) for line in json_path.read_text().splitlines()]


@pytest.fixture
def folder(tmp_path):
    for name, image in {"a.png": BRIGHT, "sub/a.png": DARK}.items():
        write_image(tmp_path / "images" / name, image)
    (tmp_path / "images" / "b.jpg").write_bytes(b"")
    return tmp_path / "images"


def test_a_folders_frames_stand_alone_and_a_bad_one_has_no_lanes_key(folder, tmp_path):
    outcome, (first, bad, dark) = run(folder, tmp_path / "out" / "lanes.jsonl", tmp_path / "out")
    assert (outcome.frames, outcome.failed) == (2, 1)
    np.testing.assert_allclose(first["lanes"][0]["points"], LANES[0].points, atol=1e-3)
    assert [(lane["confidence"], lane["position"], lane["track_id"]) for lane in first["lanes"]] == [
        (0.8, -1, 0),
        (0.8, 1, 0),
    ]
    assert "lanes" not in bad
    assert "b.jpg: the image is empty" in bad["error"]
    assert (dark["name"], dark["lanes"]) == ("sub/a.png", [])
    assert (read_image(tmp_path / "out" / "a.png") != BRIGHT).any()
    assert (read_image(tmp_path / "out" / "sub" / "a.png") == DARK).all()


def test_a_video_is_tracked_unless_told_otherwise(tmp_path):
    with VideoWriter(tmp_path / "in.mp4", 20) as video:
        for image in [BRIGHT] * 8 + [DARK]:
            video.write(image)
    _, tracked = run(tmp_path / "in.mp4", tmp_path / "a.jsonl", tmp_path / "out.mp4")
    assert [(lane["track_id"], lane["predicted"]) for lane in tracked[8]["lanes"]] == [(1, True), (2, True)]
    overlay = open_frames(tmp_path / "out.mp4")
    assert (overlay.count, overlay.fps) == (9, 20)
    _, plain = run(tmp_path / "in.mp4", tmp_path / "b.jsonl", setup=Setup().untracked())
    assert [len(record["lanes"]) for record in plain] == [2] * 8 + [0]


def test_without_a_path_the_lines_are_printed(folder, capsys):
    run(folder / "a.png")
    assert len(json.loads(capsys.readouterr().out)["lanes"]) == 2


@pytest.mark.parametrize(
    ("source", "json_name", "overlay_name", "cause"),
    [
        ("a.png", None, "a.png", "already exists"),
        ("a.png", "b.jpg", "new.png", "already exists"),
        ("a.png", "new.png", "new.png", "paths of their own"),
        ("a.png", None, "new.gif", "a folder, an image or a video"),
        (".", "new.jsonl", "sub", "already exists"),
        (".", "new.jsonl", "new.png", "one image cannot hold"),
        ("b.jpg", "new.jsonl", "new.mp4", "no frame can be decoded"),
    ],
)
def test_an_error_changes_no_file(folder, source, json_name, overlay_name, cause):
    before = {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
    with pytest.raises(TpdnetError, match=cause):
        run(folder / source, json_name and folder / json_name, folder / overlay_name)
    assert {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")} == before


def test_a_mounting_without_camera_info_is_refused(folder):
    with pytest.raises(TpdnetError, match="no CameraInfo"):
        run(folder, setup=Setup(vehicle=Vehicle(camera_height_m=1.5)))
