import shutil
from collections import Counter

import numpy as np
import pytest

from tpdnet_core.data.duplicates import drop_near_duplicates
from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.data.labels import open_labels
from tpdnet_core.data.splits import carve_validation, drives_of, shared_drives
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Lane
from tpdnet_core.media.images import write_image


def add(root, name, lanes=3, grey=0):
    path = root / name
    path.unlink(missing_ok=True)
    write_image(path, np.full((36, 64, 3), grey, np.uint8))
    lines = [Lane(np.array([[5.0 + 15 * i, 35], [25 + 4 * i, 10]])) for i in range(lanes)]
    write_labelme(path.with_suffix(".json"), path.name, 64, 36, lines)


@pytest.mark.parametrize(
    ("pattern", "drive"),
    [
        ("clips/0313-1/{}/20.jpg", "clips/0313-1"),
        ("driver_23/0422.MP4/{:05}.jpg", "driver_23/0422.MP4"),
        ("yt-ab3-{:04}_jpg.rf.8e84bd.jpg", "yt-ab3"),
        ("images/run2_frame_{}.png", "images/run2"),
        ("images/{}f.jpg", "images"),
        ("{}.jpg", "."),
    ],
)
def test_drives(pattern, drive):
    assert set(drives_of([pattern.format(7 * i) for i in range(20)])) == {drive}


def test_validation_is_whole_drives_or_the_end_of_one():
    rng = np.random.default_rng(0)
    for _ in range(200):
        sizes = rng.integers(10, rng.choice([20, 400]), rng.integers(1, 12))
        frames = [(f"d{d}", i) for d, size in enumerate(sizes) for i in range(size)]
        frames = [frames[i] for i in rng.permutation(len(frames))]
        val = carve_validation([f"{d}/{i}.jpg" for d, i in frames], [d for d, _ in frames])
        assert 0.04 <= len(val) / len(frames) <= 0.17
        held = {frames[i] for i in val}
        assert not any((d, i - 1) in held for d, i in set(frames) - held)


def test_carved_val_leaves_train_and_never_takes_the_test_split(tmp_path):
    for i in range(20):
        add(tmp_path, f"test_drive/frame_{i}.png")
    add(tmp_path, "Test/0.png")
    train, val, test, both = (set(open_labels(tmp_path, s).names) for s in ("train", "val", "test", "all"))
    assert val == {"test_drive/frame_18.png", "test_drive/frame_19.png"}
    assert test == {"Test/0.png"}
    assert len(train) == 18 and train | val == both


def test_a_folders_own_val_is_used_and_an_absent_split_is_an_error(tmp_path):
    add(tmp_path, "train/0.png")
    add(tmp_path, "valid/0.png")
    assert list(open_labels(tmp_path, "val").names) == ["valid/0.png"]
    with pytest.raises(TpdnetError, match="the test split has no labelled frames"):
        open_labels(tmp_path, "test")


def test_a_random_deal_of_one_drive_is_noticed():
    assert shared_drives(["train/city", "train/images"], ["valid/city", "valid/images"]) == ["city"]


@pytest.mark.parametrize(("crowded", "partial"), [(0, True), (4, True), (12, None), (20, False)])
def test_labels_are_partial_or_full_only_where_that_is_clear(tmp_path, crowded, partial):
    for i in range(60):
        add(tmp_path, f"{i}.png", lanes=3 if i < crowded else 2)
    if partial is None:
        with pytest.raises(TpdnetError, match=r"12 of 60 sampled frames.*--partial False"):
            open_labels(tmp_path)
    else:
        assert open_labels(tmp_path)[0].partial == partial
    assert open_labels(tmp_path, partial=not partial).subset([4])[0].partial != bool(partial)


def test_a_folders_own_file_settles_doubts_and_an_option_overrules_it(tmp_path):
    add(tmp_path, "0.png", lanes=2)
    label = tmp_path / "0.json"
    label.write_text(label.read_text().replace('"lane"', '"vehicle lane"', 1).replace('"lane"', '"7"'))
    with pytest.raises(TpdnetError, match=r"0\.json: .*--classes 'vehicle lane=line'"):
        open_labels(tmp_path)[0]
    (tmp_path / "tpdnet.yaml").write_text("partial: false\nclasses: {vehicle lane: dashed, 7: edge}")
    (sample,) = open_labels(tmp_path)
    assert ([lane.type.name for lane in sample.lanes], sample.partial) == (["DASHED", "EDGE"], False)
    (sample,) = open_labels(tmp_path, partial=True, classes={"7": "ignore"})
    assert ([lane.type.name for lane in sample.lanes], sample.partial) == (["DASHED"], True)
    (tmp_path / "tpdnet.yaml").write_text("parshal: false")
    with pytest.raises(TpdnetError, match=r"tpdnet\.yaml: parshal: unknown key"):
        open_labels(tmp_path)


