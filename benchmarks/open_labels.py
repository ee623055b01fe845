"""How long a large data set takes to open, and in how much memory.

    python benchmarks/open_labels.py --layouts bdd100k openlane

Each layout is written to a temporary folder, and opened in a process of its own. All its frames are equal.
"""

import json
import os
import resource
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from xml.etree import ElementTree

import cv2
import numpy as np
import tyro

from tpdnet_core.data.labels import open_labels
from tpdnet_core.tables import markdown_head, markdown_row

WIDTH, HEIGHT = 1280, 720
YS = np.linspace(710.123456, 400.654321, 8)
LINES = [np.column_stack([640 + slope * (YS - 360), YS]).round(6) for slope in (-1.7, -0.6, 0.6, 1.7)]
IMAGE = cv2.imencode(".jpg", np.zeros((HEIGHT, WIDTH, 3), np.uint8))[1].tobytes()
LINKS_PER_FILE = 1000


def copies(root: Path, pattern: str, frames: int, content: bytes) -> None:
    """Equal files, as hard links. `pattern` has a drive of 200 frames, and a frame."""
    first = root
    for frame in range(frames):
        path = root / pattern.format(drive=frame // 200, frame=frame)
        if frame % 200 == 0:
            path.parent.mkdir(parents=True, exist_ok=True)
        if frame % LINKS_PER_FILE:
            os.link(first, path)
        else:
            (first := path).write_bytes(content)


def bdd100k(root: Path, frames: int) -> Path:
    about = {"laneDirection": "parallel", "laneStyle": "solid", "laneTypes": "single white"}
    sides = [{"vertices": (line[:4] + x).tolist(), "types": "LCCC"} for line in LINES for x in (0, 4)]
    labels = json.dumps([{"attributes": about, "category": "single white", "poly2d": [s]} for s in sides])
    copies(root, "images/100k/train/{frame:08x}-6f7d68ca.jpg", frames, IMAGE)
    items = (f'{{"name": "{frame:08x}-6f7d68ca.jpg", "labels": {labels}}}' for frame in range(frames))
    (path := root / "lane_train.json").write_text(f"[{','.join(items)}]")
    return path


def openlane(root: Path, frames: int) -> None:
    content = json.dumps({"lane_lines": [{"category": 1, "uv": line.T.tolist()} for line in LINES]})
    copies(root, "images/training/segment-{drive}/15226{frame:013}.jpg", frames, IMAGE)
    copies(root, "lane3d_1000/training/segment-{drive}/15226{frame:013}.json", frames, content.encode())


def llamas(root: Path, frames: int) -> None:
    ends = [[{"x": x, "y": y} for x, y in line] for line in LINES]
    lanes = [{"markers": [{"pixel_start": line[0], "pixel_end": line[-1]}]} for line in ends]
    copies(root, "color_images/train/images-{drive}/14{frame:08}_0744_color_rect.png", frames, IMAGE)
    content = json.dumps({"lanes": lanes}).encode()
    copies(root, "labels/train/images-{drive}/14{frame:08}_0744.json", frames, content)


def vil100(root: Path, frames: int) -> None:
    lanes = [{"lane_id": 1, "attribute": 1, "points": line.tolist()} for line in LINES]
    for pattern in ("JPEGImages/{drive}_Road/{frame:05}.jpg", "Annotations/{drive}_Road/{frame:05}.png"):
        copies(root, pattern, frames, IMAGE)
    content = json.dumps({"annotations": {"lane": lanes}}).encode()
    copies(root, "Json/{drive}_Road/{frame:05}.jpg.json", frames, content)


def cvat_tracks(root: Path, frames: int) -> Path:
    copies(root, "images/frame_{frame:06}.PNG", frames, IMAGE)
    with (path := root / "annotations.xml").open("w") as file:
        file.write("<annotations>")
        for line in LINES:
            rest = f'outside="0" keyframe="1" points="{";".join(f"{x:.2f},{y:.2f}" for x, y in line)}"'
            shapes = "".join(f'<polyline frame="{frame}" {rest}></polyline>\n' for frame in range(frames))
            file.write(f'<track label="solid" source="manual">{shapes}</track>')
        file.write("</annotations>")
    return path


def coco_masks(root: Path, frames: int) -> Path:
    """Each frame has one mask, with the runs of four upright lines."""
    copies(root, "{frame:06}.jpg", frames, IMAGE)
    mask = np.zeros((HEIGHT, WIDTH), bool)
    mask[400:, np.arange(WIDTH) % 320 // 8 == 20] = True
    runs = np.diff([0, *(np.flatnonzero(np.diff(mask.ravel("F"))) + 1), mask.size]).tolist()
    drawn = {"category_id": 1, "segmentation": {"size": [HEIGHT, WIDTH], "counts": runs}}
    content = {
        "categories": [{"id": 1, "name": "solid"}],
        "images": [{"id": frame, "file_name": f"{frame:06}.jpg"} for frame in range(frames)],
        "annotations": [{"image_id": frame, **drawn} for frame in range(frames)],
    }
    (path := root / "_annotations.coco.json").write_text(json.dumps(content))
    return path


WRITERS: dict[str, Callable[[Path, int], Path | None]] = {
    write.__name__: write for write in (bdd100k, openlane, llamas, vil100, cvat_tracks, coco_masks)
}


def opening(root: Path, frames: int) -> tuple[float, float, float]:
    """Seconds, CPU seconds, and the growth of the peak memory in MB."""
    before_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    start_s, start_cpu_s = time.perf_counter(), time.process_time()
    labels = open_labels(root)
    times = time.perf_counter() - start_s, time.process_time() - start_cpu_s
    assert (len(labels), len(labels[-1].lanes)) == (frames, len(LINES))
    return *times, (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before_kb) / 1024


def parsing_cpu_s(path: Path) -> float:
    start_s = time.process_time()
    ElementTree.parse(path) if path.suffix == ".xml" else json.loads(path.read_text())
    return time.process_time() - start_s


def main(layouts: tuple[str, ...] = tuple(WRITERS), frames: int = 100_000) -> None:
    """Print a row for each layout."""
    print(markdown_head("Layout", "Opens in", "CPU", "Peak memory", "Its one file", "Python parses it in"))
    for layout in layouts:
        with TemporaryDirectory() as folder:
            file = apart(WRITERS[layout], Path(folder), frames)
            seconds, cpu_s, memory_mb = apart(opening, Path(folder), frames)
            whole = (
                [f"{file.stat().st_size >> 20} MB", f"{apart(parsing_cpu_s, file):.1f} s"]
                if file
                else ["", ""]
            )
        print(
            markdown_row(layout, f"{seconds:.1f} s", f"{cpu_s:.1f} s", f"{memory_mb:.0f} MB", *whole),
            flush=True,
        )


def apart(function, *arguments):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


if __name__ == "__main__":
    tyro.cli(main)
