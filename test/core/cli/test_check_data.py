import numpy as np
import pytest

from tpdnet_core import parallel
from tpdnet_core.cli.main import main
from tpdnet_core.data import check
from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.lane import Lane
from tpdnet_core.media.images import read_image, write_image
from tpdnet_core.training import ceiling

LANES = [Lane(np.array([[x, 179.0], [120 + x / 4, 80]])) for x in (20, 140, 300)]


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(parallel, "worker_count", lambda: 2)
    for module in (check, ceiling):
        monkeypatch.setattr(module, "CHUNK_FRAMES", 2)
    for i in range(5):
        write_image(tmp_path / f"data/{i}.jpg", np.zeros((180, 320, 3), np.uint8))
        write_labelme(tmp_path / f"data/{i}.json", f"{i}.jpg", 320, 180, LANES, model_labelled=i == 0)
    return tmp_path / "data"


def test_clean_labels(data, capsys, tmp_path):
    assert main(["check-data", "--data", "data"]) == 0
    out = capsys.readouterr().out
    assert "Problems:        none" in out and "1 frames, not yet checked" in out
    assert out.split("Recall@50\n")[1].split()[1] == "100.00"
    assert read_image("contact_sheet-1.jpg")[120:260, :480].max() > 150
    assert main(["check-data", "--data", "data"]) == 0
    assert len(list(tmp_path.glob("contact_sheet-*"))) == 2


def test_it_says_what_each_class_became_and_what_settles_the_rest(data, capsys):
    for i, name in enumerate(["curb", "cars", "non-solid", "vehicle lane", "fence\\n"]):
        (data / f"{i}.json").write_text((data / f"{i}.json").read_text().replace('"lane"', f'"{name}"', 1))
    assert main(["check-data", "--data", "data"]) == 1
    out = " ".join(capsys.readouterr().out.split())
    for row in ("lane unknown line 10", "curb edge 1", "cars left out 1", "non-solid unknown line 1"):
        assert row in out
    assert "fence ambiguous 1" in out and "--classes 'vehicle lane=line' fence=line" in out
    assert main(["check-data", "--data", "data", "--classes", "vehicle lane=solid", "*=ignore"]) == 0
    out = " ".join(capsys.readouterr().out.split())
    assert "vehicle lane solid 1" in out and "Left out, 1 shapes: the class 'fence' is not a lane" in out
    assert "Labels: full, every line (2 of 5 sampled frames" in out


def test_each_problem_is_listed_with_its_file(data, capsys):
    (data / "0.json").write_text("{")
    (data / "1.jpg").write_bytes((data / "1.jpg").read_bytes()[:-100])
    (data / "2.jpg").rename(data / "\x1b[2J.jpg")
    write_labelme(
        data / "3.json", "3.jpg", 320, 180, [Lane(LANES[0].points[[0, 0, 1]]), Lane(LANES[1].points[:1])]
    )
    assert main(["check-data", "--data", "data", "--sheet", "sheet.png"]) == 1
    out = capsys.readouterr().out
    for line in (
        "error: 0.json: Invalid JSON",
        "error: 1.jpg: the JPEG is truncated",
        "left out: 2.json: the label has no image",
        "left out: \\x1b[2J.jpg: the image has no label file",
        "repaired: 3.json: a point is repeated",
        "left out: 3.json: a line has fewer than two points",
    ):
        assert line in out
    assert read_image("sheet.png").shape == (270, 960, 3)