VIEWS = [
    ("left/{:04}.jpg", "right/{:04}.jpg"),
    ("run/cam0/{}.png", "run/cam1/{}.png", "run/cam2/{}.png"),
    ("d/image_02/data/{:010}.png", "d/image_03/data/{:010}.png"),
    ("CAM_FRONT_{:03}.jpg", "CAM_FRONT_LEFT_{:03}.jpg"),
    ("{:04}_left.jpg", "{:04}_right.jpg"),
    ("zed/a_17000000{:02}000000000.jpg", "basler/b_17000000{:02}000000321.jpg"),
    ("f_{:04}_jpg.rf.0a.jpg", "f_{:04}_jpg.rf.1b.jpg", "f_{:04}_jpg.rf.2c.jpg"),
    ("f_{:04}.jpg", "f_{:04}_aug1.jpg", "f_{:04}_dark.jpg", "flip_f_{:04}.jpg", "f_{:04} (copy).jpg"),
    ("{:04}.jpg", "augmented/{:04}.jpg"),
    ("{:04}_0.jpg", "{:04}_1.jpg", "{:04}_2.jpg"),
]


@pytest.mark.parametrize("patterns", VIEWS, ids=lambda patterns: patterns[-1])
@pytest.mark.parametrize("moments", [23, 57])
def test_the_views_and_copies_of_a_moment_stay_on_one_side(patterns, moments):
    names = [pattern.format(moment) for pattern in patterns for moment in range(moments)]
    val = carve_validation(names, drives_of(names))
    held = {index % moments for index in val}
    assert len(val) == len(held) * len(patterns) < 0.2 * len(names)
    assert held == set(range(moments - len(held), moments)) != set()


def test_an_unlabelled_image_is_no_empty_road(tmp_path, caplog):
    add(tmp_path, "0.png")
    shutil.copy(tmp_path / "0.png", tmp_path / "1.png")
    labels = open_labels(tmp_path)
    assert (list(labels.names), labels.left_out) == (["0.png"], 1)
    assert "1.png: the image has no label file" in caplog.text


def test_nothing_is_cached_and_labels_are_read_when_asked_for(tmp_path):
    add(tmp_path / "old", "0.png", lanes=3)
    open_labels(tmp_path / "old")
    labels = open_labels((tmp_path / "old").rename(tmp_path / "new"))
    add(tmp_path / "new", "0.png", lanes=4)
    assert labels[-1].image_path == tmp_path / "new/0.png" and len(labels[0].lanes) == 4
    assert {path.name for path in labels.root.iterdir()} == {"0.png", "0.json"}


def test_near_duplicates_go_but_a_slow_drift_and_another_drive_stay(tmp_path):
    for drive, greys in {"a": [50, 50, 51, 52, 53, 54, 54, 54, 54, 54, 90], "b": [90] * 4}.items():
        for i, grey in enumerate(greys):
            add(tmp_path, f"{drive}/{i}.png", grey=grey)
    kept = drop_near_duplicates(open_labels(tmp_path))
    assert set(kept.names) == {"a/0.png", "a/3.png", "a/5.png", "a/10.png", "b/0.png"}


@pytest.mark.parametrize(
    ("name", "layout", "frames", "partial", "usual_lanes"),
    [
        ("tusimple", "tusimple", 217, False, 4),
        ("udacity_ego", "yolo", 334, True, 2),
        ("roboflow_ego", "coco", 665, True, 2),
    ],
)
def test_real_sets(real_data, name, layout, frames, partial, usual_lanes):
    labels = open_labels(real_data / name)
    assert (labels.layout, len(labels), labels.partial) == (layout, frames, partial)
    assert Counter(len(sample.lanes) for sample in labels)[usual_lanes] > 0.75 * frames
    train, val = (open_labels(real_data / name, split) for split in ("train", "val"))
    assert not set(train.drives) & set(val.drives)
