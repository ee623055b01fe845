"""The per-frame pipeline over a whole source, fed as the node would be."""

import sys
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tqdm import tqdm

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.pipeline import FrameResult, LanePipeline, PipelineConfig
from tpdnet_core.lane import Image, Lane
from tpdnet_core.media.bag.frames import BagFrames
from tpdnet_core.media.frame import NS_PER_S, BadFrame, Frame, StoredFrames
from tpdnet_core.media.threads import prefetched
from tpdnet_core.recordings.look_ahead import Detection, Detector, LookAhead
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.transforms import StaticTransforms
from tpdnet_core.road.vehicle import Vehicle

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
    """With the lanes under the playback's threshold, which the pipeline never saw."""
    latency_s: float
    """The detector's time on this frame, and that of the rest of the pipeline."""


class Playback:
    """One run over a source. Images and folders are never tracked."""

    def __init__(
        self, source: StoredFrames, detector: Detector, setup: Setup, threshold: float = 0.0
    ) -> None:
        """The pipeline gets only the lanes from `threshold` up."""
        self.bad_frames = 0
        self._first_bad = ""
        self._source, self._threshold = source, threshold
        self._look_ahead = LookAhead(detector)
        config = (setup if source.is_sequence else setup.untracked()).pipeline
        self._pipeline = LanePipeline(self._detect, config)
        self._mounting_of = _mountings(source, setup.vehicle)
        self._detection: Detection | None = None

    def answers(self, every: int = 1) -> Generator[Answer | BadFrame, None, None]:
        """For every `every`th frame. Reading and detecting run ahead on threads.

        Raises TpdnetError if the detector fails, or if no frame is good.
        """
        source, answered = self._source, False
        with (
            tqdm(total=source.count, unit="frame", leave=False, disable=None, delay=1) as progress,
            closing(prefetched(source.select(range(0, sys.maxsize, every)))) as frames,
            closing(prefetched(map(self._with_guess, frames))) as guessed,
        ):
            for frame, guess in guessed:
                progress.update(every)
                if isinstance(frame, BadFrame):
                    self.bad_frames += 1
                    self._first_bad = self._first_bad or f"frame {frame.index}: {frame.error}"
                    yield frame
                else:
                    answered = True
                    yield self._answer(frame, guess)
        if not answered:
            raise TpdnetError(f"{source.path}: no frame can be decoded; {self._first_bad}")

    @property
    def warnings(self) -> list[str]:
        """What was wrong with the source. Complete after the last answer."""
        found = list(self._source.problems)
        if self._source.lost:
            found.append(f"{self._source.lost} of the {self._source.count} frames are lost")
        if self.bad_frames:
            found.append(f"frames that cannot be decoded: {self.bad_frames}; {self._first_bad}")
        return found

    def _with_guess(self, frame: Frame | BadFrame) -> tuple[Frame | BadFrame, Detection | None]:
        return frame, self._look_ahead.guess(frame.image) if isinstance(frame, Frame) else None

    def _answer(self, frame: Frame, guess: Detection | None) -> Answer:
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
            cause = f"the detector failed on frame {frame.index}: {error}"
            raise TpdnetError(f"{self._source.path}: {cause}") from error
        assert self._detection is not None
        ahead_s = self._detection.duration_s if self._detection is guess else 0.0
        return Answer(frame, result, self._detection, ahead_s + time.perf_counter() - start_s)

    def _detect(self, image: Image, horizon_px: float | None) -> list[Lane]:
        self._detection = self._look_ahead.settle(image, horizon_px, self._detection)
        return [lane for lane in self._detection.lanes if lane.confidence >= self._threshold]


def _mountings(source: StoredFrames, vehicle: Vehicle) -> Callable[[str], tuple[Mounting | None, str]]:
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
