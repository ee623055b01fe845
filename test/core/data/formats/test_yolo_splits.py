import shutil

import pytest

from tpdnet_core.data.labels import DataFolder, open_labels
from tpdnet_core.errors import TpdnetError


@pytest.fixture
def splits(write, tmp_path):
    """The stems of each split, for frames a to d and the given files."""

    def splits(yaml, folders="", **lists):
        image, label, description = write("yolo")
        for number, stem in enumerate("abcd"):
            folder = folders.split()[number] if folders else "."
            for path, kind in ((image, "images"), (label, "labels")):
                (tmp_path / folder / kind).mkdir(parents=True, exist_ok=True)
                shutil.copy(path, tmp_path / folder / kind / f"{stem}{path.suffix}")
        image.unlink(), label.unlink()
        description.write_text(f"names: [solid, dashed]\n{yaml}")
        for name, text in lists.items():
            (tmp_path / f"{name}.txt").write_text(text)
        folder = DataFolder(tmp_path)
        return [
            "".join(name[-5] for name in folder.frames(split).names) for split in ("train", "val", "test")
        ]

    return splits


@pytest.mark.parametrize("prefix", ["./", "", "/home/me/set/", "D:\\set\\", "data/"])
def test_list_files_give_the_splits(splits, prefix):
    lists = {
        name: "".join(f"{prefix}images/{s}.jpg\r\n" for s in stems)
        for name, stems in (("x", "cda"), ("y", "b"), ("z", "a"))
    }
    assert splits("path: ../set\ntrain: x.txt\nval: [y.txt]\ntest: z.txt", **lists) == ["cd", "b", "a"]


def test_folders_of_any_name_give_the_splits_and_others_are_left_out(splits):
    yaml = "train: ../one/images\nval: ../two/images\ntest: ../test/images"
    assert splits(yaml, "two one one spare") == ["bc", "a", ""]


def test_a_val_that_repeats_train_is_carved_instead(splits):
    assert splits("train: images\nval: images\ntest:") == ["abc", "d", ""]


def test_held_out_lists_count_without_a_yaml_that_names_them(splits):
    assert splits("", valid="data/images/a.jpg", test="data/images/b.jpg") == ["cd", "a", "b"]


def test_a_missing_list_is_an_error(splits):
    with pytest.raises(TpdnetError, match=r"data\.yaml: names the list 'test\.txt'"):
        splits("train: images\ntest: test.txt")


@pytest.mark.parametrize(("empty", "kept"), [(1, 12), (4, 8)])
def test_many_empty_files_are_unfinished_work(write, tmp_path, empty, kept):
    image, label, _ = write("yolo")
    for number in range(11):
        shutil.copy(image, image.with_stem(str(number)))
        label.with_stem(str(number)).write_text("\n" if number < empty else label.read_text())
    assert (len(open_labels(tmp_path)), len(open_labels(tmp_path, empty="roads"))) == (kept, 12)
