"""The per-frame pipeline over a whole source, fed as the node would be."""

import itertools
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tqdm import tqdm

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.look_ahead import Detection, Detector, LookAhead
from tpdnet_core.inference.pipeline import FrameResult, LanePipeline, PipelineConfig
from tpdnet_core.inference.vehicle import Vehicle
from tpdnet_core.lane import Image, Lane
from tpdnet_core.media.bag.frames import BagFrames
from tpdnet_core.media.frame import NS_PER_S, BadFrame, Frame, FrameSource
from tpdnet_core.media.sources import prefetched
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.transforms import StaticTransforms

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
    detection: Detection
    """With the lanes under `play`'s threshold, which the pipeline never saw."""
    latency_s: float
    """The detector's time on this frame, and that of the rest of the pipeline."""


def play(
    source: FrameSource, detector: Detector, setup: Setup, *, every: int = 1, threshold: float = 0.0
) -> Generator[Answer | BadFrame, None, None]:
    """The result of every `every`th frame, and all bad frames. Reading and detecting run ahead on threads.

    Images and folders are never tracked. Raises TpdnetError if the detector fails, or if no frame is good.
    """
    feeder = _Feeder(source, detector, setup if source.is_sequence else setup.untracked(), threshold)
    first_error, answered = "", False
    with closing(prefetched(source.read())) as frames:
        counted = tqdm(frames, total=source.count, unit="frame", leave=False, disable=None, delay=1)
        guesses = (
            (frame, feeder.look_ahead.guess(frame.image) if isinstance(frame, Frame) else None)
            for frame in _thinned(counted, every)
        )
        with counted, closing(prefetched(guesses)) as guessed:
            for frame, guess in guessed:
                if isinstance(frame, BadFrame):
                    first_error = first_error or frame.error
                    yield frame
                else:
                    answered = True
                    yield feeder.answer(frame, guess)
    if not answered:
        raise TpdnetError(f"{source.path}: no frame can be decoded; the first error: {first_error}")


class _Feeder:
    """Gives the pipeline each frame with its calibration and its stamp."""

    def __init__(self, source: FrameSource, detector: Detector, setup: Setup, threshold: float) -> None:
        self.look_ahead = LookAhead(detector)
        self._path, self._threshold = source.path, threshold
        self._pipeline = LanePipeline(self._detect, setup.pipeline)
        self._mounting_of = _mountings(source, setup.vehicle)
        self._detection: Detection | None = None

    def answer(self, frame: Frame, guess: Detection | None) -> Answer:
        start_s, stamp_s = time.perf_counter(), frame.stamp_ns / NS_PER_S
        if frame.camera_info is not None:
            self._pipeline.set_camera_info(frame.camera_info)
        if frame.header is not None:
            self._pipeline.set_mounting(*self._mounting_of(frame.header.frame_id))
            stamp_s = frame.header.stamp.sec + frame.header.stamp.nanosec * 1e-9
        self._detection = guess
        try:
            result = self._pipeline.process(frame.image, stamp_s)
        except (RuntimeError, MemoryError) as error:  # The runtimes raise these when out of memory.
            raise TpdnetError(f"{self._path}: the detector failed on frame {frame.index}: {error}") from error
        assert self._detection is not None
        ahead_s = self._detection.duration_s if self._detection is guess else 0.0
        return Answer(frame, result, self._detection, ahead_s + time.perf_counter() - start_s)

    def _detect(self, image: Image, horizon_px: float | None) -> list[Lane]:
        self._detection = self.look_ahead.settle(image, horizon_px, self._detection)
        return [lane for lane in self._detection.lanes if lane.confidence >= self._threshold]


def _thinned(frames: Iterable[Frame | BadFrame], every: int) -> Iterator[Frame | BadFrame]:
    good = itertools.count()
    return (frame for frame in frames if isinstance(frame, BadFrame) or next(good) % every == 0)


def _mountings(source: FrameSource, vehicle: Vehicle) -> Callable[[str], tuple[Mounting | None, str]]:
    """A function from an image's frame id to the camera's mounting, or None and the reason."""
    stated, static, moving = vehicle.mounting(), StaticTransforms(), StaticTransforms()
    if stated and not (isinstance(source, BagFrames) and source.camera_info_topic):
        raise TpdnetError(
            f"{source.path}: has no CameraInfo for its images, so camera_height_m has no effect"
        )
    if isinstance(source, BagFrames) and not stated:
        static.add(source.static_transforms)
        moving.add([*source.transforms("tf", FIRST_TF_MESSAGES), *source.static_transforms])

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
