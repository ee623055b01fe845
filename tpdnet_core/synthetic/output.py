"""Rendered frames on disk: a LabelMe data set, or a drive with its truth and calibration."""

import json
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from tqdm import tqdm

from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.data.road_facts import RoadFacts
from tpdnet_core.files import atomic_folder, refuse_existing
from tpdnet_core.lane import FloatArray, Image, Lane
from tpdnet_core.media.images import write_image
from tpdnet_core.media.video import VideoWriter
from tpdnet_core.parallel import on_all_cores
from tpdnet_core.synthetic.dataset import ASPECTS, render_frame
from tpdnet_core.synthetic.drive import Drive, DriveFrame
from tpdnet_core.synthetic.scene.backgrounds import Backgrounds
from tpdnet_core.synthetic.view import check_size, intrinsics

FRAMES_PER_FOLDER = 100
"""A folder counts as one drive when a validation split is carved out."""
CHUNK_FRAMES = 8


def write_dataset(
    out: Path, frames: int, seed: int, width: int, height: int | None, backgrounds: Sequence[Path] = ()
) -> None:
    """Frame n depends on `seed` and n alone, so a longer run begins with the frames of a shorter one."""
    refuse_existing(out)
    check_size(width, round(width / max(ASPECTS)) if height is None else height)
    photos = Backgrounds(backgrounds) if backgrounds else None
    write = partial(_write_random, out, seed, width, height, photos)
    for _ in tqdm(on_all_cores(write, range(frames), CHUNK_FRAMES), total=frames, unit="frame", disable=None):
        pass


def write_drive(out: Path, drive: Drive, video: bool) -> None:
    """Write drive.mp4 or labelled frames/, truth.jsonl, camera_info.yaml and mounting.yaml: all or none."""
    with ExitStack() as stack:
        folder = stack.enter_context(atomic_folder(out))
        folder.mkdir()
        for name, content in (("camera_info", _camera_info(drive)), ("mounting", asdict(drive.mounting))):
            (folder / f"{name}.yaml").write_text(
                yaml.safe_dump(content, sort_keys=False, default_flow_style=None)
            )
        truth = stack.enter_context((folder / "truth.jsonl").open("w"))
        writer = stack.enter_context(VideoWriter(folder / "drive.mp4", drive.fps)) if video else None
        for index, frame in enumerate(drive.on_all_cores()):
            if writer:
                writer.write(frame.image)
            else:
                _write_frame(folder / "frames" / f"{index:06d}.jpg", frame.image, frame.lanes)
            print(json.dumps(_truth(frame)), file=truth)


def _write_random(
    out: Path, seed: int, width: int, height: int | None, photos: Backgrounds | None, index: int
) -> None:
    path = out / f"seed{seed}_{index // FRAMES_PER_FOLDER:04d}" / f"{index:06d}.jpg"
    _write_frame(path, *render_frame((seed, index), width, height, photos))


def _write_frame(path: Path, image: Image, lanes: Sequence[Lane], facts: RoadFacts | None = None) -> None:
    write_image(path, image)
    extra = {"tpdnet_road": facts.model_dump()} if facts else None
    write_labelme(path.with_suffix(".json"), path.name, image.shape[1], image.shape[0], lanes, extra=extra)


def _truth(frame: DriveFrame) -> dict[str, Any]:
    ego = ("offset_m", "heading_rad", "curvature_per_m", "width_m")
    return {
        "stamp_s": frame.stamp_s,
        "pitch_rad": frame.road.pitch_rad,
        "ego": {name: getattr(frame.road.ego, name) for name in ego},
        "lanes": [
            {
                "track_id": lane.track_id,
                "position": lane.position,
                "type": lane.type.name.lower(),
                "points": lane.points.round(2).tolist(),
                "points_m": line.points_m.round(3).tolist(),
            }
            for lane, line in zip(frame.lanes, frame.road.lanes, strict=True)
        ],
    }


def _camera_info(drive: Drive) -> dict[str, Any]:
    """In the format of ROS's camera_calibration."""
    camera = drive.camera

    def matrix(values: FloatArray) -> dict[str, Any]:
        return {"rows": values.shape[0], "cols": values.shape[1], "data": values.ravel().tolist()}

    return {
        "image_width": camera.width,
        "image_height": camera.height,
        "camera_name": "synthetic",
        "camera_matrix": matrix(intrinsics(camera)),
        "distortion_model": "plumb_bob",
        "distortion_coefficients": matrix(np.zeros((1, 5))),
        "rectification_matrix": matrix(np.eye(3)),
        "projection_matrix": matrix(intrinsics(camera) @ np.eye(3, 4)),
    }
