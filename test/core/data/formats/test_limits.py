"""Files made to cost time or memory."""

import json
import os

import pytest

from tpdnet_core.data.labels import DataFolder, open_labels
from tpdnet_core.errors import TpdnetError

MB = 1 << 20
ALIASES = "a0: &a0 {x: 1}\n" + "".join(f"a{i}: &a{i} {{<<: [*a{i - 1}, *a{i - 1}]}}\n" for i in range(1, 40))
CVAT = '<annotations><image name="a.jpg">{}</image></annotations>'.format
TOO_MUCH = {
    "shapes": ("culane", 1, lambda: "1 2 3 4\n" * 257, "the limit is 256"),
    "lanes": ("culane", 1, lambda: "".join(f"{5 * i} 300 {5 * i} 200\n" for i in range(65)), "limit is 64"),
    "points": ("culane", 1, lambda: "1 2 " * 10_001, "more than 10000 points"),
    "coordinate": ("culane", 1, lambda: "1 2 1e7 4", "beyond 100000 px"),
    "yolo shapes": ("yolo", 1, lambda: "0 0 0\n" * 257, "the limit is 256"),
    "yolo aliases": ("yolo", 2, lambda: "names: [a]\n" + ALIASES, "aliases"),
    "curvelanes values": ("curvelanes", 1, lambda: json.dumps({"Lines": [[1] * MB]}), "250000 values"),
    "curvelanes nesting": ("curvelanes", 1, lambda: '{"Lines":' + "[" * MB, "recursion limit"),
    "labelme values": ("labelme", 1, lambda: json.dumps({"shapes": [1] * MB}), "250000 values"),
    "tusimple values": ("tusimple", 1, lambda: json.dumps({"lanes": [[1] * MB]}), "250000 values"),
    "coco bytes": ("coco", 1, lambda: '{"annotations":[{"segmentation":[[' + "1," * 9 * MB, "8 MB"),
    "cvat shapes": ("cvat", 1, lambda: CVAT("<polyline/>" * 257), "the limit is 256"),
    "cvat bytes": ("cvat", 1, lambda: CVAT(f'<polyline points="{"1,2;" * 3 * MB}"/>'), "8 MB"),
    "cvat nesting": ("cvat", 1, lambda: CVAT("<a>" * 5000 + "</a>" * 5000), "not valid XML"),
}


@pytest.mark.parametrize("case", TOO_MUCH)
def test_too_much_is_refused_with_the_file_and_the_limit(write, tmp_path, case):
    layout, file, text, cause = TOO_MUCH[case]
    path = write(layout)[file]
    path.write_text(text())
    with pytest.raises(TpdnetError, match=f"{path.name}.*{cause}"):
        open_labels(tmp_path)[0]


def test_a_huge_file_is_refused_by_its_size(layout, write, tmp_path):
    os.truncate(write(layout)[1], (4097 if layout in ("bdd100k", "coco") else 1025) * MB)
    with pytest.raises(TpdnetError, match="larger than the limit"):
        open_labels(tmp_path)[0]


def test_a_cvat_file_may_be_larger_than_one_frames_limit(write, tmp_path):
    _, label = write("cvat")
    others = "".join(f'<image name="{i}.jpg">{" " * MB}</image>' for i in range(10))
    label.write_text(label.read_text().replace("<annotations>", "<annotations>" + others))
    folder = DataFolder(tmp_path)
    assert (len(folder.frames("all")[0].lanes), len(folder.unusable)) == (3, 10)
