"""From an image message to published results. All of it runs on the worker's thread."""

import time
from dataclasses import dataclass

import scipy.optimize  # noqa: F401  # The core loads it on first use, which would delay the first frame.
from rclpy.impl.rcutils_logger import RcutilsLogger
from sensor_msgs.msg import CameraInfo

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.detector import LaneDetector
from tpdnet_core.inference.pipeline import LanePipeline
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.odometry import Motion
from tpdnet_core.terminal import printable
from tpdnet_ros.camera_input import CameraFrame
from tpdnet_ros.health import Health
from tpdnet_ros.outputs import Outputs
from tpdnet_ros.settings import STORED_CONFIDENCE, Settings

LOG_PERIOD_S = 5.0


@dataclass(frozen=True)
class ImageJob:
    """An image, and all that held when it arrived: the worker shares nothing else with the executor."""

    frame: CameraFrame
    settings: Settings
    camera_info: CameraInfo | None
    mounting: Mounting | None
    no_mounting_reason: str
    motion: Motion | None
    image_topic: str


class FrameProcessor:
    """Owns the pipeline. A frame that cannot be processed is counted, and gives no message."""

    def __init__(self, settings: Settings, outputs: Outputs, logger: RcutilsLogger) -> None:
        """Raises TpdnetError for bad weights or a bad device."""
        self._outputs, self._logger = outputs, logger
        self._detector = LaneDetector.load(
            settings.weights or None, settings.device, threads=settings.threads or None
        )
        self._stored_confidence = self._detector.confidence
        self._pipeline = LanePipeline(self._detector, settings.pipeline_config())
        self._camera_info: CameraInfo | None = None
        self.runtime = self._detector.runtime

    def reset(self) -> None:
        """Forget earlier frames. Track ids are not reused."""
        self._pipeline.reset()

    def process(self, job: ImageJob, health: Health) -> None:
        """Never raises: the node outlives any one frame."""
        try:
            self._answer(job, health)
        except Exception as error:  # Out of memory, for one, has another type in each runtime.
            cause = f"{type(error).__name__}: {error}"
            health.lost(time.monotonic(), "failed", cause)
            self._logger.error(f"a frame failed: {cause}", throttle_duration_sec=LOG_PERIOD_S)

    def reject(self, cause: str, health: Health) -> None:
        """Count a message that holds no usable picture. Any thread may call this."""
        health.lost(time.monotonic(), "rejected", cause)
        self._logger.warning(f"rejected an image: {printable(cause)}", throttle_duration_sec=LOG_PERIOD_S)

    def _answer(self, job: ImageJob, health: Health) -> None:
        try:
            image = job.frame.pixels()
        except TpdnetError as error:
            self.reject(str(error), health)
            return
        header, settings = job.frame.header, job.settings
        confidence = (
            self._stored_confidence if settings.confidence == STORED_CONFIDENCE else settings.confidence
        )
        if confidence != self._detector.confidence:
            self._detector.confidence = confidence
        if job.camera_info is not self._camera_info and job.camera_info is not None:
            self._camera_info = job.camera_info
            self._pipeline.set_camera_info(job.camera_info, job.image_topic)
        self._pipeline.set_mounting(job.mounting, job.no_mounting_reason)
        self._pipeline.set_motion(job.motion)
        result = self._pipeline.process(
            image,
            header.stamp.sec + header.stamp.nanosec * 1e-9,
            on_lanes=lambda lanes: self._outputs.publish_lanes(lanes, image, header),
        )
        self._outputs.publish_measurements(result, header)
        now_s = time.monotonic()
        health.answered(now_s, now_s - job.frame.received_s, result, settings)
        self._outputs.publish_pictures(result, image, header, settings.stale_after_s)
