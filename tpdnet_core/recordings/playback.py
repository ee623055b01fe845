"""The per-frame pipeline over a whole source, fed as the node would be."""

import sys
import time
from collections.abc import Callable, Generator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tqdm import tqdm

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.detecting import DetectedFrame, Detector
from tpdnet_core.inference.frame_calibration import NO_MOUNTING, FrameCalibration
from tpdnet_core.inference.pipeline import FrameResult, LanePipeline, PipelineConfig
from tpdnet_core.lane import Lane
from tpdnet_core.media.bag.frames import BagFrames
from tpdnet_core.media.frame import NS_PER_S, BadFrame, Frame, StoredFrames
from tpdnet_core.recordings.bag_odometry import BagOdometry
from tpdnet_core.road.intrinsics import Intrinsics
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.transforms import VehicleTransforms
from tpdnet_core.road.vehicle import Vehicle
from tpdnet_core.threads import prefetched

FIRST_TF_MESSAGES = 500
"""Where /tf_static does not place the camera, this much of /tf is taken as static too."""


@dataclass(frozen=True)
class Setup:
    """The node's parameters that bear on its lanes."""

    pipeline: PipelineConfig = field(default_factory=PipelineConfig)
    vehicle: Vehicle = field(default_factory=Vehicle)
    intrinsics: Intrinsics | None = None
    """None: a bag's CameraInfo."""
    odometry_topic: str | None = None
    fps: float | None = None
    """Of a folder's images, which are then tracked."""

    def untracked(self) -> "Setup":
        """The same, with each frame standing alone."""
        return replace(self, pipeline=replace(self.pipeline, tracking=False))


@dataclass(frozen=True, eq=False)
class Answer:
    """A frame and its result."""

    frame: Frame
    result: FrameResult
    calibration: FrameCalibration
    faint: list[Lane]
    """Detections under the playback's threshold, which were neither tracked nor measured."""
    detector_s: float
    """The time of the pipeline's detecting stage on this frame."""
    latency_s: float
    """The detector's time on this frame, and that of the rest of the pipeline."""


@dataclass(frozen=True, eq=False)
class _Detection:
    frame: Frame
    detected: DetectedFrame
    duration_s: float


class Playback:
    """One run over a source. Images and folders are tracked only at a stated rate."""

    def __init__(
        self, source: StoredFrames, detector: Detector, setup: Setup, threshold: float = 0.0
    ) -> None:
        """Only the detections from `threshold` up are tracked and measured."""
        self.bad_frames = 0
        self._first_bad = ""
        self._source, self._threshold = source, threshold
        if setup.fps is not None and (source.is_sequence or not 1 <= setup.fps <= 250):
            raise TpdnetError(f"{source.path}: --fps takes 1 to 250, and only for a folder of images")
        self._setup = setup
        self._odometry = BagOdometry(source, setup.odometry_topic, setup.vehicle.vehicle_frame)
        config = (setup if source.is_sequence or setup.fps else setup.untracked()).pipeline
        self._pipeline = LanePipeline(detector, config)
        self._mounting_of = _mountings(source, setup)

    def answers(self, every: int = 1) -> Generator[Answer | BadFrame, None, None]:
        """For every `every`th frame. Reading and detecting run ahead on threads.

        Raises TpdnetError if the detector fails, or if no frame is good.
        """
        source, answered = self._source, False
        with (
            tqdm(total=source.count, unit="frame", leave=False, disable=None, delay=1) as progress,
            closing(prefetched(source.select(range(0, sys.maxsize, every)))) as frames,
            closing(prefetched(map(self._detect, frames))) as detections,
        ):
            for found in detections:
                progress.update(every)
                if isinstance(found, BadFrame):
                    self.bad_frames += 1
                    self._first_bad = self._first_bad or f"frame {found.index}: {found.error}"
                    yield found
                else:
                    answered = True
                    yield self._measure(found)
        if not answered:
            raise TpdnetError(f"{source.path}: no frame can be decoded; {self._first_bad}")

    @property
    def warnings(self) -> list[str]:
        """What was wrong with the source. Complete after the last answer."""
        found = [*self._source.problems, *self._odometry.warnings * self._setup.pipeline.use_odometry]
        if self._source.lost:
            found.append(f"{self._source.lost} of the {self._source.count} frames are lost")
        if self.bad_frames:
            found.append(f"frames that cannot be decoded: {self.bad_frames}; {self._first_bad}")
        return found

    def _detect(self, frame: Frame | BadFrame) -> _Detection | BadFrame:
        if isinstance(frame, BadFrame):
            return frame
        start_s, stamp_s = time.perf_counter(), frame.stamp_ns / NS_PER_S
        info, intrinsics = frame.camera_info, self._setup.intrinsics
        if intrinsics:
            info = intrinsics.camera_info(frame.image.shape[1], frame.image.shape[0])
        if info is not None:
            self._pipeline.set_camera_info(info, "" if frame.header is None else frame.name)
        self._pipeline.set_mounting(
            *self._mounting_of(None if frame.header is None else frame.header.frame_id)
        )
        self._pipeline.set_motion(self._odometry.at(frame))
        if self._setup.fps:
            stamp_s = frame.index / self._setup.fps
        if frame.header is not None:
            stamp_s = frame.header.stamp.sec + frame.header.stamp.nanosec * 1e-9
        try:
            detected = self._pipeline.detect(frame.image, stamp_s)
        except (RuntimeError, MemoryError) as error:  # The runtimes raise these when out of memory.
            cause = f"the detector failed on frame {frame.index}: {error}"
            raise TpdnetError(f"{self._source.path}: {cause}") from error
        return _Detection(frame, detected, time.perf_counter() - start_s)

    def _measure(self, found: _Detection) -> Answer:
        start_s, lanes = time.perf_counter(), found.detected.lanes
        faint = [lane for lane in lanes if lane.confidence < self._threshold]
        kept = [lane for lane in lanes if lane.confidence >= self._threshold]
        result = self._pipeline.measure(replace(found.detected, lanes=kept))
        latency_s = found.duration_s + time.perf_counter() - start_s
        return Answer(found.frame, result, found.detected.calibration, faint, found.duration_s, latency_s)


def _mountings(source: StoredFrames, setup: Setup) -> Callable[[str | None], tuple[Mounting | None, str]]:
    """A function from an image's frame id to the camera's mounting, or None and the reason."""
    vehicle, transforms = setup.vehicle, VehicleTransforms()
    stated, has_info = vehicle.mounting(), isinstance(source, BagFrames) and source.camera_info_topic
    if (stated or setup.pipeline.lane_width_m) and not (has_info or setup.intrinsics):
        name = "camera_height_m" if stated else "lane_width_m"
        raise TpdnetError(
            f"{source.path}: has no CameraInfo for its images, so {name} has no effect; "
            "give --camera-info or --fov-deg"
        )
    if isinstance(source, BagFrames) and not stated:
        transforms.add_moving(source.transforms("tf", FIRST_TF_MESSAGES))
        transforms.add_static(source.static_transforms)

    @lru_cache(maxsize=8)
    def mounting_of(camera_frame: str | None) -> tuple[Mounting | None, str]:
        if camera_frame is None:
            return stated, f"{NO_MOUNTING}: give --mounting, --camera-height-m or --lane-width-m"
        try:
            return stated or transforms.mounting(vehicle.vehicle_frame, camera_frame, vehicle.ground_z_m), ""
        except TpdnetError as error:
            return None, str(error)

    return mounting_of
