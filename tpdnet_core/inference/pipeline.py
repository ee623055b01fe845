"""Everything that happens to one frame. The node and the commands all run this object."""

from collections.abc import Callable
from typing import Any

from tpdnet_core.inference.detecting import DetectedFrame, DetectingStage, Detector
from tpdnet_core.inference.frame_calibration import NO_MOUNTING, GivenCalibration
from tpdnet_core.inference.measuring import FrameResult, MeasuringStage
from tpdnet_core.inference.pipeline_config import PipelineConfig
from tpdnet_core.lane import Image, Lane
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.odometry import Motion


class LanePipeline:
    """Detects, tracks and measures the lanes of one camera.

    Not thread-safe, except that `measure` may run on another thread than the other methods.
    """

    def __init__(self, detector: Detector, config: PipelineConfig | None = None) -> None:
        """`detector` is a LaneDetector, or any function of an image and its horizon's row."""
        config = config or PipelineConfig()
        self._calibration = GivenCalibration(config)
        self._detecting = DetectingStage(detector, learns_view=config.tracking)
        self._measuring = MeasuringStage(config)

    def set_camera_info(self, msg: Any, image_topic: str = "") -> None:
        """Take an object with CameraInfo's fields. An unusable one ends metric output, with the reason.

        The name of the images' topic may show that they are rectified.
        """
        self._calibration.set_camera_info(msg, image_topic)

    def set_camera(self, camera: Camera) -> None:
        """Take a calibration that does not come from a CameraInfo."""
        self._calibration.set_camera(camera)

    def set_mounting(self, mounting: Mounting | None, reason: str = NO_MOUNTING) -> None:
        """Take the camera's mounting, or None and the reason why there is none."""
        self._calibration.set_mounting(mounting, reason)

    def set_motion(self, motion: Motion | None) -> None:
        """Take the vehicle's motion at the next frame, or None if unknown. It holds until changed."""
        self._calibration.motion = motion

    def reset(self) -> None:
        """Forget earlier frames. Calibration stays, and ids are not reused."""
        self._detecting.reset()

    def process(
        self, image: Image, stamp_s: float, on_lanes: Callable[[list[Lane]], None] | None = None
    ) -> FrameResult:
        """Run on a BGR image. If the detector raises, so does this, and nothing has changed.

        `on_lanes` gets the result's `lanes` ahead of the topology and the metres.
        """
        return self.measure(self.detect(image, stamp_s), on_lanes)

    def detect(self, image: Image, stamp_s: float) -> DetectedFrame:
        """The first half of `process`. It may run any number of frames ahead of the second."""
        height, width = image.shape[:2]
        return self._detecting.detect(image, stamp_s, self._calibration.for_size(width, height))

    def measure(
        self, frame: DetectedFrame, on_lanes: Callable[[list[Lane]], None] | None = None
    ) -> FrameResult:
        """The second half of `process`. Give it every result of `detect`, in order."""
        return self._measuring.measure(frame, on_lanes)
