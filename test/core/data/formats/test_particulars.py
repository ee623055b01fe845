"""What only one layout has."""

import itertools
import json
import shutil

import numpy as np
import PIL.Image
import pytest

from tpdnet_core.data.formats import culane
from tpdnet_core.data.formats.cvat import write_cvat
from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.data.labels import open_labels
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Lane, LaneColour, LaneType


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_tusimple_test_split_stays_apart_in_the_two_folder_download(write, tmp_path):
    image, label, _ = write("tusimple")
    test_image = tmp_path / "test_set/clips/0530/1/20.jpg"
    test_image.parent.mkdir(parents=True)
    shutil.copy(image, test_image)
    for name in ("test_label.json", "test_set/test_tasks_0627.json"):
        (tmp_path / name).write_text(label.read_text().replace("0313/60", "0530/1"))
    assert list(open_labels(tmp_path, "test").names) == ["test_set/clips/0530/1/20.jpg"]
    assert list(open_labels(tmp_path, "all").names) == ["clips/0313/60/20.jpg"]


def test_tusimple_never_takes_another_clips_image(write, tmp_path):
    _, label, _ = write("tusimple")
    label.write_text(label.read_text() + label.read_text().replace("0313/60", "0313/80"))
    labels = open_labels(tmp_path)
    assert (len(labels), labels.left_out) == (1, 1)


def test_tusimple_line_types_must_fit_the_lanes(write, tmp_path):
    replace_in(write("tusimple")[2], "[1, 5, 2]", "[1, 5]")
    with pytest.raises(TpdnetError, match=r"3 lanes, but line_types\.json has 2"):
        open_labels(tmp_path)[0]


def test_culane_listed_image_without_a_label_is_an_error(write, tmp_path):
    image, _, listing = write("culane")
    shutil.copy(image, image.with_name("00060.jpg"))
    listing.write_text(listing.read_text() + "/driver/a.MP4/00060.jpg\n")
    with pytest.raises(TpdnetError, match=r"00060\.jpg: .* no label file"):
        open_labels(tmp_path)


def test_culane_frame_in_two_splits_is_an_error(write, tmp_path):
    *_, listing = write("culane")
    shutil.copy(listing, listing.with_name("test.txt"))
    with pytest.raises(TpdnetError, match="labelled twice"):
        open_labels(tmp_path, "test")
    with pytest.raises(TpdnetError, match="labelled twice"):
        open_labels(tmp_path, "train")


def test_culane_without_lists_and_with_an_empty_frame(write, tmp_path):
    _, label, listing = write("culane")
    listing.unlink()
    label.write_text("")
    assert open_labels(tmp_path)[0].lanes == ()


def test_culane_list_paths_may_hold_spaces_and_backslashes(tmp_path):
    (tmp_path / "list.txt").write_text("\\my drive\\a.MP4\\0.JPG\tmask.png 1\n")
    assert culane.read_list(tmp_path / "list.txt") == ["my drive/a.MP4/0.JPG"]


def test_a_decimal_comma_is_named_with_its_line(write, tmp_path):
    write("culane")[1].write_text("1 2 3 4\n1,5 2 3 4")
    with pytest.raises(TpdnetError, match=r"line 2.*'1,5'"):
        open_labels(tmp_path)[0]


@pytest.mark.parametrize("tool", ["labelme", "cvat"])
@pytest.mark.parametrize("model_labelled", [False, True])
def test_what_we_write_reads_back(write, tmp_path, lines, tool, model_labelled):
    image, label = write(tool)
    name = image.rename(image.with_name("<é> & co.jpg")).name
    lanes = [Lane(line.astype(np.float32), type=kind) for line, kind in zip(lines, LaneType, strict=False)]
    if tool == "labelme":
        write_labelme(label, name, 640, 360, lanes, model_labelled=model_labelled, extra={"stamp_ns": 5})
        assert json.loads(label.read_text())["stamp_ns"] == 5
    else:
        write_cvat(label, [(name, 640, 360, lanes)], model_labelled=model_labelled)
    (sample,) = open_labels(tmp_path)
    assert sample.model_labelled == model_labelled
    assert [lane.type for lane in sample.lanes] == list(LaneType)[:3]
    np.testing.assert_allclose([lane.points for lane in sample.lanes], lines, atol=0.01)


def test_labelme_files_in_their_own_folder(write, tmp_path):
    _, label = write("labelme")
    replace_in(label, '"a.jpg"', r'"C:\\Users\\me\\a.jpg"')
    (tmp_path / "json").mkdir()
    label.rename(tmp_path / "json/a.json")
    assert list(open_labels(tmp_path).names) == ["a.jpg"]


@pytest.mark.parametrize("tool", ["labelme", "cvat", "coco"])
def test_an_image_resized_after_labelling_is_an_error(write, tmp_path, tool):
    PIL.Image.new("RGB", (320, 180)).save(write(tool)[0])
    with pytest.raises(TpdnetError, match="drawn on 640x360 pixels, but the image has 320x180"):
        open_labels(tmp_path)[0]


def test_yolo_fractions_refer_to_the_upright_image(write, tmp_path, lines):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    PIL.Image.new("RGB", (360, 640)).save(write("yolo")[0], exif=exif)
    assert open_labels(tmp_path)[0].lanes[0].points[0] == pytest.approx(lines[0][0], abs=0.1)


@pytest.mark.parametrize(
    ("row", "cause"), [("0 0.5 0.5 0.1 0.3", "a shape is a box"), ("0 10 300 20 300 90 100", "fractions")]
)
def test_yolo_boxes_and_pixels_are_refused(write, tmp_path, row, cause):
    write("yolo")[1].write_text(row)
    with pytest.raises(TpdnetError, match=cause):
        open_labels(tmp_path)[0]


def test_cvat_subsets_are_splits(write, tmp_path):
    image, label = write("cvat")
    replace_in(label, 'id="0"', 'id="0" subset="Validation"')
    (tmp_path / "images/Validation").mkdir()
    shutil.copy(image, tmp_path / "images/Validation")
    assert list(open_labels(tmp_path, "val").names) == ["images/Validation/a.jpg"]


def test_two_layouts_in_one_folder_are_ambiguous(write, tmp_path):
    write("labelme")
    write("yolo")
    with pytest.raises(TpdnetError, match=r"several layouts: labelme \(a.json\), yolo.*--layout"):
        open_labels(tmp_path)
    assert open_labels(tmp_path, layout="YOLO").layout == "yolo"
    with pytest.raises(TpdnetError, match="'voc' is none of the layouts"):
        open_labels(tmp_path, layout="voc")


def test_labelme_keeps_every_type_colour_and_number_of_stripes(write, tmp_path, lines):
    _, label = write("labelme")
    for kind, colour, double in itertools.product(LaneType, LaneColour, (None, False, True)):
        write_labelme(label, "a.jpg", 640, 360, [Lane(lines[0], type=kind, colour=colour, double=double)])
        (sample,) = open_labels(tmp_path)
        assert [(lane.type, lane.colour, lane.double) for lane in sample.lanes] == [(kind, colour, double)]
        assert sample.edges_labelled == (kind == LaneType.EDGE)


def test_x_anylabelings_attributes(write, tmp_path):
    attributes = '"attributes": {"color": "yellow", "occluded_by_vehicle": true, "n": [1]}, "group_id"'
    replace_in(write("labelme")[1], '"group_id"', attributes)
    assert [lane.colour for lane in open_labels(tmp_path)[0].lanes] == [LaneColour.YELLOW] * 3
