import json

import cv2
import numpy as np
import pytest

from tpdnet_core.data.formats.masks import unpacked_runs
from tpdnet_core.data.labels import open_labels
from tpdnet_core.errors import TpdnetError
from tpdnet_core.geometry import xs_at


def with_mask(label, mask):
    content = json.loads(label.read_text())
    content["annotations"] = [{"image_id": 7, "category_id": 2, "iscrowd": 1, "segmentation": mask}]
    label.write_text(json.dumps(content))


def test_compressed_counts_are_those_of_pycocotools():
    assert unpacked_runs("5X1Xo0kNYQOeb0n9", "") == [5, 40, 1000, 3, 17, 600, 335]


def test_one_mask_may_hold_several_lines_and_their_dashes(write, tmp_path, lines):
    mask = np.zeros((360, 640), np.uint8)
    dashes = [line[start : start + 6].round().astype(np.int32) for line in lines for start in (0, 8, 15)]
    cv2.polylines(mask, dashes, False, 1, 4)
    mask[20, 20] = 1
    changes = np.flatnonzero(np.diff(mask.ravel("F")))
    runs = np.diff([0, *(changes + 1), mask.size]).tolist()
    with_mask(write("coco")[1], {"size": [360, 640], "counts": runs})
    sample, problems = open_labels(tmp_path).inspect(0)
    assert problems == []
    for lane, line in zip(sample.lanes, lines, strict=True):
        assert lane.type.name == "DASHED"
        assert xs_at(lane.points, line[:, 1]) == pytest.approx(line[:, 0], abs=1.5)


@pytest.mark.parametrize(
    ("size", "counts", "cause"),
    [
        ([360, 640], [5, 5], "do not fill"),
        ([360, 640], "é", "damaged"),
        ([360, 640], [230401, -1], "do not fill"),
        ([640, 360], [230400], "not of the image's size"),
    ],
)
def test_a_damaged_mask_is_named(write, tmp_path, size, counts, cause):
    with_mask(write("coco")[1], {"size": size, "counts": counts})
    with pytest.raises(TpdnetError, match=rf"a\.jpg.*{cause}"):
        open_labels(tmp_path)[0]
