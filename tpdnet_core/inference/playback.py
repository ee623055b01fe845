"""The per-frame pipeline over a whole source, fed as the node would be."""

import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tqdm import tqdm

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.pipeline import FrameResult, LanePipeline, PipelineConfig
from tpdnet_core.inference.vehicle import Vehicle
from tpdnet_core.lane import Image, Lane
from tpdnet_core.media.bag.frames import BagFrames
from tpdnet_core.media.frame import NS_PER_S, BadFrame, Frame, FrameSource
from tpdnet_core.media.sources import prefetched
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.transforms import StaticTransforms

Detector = Callable[[Image, float | None], list[Lane]]
"""A LaneDetector, or any function of an image and its horizon's row."""
FIRST_TF_MESSAGES = 500
"""Where /tf_static does not place the camera, this much of /tf is taken as static too."""


@dataclass(frozen=True)
class Setup:
    """The node's parameters that bear on its lanes."""

    pipeline: PipelineConfig = field(default_factory=PipelineConfig)
    vehicle: Vehicle = field(default_factory=Vehicle)

    def untracked(self) -> "Setup":
        """The same, with each frame standing alone."""
        return replace(self, pipeline=replace(self.pipeline, tracking=False))


@dataclass(frozen=True, eq=False)
class Answer:
    """A frame and its result."""

    frame: Frame
    result: FrameResult
    latency_s: float
    """Of the pipeline, on this frame."""


def play(
    source: FrameSource, detector: Detector, setup: Setup, every: int = 1
) -> Generator[Answer | BadFrame, None, None]:
    """The result of every `every`th frame, and all bad frames. The next ones are decoded meanwhile.

    Images and folders are never tracked. Raises TpdnetError if the detector fails, or if no frame is good.
    """
    pipeline = LanePipeline(detector, (setup if source.is_sequence else setup.untracked()).pipeline)
    mounting_of = _mountings(source, setup.vehicle)
    info, first_error, answered, skipped = None, "", 0, 0
    with closing(prefetched(source.read())) as frames:
        for frame in tqdm(frames, total=source.count, unit="frame", leave=False, disable=None, delay=1):
            if isinstance(frame, BadFrame):
                first_error = first_error or frame.error
                yield frame
                continue
            if (answered + skipped) % every:
                skipped += 1
                continue
            start_s, stamp_s = time.perf_counter(), frame.stamp_ns / NS_PER_S
            if frame.camera_info is not info:
                pipeline.set_camera_info(info := frame.camera_info)
            if frame.header is not None:
                pipeline.set_mounting(*mounting_of(frame.header.frame_id))
                stamp_s = frame.header.stamp.sec + frame.header.stamp.nanosec * 1e-9
            try:
                result = pipeline.process(frame.image, stamp_s)
            except (RuntimeError, MemoryError) as error:  # The runtimes raise these when out of memory.
                raise TpdnetError(
                    f"{source.path}: the detector failed on frame {frame.index}: {error}"
                ) from error
            answered += 1
            yield Answer(frame, result, time.perf_counter() - start_s)
    if not answered:
        raise TpdnetError(f"{source.path}: no frame can be decoded; the first error: {first_error}")


def _mountings(source: FrameSource, vehicle: Vehicle) -> Callable[[str], tuple[Mounting | None, str]]:
    """A function from an image's frame id to the camera's mounting, or None and the reason."""
    stated, static, moving = vehicle.mounting(), StaticTransforms(), StaticTransforms()
    if stated and not (isinstance(source, BagFrames) and source.camera_info_topic):
        raise TpdnetError(
            f"{source.path}: has no CameraInfo for its images, so camera_height_m has no effect"
        )
    if isinstance(source, BagFrames) and not stated:
        fixed = list({each.child_frame_id: each for each in source.transforms("tf_static")}.values())
        static.add(fixed)
        moving.add([*source.transforms("tf", FIRST_TF_MESSAGES), *fixed])

    @lru_cache(maxsize=8)
    def mounting_of(camera_frame: str) -> tuple[Mounting | None, str]:
        reason = ""
        for tree in () if stated else (static, moving):
            try:
                return tree.mounting(vehicle.vehicle_frame, camera_frame, vehicle.ground_z_m), ""
            except TpdnetError as error:
                reason = str(error)
        return stated, reason

    return mounting_of


def losses(source: FrameSource, bad_frames: int, first_bad: BadFrame | None) -> list[str]:
    """What was wrong with a source that has been read, in words."""
    found = list(source.problems)
    if source.lost:
        found.append(f"{source.lost} of the {source.count} frames are lost")
    if first_bad:
        found.append(
            f"frames that cannot be decoded: {bad_frames}; frame {first_bad.index}: {first_bad.error}"
        )
    return found
