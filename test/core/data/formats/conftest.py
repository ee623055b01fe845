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


def bdd100k():
    labels = [
        {
            "attributes": {"laneDirection": "parallel", "laneStyle": name, "laneTypes": "single white"},
            "category": "single white",
            "poly2d": [{"vertices": side[[0, 6, 14, -1]].tolist(), "types": "LCCC", "closed": False}],
        }
        for name, line in zip(NAMES, LINES, strict=True)
        for side in np.split(outline(line), 2)
    ]
    text = json.dumps([{"name": "b1c6-6f7d.jpg", "labels": labels}], indent=1)
    return "images/100k/train/b1c6-6f7d.jpg", {"labels/lane/polygons/lane_train.json": text}


def openlane():
    lines = [{"category": kind, "uv": line.T.tolist()} for kind, line in zip((2, 7, 10), LINES, strict=True)]
    text = json.dumps({"lane_lines": lines, "file_path": "training/segment-1/15.jpg"}, indent=1)
    return "images/training/segment-1/15.jpg", {"lane3d_1000/training/segment-1/15.json": text}


def llamas():
    def marker(line, start):
        near, far = ({"x": f"{x:g}", "y": f"{y:g}"} for x, y in line[[start, start + 4]])
        return {"lane_marker_id": "-1", "pixel_start": near, "pixel_end": far}

    lanes = [{"lane_id": "l0", "markers": [marker(line, start) for start in (8, 0, 16)]} for line in LINES]
    text = json.dumps({"image_name": "14_07", "lanes": lanes}, indent=1)
    return "color_images/train/images-2014/14_07_color_rect.png", {
        "labels/train/images-2014/14_07.json": text
    }


def vil100():
    lanes = [
        {"lane_id": 1, "attribute": kind, "points": line.tolist()}
        for kind, line in zip((1, 4, 7), LINES, strict=True)
    ]
    return "JPEGImages/0_Road1/00000.jpg", {
        "Json/0_Road1/00000.jpg.json": json.dumps({"annotations": {"lane": lanes}}, indent=1),
        "data/db_info.yaml": "sequences:\n- name: 0_Road1\n  set: train\n",
    }


MAKERS = (tusimple, culane, curvelanes, labelme, cvat, coco, yolo, bdd100k, openlane, llamas, vil100)
LAYOUTS = {make.__name__: make for make in MAKERS}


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
