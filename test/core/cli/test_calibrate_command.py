import json

import pytest
import yaml

from tpdnet_core.cli.main import main


def test_a_calibrated_video_gives_metres_and_the_file_is_never_overwritten(real_data, tmp_path, capsys):
    source, mounting = (
        [str(real_data / "video" / "solidWhiteRight.mp4"), "--fov-deg", "58"],
        tmp_path / "m.yaml",
    )
    calibrate = ["calibrate", *source, "--lane-width-m", "3.66", "--out", str(mounting)]
    assert main(calibrate) == 0
    found = yaml.safe_load(mounting.read_text())["/**"]["ros__parameters"]
    assert found["camera_pitch_deg"] == pytest.approx(-2.3, abs=0.5)
    assert main(calibrate) == 1
    assert "already exists" in capsys.readouterr().err

    assert main(["predict", *source, "--mounting", str(mounting)]) == 0
    egos = [json.loads(line)["road"]["ego"] for line in capsys.readouterr().out.splitlines()]
    assert sum(bool(ego) and abs(ego["width_m"] - 3.66) < 0.2 for ego in egos) >= 0.98 * len(egos)
