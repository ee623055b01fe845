"""A fine-tune proves itself, and says what it understood."""

import json
import re
import shutil

import numpy as np
import pytest

from tpdnet_core.cli.main import main
from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.data.hints import Hints
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Lane
from tpdnet_core.media.images import read_image, write_image
from tpdnet_core.model.weights import Weights
from tpdnet_core.training.sources import Sources
from tpdnet_core.training.verdict import SetScore, Verdict, choose


def label(path, lines, model_labelled=False):
    lanes = [Lane(np.array([[20.0 + 90 * i, 179], [130 + 20 * i, 90]])) for i in range(lines)]
    write_labelme(path.with_suffix(".json"), path.name, 320, 180, lanes, model_labelled=model_labelled)


@pytest.fixture
def own(roads, tmp_path):
    """Twenty frames with the ego lane's lines."""
    (tmp_path / "own").mkdir()
    for number, image in enumerate(sorted(roads.rglob("*.jpg"))[:20]):
        label(shutil.copy(image, tmp_path / f"own/{number:03}.jpg"), 2)
    return tmp_path / "own"


def row(name, out):
    return [float(cell) for cell in re.search(rf"^{name}.*?((?: +[\d.]+)+)$", out, re.MULTILINE)[1].split()]


def test_a_run_that_wrecks_the_model_delivers_the_start(roads, tmp_path, capsys):
    line = ["train", "--data", str(roads), "--weights", "shipped", "--out", str(tmp_path), "--steps", "2"]
    settings = ["train.learning_rate=0.05", "train.average_decay=0", "train.batch_size=2"]
    assert main([*line, "--device", "cpu", "--set", *settings]) == 0
    out = capsys.readouterr().out
    assert "Class " in out and "Labels: full" in out and "step 1 of 2: loss" in out
    assert "did not beat the starting weights" in out and "F1 on rendered roads" in out
    before, after = row("F1 on roads", out)
    assert after >= before > float(re.search(r"step 2: validation F1 ([\d.]+)", out)[1])
    best = Weights.read(tmp_path / "best.safetensors")
    assert best.config.decode.confidence == row("Threshold", out)[1]
    np.testing.assert_equal(best.tensors, Weights.read().tensors)
    assert not (tmp_path / "rendered_roads").exists()

    line = ["evaluate", "--data", str(roads), "--weights", str(tmp_path / "best.safetensors")]
    assert main([*line, "--device", "torch", "--out", str(tmp_path / "scores")]) == 0
    assert 100 * json.loads((tmp_path / "scores/scores.json").read_text())["f1"] == pytest.approx(
        after, abs=0.01
    )


def verdicts(own, ordinary=None):
    return {
        (at := (4 + n) / 20): Verdict(1, at, [SetScore("", 1, f1)], ordinary and SetScore("", 1, ordinary[n]))
        for n, f1 in enumerate(own)
    }


def test_the_threshold_is_the_best_and_among_equals_the_safest():
    assert choose(verdicts([0.8, 0.9, 0.96, 0.9, 0.85, 0.83, 0.8]), 0.45, 0).confidence == 0.3
    assert choose(verdicts([0.9] * 5 + [0.903] * 2), 0.35, 0).confidence == 0.35
    assert choose(verdicts([1] * 7, [0.5, 0.6, 0.7, 0.8, 0.9, 0.8, 0.7]), 0.2, 0).confidence == 0.4
    assert choose(verdicts([0.9, 0.8, 0.8], [0, 1, 1]), 0.3, 0.85).confidence == 0.2


def test_unchecked_pre_labels_are_neither_trained_nor_validated_on(own):
    for path in sorted(own.glob("*.jpg"))[10:]:
        label(path, 2, model_labelled=True)
    sources = Sources.open([own])
    assert (sources.frames, list(sources.validation[0].names)) == (9, ["009.jpg"])
    assert "Left out, 10 frames: the frame is model-labelled" in sources.report
    for path in own.glob("*.jpg"):
        label(path, 2, model_labelled=True)
    with pytest.raises(TpdnetError, match=r"every frame is model-labelled.*--checked"):
        Sources.open([own])
    assert "20 frames are marked as model-labelled" in Sources.open([own], hints=Hints(checked=True)).report


