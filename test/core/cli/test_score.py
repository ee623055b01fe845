import json
import random
import shutil
import subprocess

import pytest

from tpdnet_core import parallel
from tpdnet_core.cli.main import main
from tpdnet_core.evaluation import scorers

LANE = "400 590 500 450 600 300\n"
RECORD = {"raw_file": "clips/1/20.jpg", "lanes": [[100, 110, 120]], "h_samples": [500, 510, 520]}


@pytest.fixture
def score(tmp_path, capsys):
    """Runs the command. Returns its JSON, or else its error."""

    def score(benchmark, labels, predictions, *options):
        out = tmp_path / "scores.json"
        out.unlink(missing_ok=True)
        arguments = [
            "score",
            benchmark,
            "--labels",
            labels,
            "--predictions",
            predictions,
            "--json",
            out,
            *options,
        ]
        failed = main([str(argument) for argument in arguments])
        return capsys.readouterr().err if failed else json.loads(out.read_text())

    return score


@pytest.fixture
def folders(tmp_path):
    for side in ("labels", "predictions"):
        (tmp_path / side).mkdir()
        for name in "ab":
            (tmp_path / side / f"{name}.lines.txt").write_text(LANE)
    return tmp_path / "labels", tmp_path / "predictions"


def test_the_official_culane_counts(real_data, tmp_path, score):
    subprocess.run(["tar", "xf", real_data / "scoring/culane_pairs.tar.xz", "-C", tmp_path], check=True)
    scores = score("culane", tmp_path / "labels", tmp_path / "predictions", "--list", tmp_path / "list.txt")
    expected = json.loads((tmp_path / "expected.json").read_text())
    assert {iou: {key: scores[iou][key] for key in counts} for iou, counts in expected.items()} == expected


def test_the_logged_tusimple_scores(real_data, score):
    folder = real_data / "scoring/tusimple"
    scores = score("tusimple", folder / "labels.json", folder / "predictions.json")
    expected = json.loads((folder / "expected.json").read_text())
    assert {key: scores[key] for key in expected} == pytest.approx(expected, abs=1e-6)


def test_a_missing_prediction_is_empty_but_a_missing_label_or_folder_is_an_error(
    folders, score, tmp_path, caplog
):
    labels, predictions = folders
    (predictions / "b.lines.txt").unlink()
    assert score("culane", *folders)["iou_0.5"]["fn"] == 1
    assert "1 frames have no prediction file" in caplog.text
    (tmp_path / "list.txt").write_text("/a.jpg\n/c.jpg\n")
    assert "c.lines.txt: no such label file" in score("culane", *folders, "--list", tmp_path / "list.txt")
    assert "any label, such as a.lines.txt; it has labels/a.lines.txt" in score("culane", labels, tmp_path)
    shutil.rmtree(labels)
    assert "not a folder" in score("culane", *folders)


def test_one_point_counts_and_a_blank_line_only_on_request(folders, score, caplog):
    (folders[1] / "a.lines.txt").write_bytes(f"\ufeff{LANE}\n7 7\n".replace("\n", "\r\n").encode())
    assert score("culane", *folders)["iou_0.5"]["fp"] == 1
    assert "blank lines" in caplog.text
    assert score("culane", *folders, "--count-blank-lines")["iou_0.5"]["fp"] == 2


def test_workers_give_the_same_scores_and_pass_errors_on(folders, score, monkeypatch):
    (folders[1] / "b.lines.txt").write_text(LANE.replace("400", "430"))
    alone = score("culane", *folders)
    monkeypatch.setattr(scorers, "CHUNK_FRAMES", 1)
    monkeypatch.setattr(parallel, "worker_count", lambda: 2)
    assert score("culane", *folders) == alone
    (folders[1] / "b.lines.txt").write_text("1 2 nan 4")
    assert "b.lines.txt: a coordinate is not a finite number" in score("culane", *folders)


@pytest.mark.filterwarnings("error")
def test_wild_predictions_are_scored(folders, score):
    rng = random.Random(0)
    values = ["0", "1e-30", "1e-6", "400", "400.00001", "590", "-100000", "100000"]
    for _ in range(40):
        rows = [" ".join(rng.choices(values, k=2 * rng.randint(1, 6))) + "\n" for _ in range(3)]
        (folders[1] / "a.lines.txt").write_text("".join(rows))
        counts = score("culane", *folders)["iou_0.5"]
        assert counts["tp"] + counts["fp"] == 4


@pytest.mark.parametrize(
    ("changes", "options", "expected"),
    [
        ([{"run_time": 250}], [], 1),
        ([{"run_time": 250}], ["--time-limit"], 0),
        ([{"run_time": [300, 20]}], ["--time-limit"], 1),
        ([{}], ["--time-limit"], "has no run_time"),
        ([{}, {}], [], "two records"),
        ([{"raw_file": "other.jpg"}], [], "has no record of clips/1/20.jpg"),
        ([{"lanes": [[100, 110]]}], [], "one x for each of 3 h_samples"),
        ([{"h_samples": [1, 2, 3]}], [], "other h_samples"),
        ([{"lanes": [[100, float("nan"), 120]]}], [], "line 1: lanes.0.1"),
    ],
)
def test_tusimple_submissions(tmp_path, score, changes, options, expected):
    (tmp_path / "true.json").write_text(json.dumps(RECORD))
    (tmp_path / "found.json").write_text("\n".join(json.dumps(RECORD | change) for change in changes))
    result = score("tusimple", tmp_path / "true.json", tmp_path / "found.json", *options)
    assert expected in result if isinstance(expected, str) else result["accuracy"] == expected


@pytest.mark.parametrize(
    "text", [json.dumps([RECORD]), json.dumps(RECORD, indent=1)], ids=["array", "indented"]
)
def test_a_tusimple_submission_as_ordinary_json_is_told_the_format(tmp_path, score, text):
    (path := tmp_path / "found.json").write_text(text)
    assert "line 1: expected one whole JSON object on each line" in score("tusimple", path, path)


def test_an_existing_file_is_kept(folders):
    kept = folders[0] / "a.lines.txt"
    options = ["--labels", folders[0], "--predictions", folders[1], "--json", kept]
    assert main(["score", "culane", *map(str, options)]) == 1
    assert kept.read_text() == LANE
