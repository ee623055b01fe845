"""The same three lanes, written in every layout as its tool writes them."""

import json

import cv2
import numpy as np
import pytest

WIDTH, HEIGHT = 640, 360
YS = np.arange(350.0, 149.0, -10)
LINES = [np.column_stack([320 + slope * (YS - 120), YS]) for slope in (-1.3, -0.3, 0.9)]
NAMES = ["solid", "dashed", "solid"]
IMAGE = cv2.imencode(".jpg", np.zeros((HEIGHT, WIDTH, 3), np.uint8))[1].tobytes()


def outline(line):
    return np.vstack([line + np.array([-3.5, 0.5]), (line + np.array([4.5, 0.5]))[::-1]])


def tusimple():
    record = {
        "lanes": [[-2, *line[::-1, 0].round(2)] for line in LINES],
        "h_samples": [140, *YS[::-1]],
        "raw_file": "clips/0313/60/20.jpg",
    }
    return "clips/0313/60/20.jpg", {
        "label_data_0313.json": json.dumps(record) + "\n",
        "line_types.json": json.dumps({record["raw_file"]: [1, 5, 2]}),
    }


def culane():
    text = "".join(" ".join(f"{v:g}" for v in line.ravel()) + " \n" for line in LINES)
    return "driver/a.MP4/00030.jpg", {
        "driver/a.MP4/00030.lines.txt": text,
        "list/train_gt.txt": "/driver/a.MP4/00030.jpg /laneseg/driver/a.MP4/00030.png 1 1 1 0\n",
    }


def curvelanes():
    lines = [[{"y": str(y), "x": str(x)} for x, y in LINES[i]] for i in (1, 2, 0)]
    return "train/images/ab.jpg", {"train/labels/ab.lines.json": json.dumps({"Lines": lines}, indent=1)}


def labelme():
    shapes = [
        {"label": name, "points": (line[::-1] + 0.5).tolist(), "shape_type": "linestrip", "group_id": None}
        for name, line in zip(NAMES, LINES, strict=True)
    ]
    content = {"shapes": shapes, "imagePath": "a.jpg", "imageWidth": WIDTH, "imageHeight": HEIGHT}
    return "a.jpg", {"a.json": json.dumps(content, indent=1)}


def cvat():
    polylines = "".join(
        f'<polyline label="line" points="{";".join(f"{x:.2f},{y:.2f}" for x, y in line + 0.5)}">\n'
        f'<attribute name="style">{name}</attribute></polyline>\n'
        for name, line in zip(NAMES, LINES, strict=True)
    )
    image = f'<image id="0" name="a.jpg" width="{WIDTH}" height="{HEIGHT}">\n{polylines}</image>\n'
    text = f'<?xml version="1.0" encoding="utf-8"?>\n<annotations>\n{image}</annotations>\n'
    return "images/a.jpg", {"annotations.xml": text}


def coco():
    content = {
        "categories": [{"id": 1, "name": "Line -Solid-"}, {"id": 2, "name": "Line -Dashed-"}],
        "images": [{"id": 7, "file_name": "a.jpg", "width": WIDTH, "height": HEIGHT}],
        "annotations": [
            {"image_id": 7, "category_id": kind, "segmentation": [outline(line).ravel().tolist()]}
            for kind, line in zip((1, 2, 1), LINES, strict=True)
        ],
    }
    return "train2017/a.jpg", {"annotations/instances_train2017.json": json.dumps(content, indent=1)}


def yolo():
    rows = [
        " ".join([kind, *(f"{v:.6f}" for v in (outline(line) / (WIDTH, HEIGHT)).ravel())]) + "\n"
        for kind, line in zip("010", LINES, strict=True)
    ]
    return "images/train/a.jpg", {
        "labels/train/a.txt": "".join(rows),
        "data.yaml": "names: [solid, dashed]\n",
    }


LAYOUTS = {make.__name__: make for make in (tusimple, culane, curvelanes, labelme, cvat, coco, yolo)}


@pytest.fixture
def lines():
    return LINES


@pytest.fixture
def write(tmp_path):
    """Writes a layout into tmp_path. Returns its image, then its text files, the label file first."""

    def write(layout):
        image, texts = LAYOUTS[layout]()
        files = {image: IMAGE} | {name: text.encode() for name, text in texts.items()}
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content)
        return [tmp_path / name for name in files]

    return write


@pytest.fixture(params=LAYOUTS)
def layout(request):
    return request.param
