"""BDD100K, OpenLane, LLAMAS and VIL-100."""

import json
import shutil

import numpy as np
import pytest

from tpdnet_core.data.classes import Meaning
from tpdnet_core.data.labels import DataFolder, open_labels
from tpdnet_core.geometry import xs_at


def described(root):
    (sample,) = open_labels(root)
    return [str(Meaning("line", lane.type, lane.colour, lane.double)) for lane in sample.lanes]


def copy(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


@pytest.mark.parametrize(("layout", "edges"), [("openlane", True), ("vil100", False)])
def test_numbers_give_type_colour_and_stripes(write, tmp_path, layout, edges):
    write(layout)
    assert described(tmp_path) == ["solid, white, single", "dashed, yellow, single", "solid, yellow, double"]
    assert open_labels(tmp_path)[0].edges_labelled == edges


BDD_LINES = [
    ("road curb", "solid", "parallel", [[10, 300], [280, 150]]),
    ("double yellow", "solid", "parallel", [[200, 350], [305, 150]]),
    ("double yellow", "solid", "parallel", [[311, 150], [260, 350]]),
    ("single white", "dashed", "parallel", [[600, 350], [350, 150]]),
    ("single white", "solid", "vertical", [[100, 300], [500, 250]]),
    ("crosswalk", "dashed", "parallel", [[400, 300], [380, 250]]),
]


@pytest.mark.parametrize("release", ["2020", "2018", "per image"])
def test_bdd100k_in_each_of_its_forms(write, tmp_path, release):
    image, label = write("bdd100k")
    copy(image, tmp_path / "labels/lane/masks/train" / image.with_suffix(".png").name)
    labels = [{"category": "car", "attributes": {"occluded": False}, "box2d": {"x1": 1}}]
    for kind, style, direction, points in BDD_LINES:
        about = {"laneDirection": direction, "laneStyle": style, "laneType": kind}
        shape = {"category": kind, "attributes": about, "poly2d": [{"vertices": points, "types": "LL"}]}
        if release == "2018":
            shape["category"] = "lane"
        elif release == "per image":
            about = {"direction": direction, "style": style}
            shape = {"category": f"lane/{kind}", "attributes": about, "poly2d": [[*p, "L"] for p in points]}
        labels.append(shape)
    label.write_text(json.dumps([{"name": image.name, "labels": labels}]))
    if release == "per image":
        content = {"name": image.stem, "frames": [{"objects": labels}]}
        label.rename(label.with_stem(image.stem)).write_text(json.dumps(content))
    assert described(tmp_path) == ["edge", "solid, yellow, double", "dashed, white, single"]
    (sample,) = open_labels(tmp_path)
    assert sample.image_path == image
    assert sample.lanes[1].points[[0, -1]].ravel() + 0.5 == pytest.approx([230, 350, 308, 150])


def test_bdd100k_curves_pass_by_their_control_points(write, tmp_path):
    image, label = write("bdd100k")
    path = {"vertices": [[100, 350], [260, 290], [260, 230], [100, 170]], "types": "LCCC"}
    label.write_text(
        json.dumps([{"name": image.name, "labels": [{"category": "road curb", "poly2d": [path]}]}])
    )
    assert open_labels(tmp_path)[0].lanes[0].points.max(axis=0) + 0.5 == pytest.approx([220, 350])


def test_openlanes_scatter_is_averaged_and_its_repeated_frames_count_once(write, tmp_path, lines):
    _, label = write("openlane")
    ys = np.linspace(350, 150, 600)
    points = np.column_stack([xs_at(lines[0], ys), ys]) + np.random.default_rng(0).normal(0, 2, (600, 2))
    label.write_text(json.dumps({"lane_lines": [{"category": 20, "uv": points.T.tolist()}]}))
    for folder in ("lane3d_300/training", "lane3d_1000/test/night_case"):
        copy(label, tmp_path / folder / "segment-1" / label.name)
    assert not DataFolder(tmp_path).unusable and described(tmp_path) == ["edge"]
    found = xs_at(open_labels(tmp_path)[0].lanes[0].points, lines[0][1:-1, 1])
    assert found == pytest.approx(lines[0][1:-1, 0], abs=3)


def test_llamas_prefers_colour_and_misses_no_test_labels(write, tmp_path):
    image, _ = write("llamas")
    copy(image, tmp_path / "grayscale_images/train/images-2014/14_07_gray_rect.png")
    copy(image, tmp_path / "color_images/test/images-2015/15_07_color_rect.png")
    assert not DataFolder(tmp_path).unusable and open_labels(tmp_path)[0].image_path == image


@pytest.mark.parametrize("listed", [False, True])
def test_vil100s_test_videos_stay_apart_and_its_masks_are_no_frames(write, tmp_path, listed):
    image, _, info = write("vil100")
    copy(image, tmp_path / "Annotations/0_Road1/00000.png")
    info.write_text(info.read_text().replace("train", "test"))
    if listed:
        info.rename(info.with_name("test.txt")).write_text("/JPEGImages/0_Road1/00000.jpg\n")
    assert not DataFolder(tmp_path).unusable and open_labels(tmp_path, "test")[0].image_path == image


@pytest.mark.parametrize("layout", ["labelme", "coco"])
@pytest.mark.parametrize("name", ["lane_lines", "lane/solid", "laneStyle"])
def test_a_class_name_does_not_make_a_folder_one_of_these(write, tmp_path, layout, name):
    _, label = write(layout)
    label.write_text(label.read_text().replace("Line -Solid-", "solid").replace("solid", name))
    assert DataFolder(tmp_path).layout == layout
