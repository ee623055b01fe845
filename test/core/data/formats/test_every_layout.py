import contextlib
import json
import pickle
import random
import re
import shutil

import numpy as np
import pytest

from tpdnet_core.data.labels import open_labels
from tpdnet_core.errors import TpdnetError
from tpdnet_core.evaluation import scorers
from tpdnet_core.geometry import xs_at
from tpdnet_core.lane import LaneType


def assert_holds(labels, lines):
    (sample,) = labels
    assert len(sample.lanes) == len(lines)
    for lane, line in zip(sample.lanes, lines, strict=True):
        assert lane.points[[0, -1], 1] == pytest.approx(line[[0, -1], 1], abs=0.01)
        assert xs_at(lane.points, line[1:-1, 1]) == pytest.approx(line[1:-1, 0], abs=0.05)


def test_gives_the_lanes_left_to_right_and_nearest_first(layout, write, lines, tmp_path):
    image, *_ = write(layout)
    labels = pickle.loads(pickle.dumps(open_labels(tmp_path)))
    assert (labels.layout, labels[0].image_path, labels[0].partial) == (layout, image, False)
    assert_holds(labels, lines)
    typed = [LaneType.SOLID, LaneType.DASHED, LaneType.SOLID]
    untyped = layout in ("culane", "curvelanes", "llamas")
    assert [lane.type for lane in labels[0].lanes] == ([LaneType.UNKNOWN] * 3 if untyped else typed)


def test_files_as_windows_saves_them(layout, write, lines, tmp_path):
    image, *texts = write(layout)
    for path in texts:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    for path in (image, *texts):
        path.rename(path.with_suffix(path.suffix.upper()))
        path.with_name(f"._{path.name}").write_bytes(b"\0\5\26\7")
    assert_holds(open_labels(tmp_path), lines)


def test_found_below_the_given_folder_through_a_link_that_loops(
    layout, write, lines, tmp_path_factory, tmp_path
):
    write(layout)
    above = tmp_path_factory.mktemp("above")
    (above / "données").symlink_to(tmp_path)
    (tmp_path / "loop").symlink_to(above)
    assert_holds(open_labels(above), lines)


def test_a_cut_off_label_file_is_named(layout, write, tmp_path):
    _, label, *_ = write(layout)
    text = label.read_text()
    label.write_text(text.rstrip().rpartition(" ")[0] if label.suffix == ".txt" else text[:-20])
    with pytest.raises(TpdnetError, match=re.escape(label.name)):
        list(open_labels(tmp_path))


def test_a_broken_image_is_named(layout, write, tmp_path):
    image, *_ = write(layout)
    image.write_text("no picture")
    with pytest.raises(TpdnetError, match=f"{image.name}: not a readable image"):
        list(open_labels(tmp_path))


@pytest.mark.parametrize("missing", [0, 1])
def test_nothing_to_read_is_an_error(layout, write, tmp_path, missing):
    write(layout)[missing].unlink()
    with pytest.raises(TpdnetError, match=r"no labels found|no frame has both"):
        open_labels(tmp_path)


JUNK = ["", "NaN", "nan", "1e999", "-1", "0", "null", "[]", "{}", '"x"', "1e9", "99999", "\0", "é", "9" * 400]


def damaged(rng, text):
    tokens = re.findall(r"[\w.-]+|\s+|.", text)
    for _ in range(rng.randint(1, 3)):
        tokens[rng.randrange(len(tokens))] = rng.choice([*JUNK, *rng.choices(tokens, k=15)])
    return "".join(tokens)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("layout", ["culane", "curvelanes", "tusimple"])
def test_damaged_predictions_give_a_score_or_our_error(layout, write, tmp_path, tmp_path_factory):
    rng, label = random.Random(0), write(layout)[1]
    copy = shutil.copytree(tmp_path, tmp_path_factory.mktemp("found"), dirs_exist_ok=True)
    prediction = copy / label.relative_to(tmp_path)
    sides = (label, prediction) if layout == "tusimple" else (tmp_path, copy)
    scored = 0
    for _ in range(100):
        prediction.write_text(damaged(rng, label.read_text()), encoding="utf-8")
        with contextlib.suppress(TpdnetError):
            json.dumps(getattr(scorers, f"score_{layout}")(*sides).as_dict(), allow_nan=False)
            scored += 1
    assert 0 < scored < 100


def test_damaged_files_give_sound_lanes_or_our_error(layout, write, tmp_path):
    rng = random.Random(0)
    originals = {path: path.read_text() for path in write(layout)[1:]}
    read = 0
    for _ in range(120):
        path = rng.choice(list(originals))
        path.write_text(damaged(rng, originals[path]), encoding="utf-8")
        with contextlib.suppress(TpdnetError):
            for sample in open_labels(tmp_path):
                read += 1
                for lane in sample.lanes:
                    assert len(lane.points) > 1 and np.isfinite(lane.points).all()
                    assert (np.diff(lane.points[:, 1]) < 0).all()
        path.write_text(originals[path])
    assert 0 < read < 120