def test_an_ambiguous_name_in_any_frame_stops_the_run_before_it_starts(arguments, own, tmp_path, capsys):
    (own / "007.json").write_text((own / "007.json").read_text().replace('"lane"', '"vehicle lane"'))
    assert main(arguments(tmp_path / "run", 1, data=own)) == 1
    assert "--classes 'vehicle lane=line'" in capsys.readouterr().err
    assert not (tmp_path / "run").exists()


def test_copies_of_validation_frames_are_left_out_whatever_their_name(own):
    image = read_image(own / "019.jpg")
    for name, copy in (("001.jpg", image[:, ::-1]), ("002.jpg", image // 2 + 40)):
        (own / name).unlink()
        write_image(own / name, np.ascontiguousarray(copy))
    sources = Sources.open([own])
    assert {"000.jpg", "001.jpg", "002.jpg"} & set(sources.train[0].names) == {"000.jpg"}
    assert "2 of the 18 training frames" in sources.report


def test_a_second_camera_is_not_trained_on_while_the_first_is_validated(own):
    for number, image in enumerate(sorted(own.glob("*.jpg"))):
        camera, second = ("zed", 2 * number) if number < 12 else ("basler", number + 8)
        (own / camera).mkdir(exist_ok=True)
        label(image.rename(own / f"{camera}/run_17000000{second:02}000000000.jpg"), 2)
    sources = Sources.open([own / "basler"], validate_on=[own / "zed"])
    assert [name[12:14] for name in sources.train[0].names] == ["23", "24", "25", "26", "27"]


def test_augmented_copies_across_a_folders_own_splits_are_left_out(own):
    names = ["train/a_1_jpg.rf.0a", "train/a_2_jpg.rf.1b", "train/5", "valid/a_1_jpg.rf.2c", "valid/5"]
    for name, image in zip(names, sorted(own.glob("*.jpg")), strict=False):
        (own / "set" / name).parent.mkdir(parents=True, exist_ok=True)
        label(image.rename(own / f"set/{name}.jpg"), 2)
    assert list(Sources.open([own / "set"]).train[0].names) == ["train/5.jpg", "train/a_2_jpg.rf.1b.jpg"]


def test_it_resumes_after_corrections_and_its_frames_are_not_scored_unawares(
    arguments, own, tmp_path, capsys
):
    (tmp_path / "other").mkdir()
    label(shutil.move(own / "000.jpg", tmp_path / "other/a.jpg"), 2)
    line = [
        *arguments(tmp_path / "run", 1, "decode.confidence=0.33", data=own),
        "--val",
        str(tmp_path / "other"),
    ]
    assert main(line) == 0
    assert Weights.read(tmp_path / "run/best.safetensors").config.decode.confidence == 0.33
    for path in own.glob("*.jpg"):
        label(path, 3)
    capsys.readouterr()
    assert main([*line, "--resume"]) == 0
    assert "ego lane's lines only (as when the run began)" in capsys.readouterr().out

    line = ["evaluate", "--data", str(own.rename(tmp_path / "moved")), "--device", "torch"]
    line += ["--weights", str(tmp_path / "run/last.safetensors")]
    assert main(line) == 1
    assert "trained on at least 2 of the 2 frames" in capsys.readouterr().err
    assert main([*line, "--split", "val"]) == 0
    assert "Warning: these weights were trained on" in capsys.readouterr().out


def test_an_ablation_honours_partial_on_the_test_split(own, tmp_path, monkeypatch):
    (own / "test").mkdir()
    (own / "000.json").unlink()
    label((own / "000.jpg").rename(own / "test/000.jpg"), 2)
    scored = []
    monkeypatch.setattr("tpdnet_core.training.ablation.ablate", lambda *given: scored.append(given[4]) or {})
    monkeypatch.setattr("tpdnet_core.cli.ablate.table", str)
    line = [
        "ablate",
        "--data",
        str(own),
        "--out",
        str(tmp_path / "out"),
        "--split",
        "test",
        "--device",
        "cpu",
    ]
    assert main([*line, "--partial", "False"]) == 0
    assert (list(scored[0].names), scored[0].partial) == (["test/000.jpg"], False)
