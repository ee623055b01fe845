"""Plays frames into the live node at their own pace, and draws its answers."""

import threading
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from rclpy.node import Node

from tpdnet_core.cli.camera_options import CameraOptions
from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.detecting import MAX_STEP_S
from tpdnet_core.media.bag.frames import BagFrames
from tpdnet_core.media.frame import DEFAULT_FPS, NS_PER_S, BadFrame, Frame, FrameSource
from tpdnet_core.media.video import VideoWriter
from tpdnet_core.recordings.bag_odometry import BagOdometry
from tpdnet_core.road.rectification import is_named_rectified
from tpdnet_core.road.vehicle import Vehicle
from tpdnet_ros.conversions import camera_info_message, header_at, image_message, mounting_transform
from tpdnet_ros.replay.feeder import Exchange, Feeder
from tpdnet_ros.replay.measures import ReplayMeasures
from tpdnet_ros.replay.recorder import OverlayRecorder

CAMERA_FRAME = "camera_optical_frame"
"""For sources that name none."""
_MAX_CATCH_UP_S = 0.5


@dataclass(frozen=True)
class PlayOptions:
    """How to play."""

    rate: float = 1.0
    loop: bool = False
    lockstep: bool = False
    """Each frame also waits for the answer to the one before."""
    clock: bool = False
    overlay: Path | None = None
    tell: Callable[[str], None] | None = None
    """Is told where the frames go, or why they must wait."""
    camera: CameraOptions = field(default_factory=CameraOptions)


class Player:
    """Plays one source. Images go out as bgr8, with a bag's own headers, else stamped from now on."""

    def __init__(self, node: Node, source: FrameSource, playback: PlayOptions, stop: threading.Event) -> None:
        self._source, self._playback, self._stop = source, playback, stop
        self._node, self._feeder = node, Feeder(node, stop)
        self._intrinsics, self._vehicle = playback.camera.intrinsics(), playback.camera.mounted(Vehicle())
        self._period_s = 1 / (source.fps or DEFAULT_FPS)
        self._origin_ns = time.time_ns()
        self._due_s: float | None = None
        self._last_stamp_ns = 0
        self._recorder: OverlayRecorder | None = None
        self.problems: list[str] = []
        """After `run`: the damage met in the source."""

    def run(self) -> ReplayMeasures:
        """Wait for the node, and play to the end or until a stop is requested."""
        with ExitStack() as stack:
            if self._playback.overlay:
                writer = stack.enter_context(VideoWriter(self._playback.overlay, 1 / self._period_s))
                self._recorder = OverlayRecorder(self._node, writer)
            stack.enter_context(self._feeder)
            self._play_once()
            while self._playback.loop and not self._stop.is_set():
                self._play_once()
            self._draw(self._feeder.finish())
        return self._feeder.tally

    def _play_once(self) -> None:
        bad: list[BadFrame] = []
        frames = iter(self._good_frames(bad))
        odometry = BagOdometry(
            self._source, self._playback.camera.odometry_topic, self._vehicle.vehicle_frame
        )
        first = next(frames, None)
        if first is None:
            raise TpdnetError(
                f"{self._source.path}: no frame can be read" + (f": {bad[0].error}" if bad else "")
            )
        if self._due_s is None:
            transforms: Sequence[Any] = (
                self._source.static_transforms if isinstance(self._source, BagFrames) else ()
            )
            if mounting := self._vehicle.mounting():
                camera_frame = CAMERA_FRAME if first.header is None else first.header.frame_id
                transforms = [mounting_transform(mounting, self._vehicle.vehicle_frame, camera_frame)]
            self._feeder.connect(self._camera_info(first), transforms, self._playback.tell)
        for frame in chain([first], frames):
            if frame.header is None:
                header = header_at(self._origin_ns + frame.stamp_ns, CAMERA_FRAME)
            else:
                header = header_at(frame.stamp_ns, frame.header.frame_id)
            message = image_message(frame.image, header)
            if self._stop.wait(self._delay_s(frame.stamp_ns)):
                break
            if self._playback.clock:
                self._feeder.tick(header.stamp)
            if motion := odometry.at(frame):
                self._feeder.move(motion, header)
            self._feeder.send(message, self._camera_info(frame), frame.image if self._recorder else None)
            self._draw(self._feeder.settled(wait=self._playback.lockstep))
        skipped = (
            [f"skipped {len(bad)} unreadable frames; frame {bad[0].index}: {bad[0].error}"] if bad else []
        )
        self.problems = [*self._source.problems, *odometry.warnings, *skipped]

    def _camera_info(self, frame: Frame) -> Any:
        height, width = frame.image.shape[:2]
        info = self._intrinsics.camera_info(width, height) if self._intrinsics else frame.camera_info
        if info is None or frame.header is None or not is_named_rectified(info, frame.name):
            return info
        # The node does not see the bag's topic, so it gets a K that holds for these images.
        message = camera_info_message(info, header_at(0, ""))
        message.k, message.d = message.p.reshape(3, 4)[:, :3].ravel().tolist(), []
        message.distortion_model = "plumb_bob"
        return message

    def _good_frames(self, bad: list[BadFrame]) -> Iterable[Frame]:
        for frame in self._source.read():
            if isinstance(frame, BadFrame):
                bad.append(frame)
            else:
                yield frame

    def _delay_s(self, stamp_ns: int) -> float:
        """Until the next frame is due. A jump of the stamps counts as one frame's time."""
        now_s, gap_s = time.monotonic(), (stamp_ns - self._last_stamp_ns) / NS_PER_S
        step_s = (
            gap_s if 0 < gap_s <= max(MAX_STEP_S, 2 * self._period_s) else self._period_s
        ) / self._playback.rate
        # Without lockstep, catching up would send a burst that no camera sends, and count it as drops.
        behind_s = _MAX_CATCH_UP_S if self._playback.lockstep else step_s / 2
        self._due_s = now_s if self._due_s is None else max(self._due_s + step_s, now_s - behind_s)
        self._last_stamp_ns = stamp_ns
        return self._due_s - now_s

    def _draw(self, exchanges: list[Exchange]) -> None:
        if self._recorder:
            self._recorder.record(exchanges)
