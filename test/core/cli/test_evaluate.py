import json

from tpdnet_core import LaneDetector
from tpdnet_core.cli.main import main
from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.media.images import read_image, write_image
from tpdnet_core.synthetic.dataset import render_random


def test_a_model_against_its_own_lanes_is_perfect_and_is_told_so(tmp_path, capsys):
    detector = LaneDetector.load(confidence=0.2)
    for i in range(3):
        path = tmp_path / f"data/{i}.png"
        write_image(path, render_random(i, 640, 360)[0])
        lanes = detector(read_image(path))
        write_labelme(path.with_suffix(".json"), path.name, 640, 360, lanes, model_labelled=True)
    command = ["evaluate", "--data", str(tmp_path / "data"), "--confidence", "0.2"]

    assert main(command) == 0
    assert "split val, carved from train by drive" in capsys.readouterr().out

    command += ["--split", "all", "--sweep", "--out", str(tmp_path / "out")]
    assert main(command) == 0
    assert "3 frames are model-labelled" in capsys.readouterr().out
    scores = json.loads((tmp_path / "out/scores.json").read_text())
    assert (scores["split"], scores["frames"], len(scores["sweep"])) == ("all", 3, 17)
    assert scores["iou_0.5"]["recall"] > 0.9

    assert main(command) == 1
    assert "already exists" in capsys.readouterr().err
