"""What exists only while the node is active: its subscriptions, its worker and their health."""

import time
from functools import lru_cache, partial

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.bag.reader import stamp_ns
from tpdnet_core.media.frame import NS_PER_S
from tpdnet_core.road.mounting import Mounting
from tpdnet_ros.camera_input import CameraInput
from tpdnet_ros.health import Health
from tpdnet_ros.odometry_listener import OdometryListener
from tpdnet_ros.parameters import Parameters
from tpdnet_ros.processor import FrameProcessor, ImageJob
from tpdnet_ros.settings import Settings
from tpdnet_ros.subscription import MatchedSubscription
from tpdnet_ros.tf_listener import TransformListener
from tpdnet_ros.worker import NewestWorker

_stated_mounting = lru_cache(maxsize=1)(Settings.mounting)


class Stream:
    """Feeds a processor with the camera's newest frame. Its methods run on the executor's thread."""

    def __init__(self, node: Node, parameters: Parameters, processor: FrameProcessor) -> None:
        self._parameters, self._runtime = parameters, processor.runtime
        self._clock = node.get_clock()
        self._health = Health(time.monotonic())
        self._camera_info: CameraInfo | None = None
        self._camera = CameraInput(partial(processor.reject, health=self._health))
        # The executor serves subscriptions in this order, so a calibration precedes its image.
        self._transforms = TransformListener(node)
        self._odometry = OdometryListener(node, parameters.current)
        self._infos = MatchedSubscription(node, "camera_info", [CameraInfo], self._on_info, latched=True)
        self._images = MatchedSubscription(
            node, "image", [Image, CompressedImage], self._on_image, parameters.current.image_qos
        )
        processor.reset()
        self._worker: NewestWorker[ImageJob] = NewestWorker(partial(processor.process, health=self._health))

    def refresh(self) -> None:
        """Follow publishers that have started or changed."""
        self._infos.refresh()
        self._images.refresh()

    def is_stale(self) -> bool:
        """Whether the newest result is too old to be used."""
        return self._health.is_stale(time.monotonic(), self._parameters.current)

    def status(self) -> DiagnosticStatus:
        """The level, the message and the values for /diagnostics."""
        status = self._health.status(time.monotonic(), self._parameters.current, self._explain_silence)
        status.values += [
            KeyValue(key="image", value=self._images.description),
            KeyValue(key="camera_info", value=self._infos.description),
            KeyValue(key="odometry", value=self._odometry.description),
            KeyValue(key="runtime", value=self._runtime),
        ]
        return status

    def close(self) -> None:
        """Finish the frame at work, and unsubscribe."""
        self._worker.close()
        self._images.close()
        self._infos.close()
        self._odometry.close()
        self._transforms.close()

    def _explain_silence(self) -> str:
        return f"no image on {self._images.name}: {self._images.explain_silence()}"

    def _on_info(self, message: CameraInfo) -> None:
        self._camera_info = message

    def _on_image(self, message: Image | CompressedImage) -> None:
        now_s = time.monotonic()
        self._health.received(now_s)
        age_ns = self._clock.now().nanoseconds - stamp_ns(message.header)
        self._health.stamped(now_s, age_ns / NS_PER_S, message.header.frame_id)
        for frame in self._camera.frames(message, now_s):
            mounting, reason = self._mounting(frame.header.frame_id)
            motion = self._odometry.motion_at(stamp_ns(frame.header) / NS_PER_S)
            job = ImageJob(
                frame,
                self._parameters.current,
                self._camera_info,
                mounting,
                reason,
                motion,
                self._images.name,
            )
            if self._worker.offer(job):
                self._health.lost(now_s, "dropped")

    def _mounting(self, camera_frame: str) -> tuple[Mounting | None, str]:
        settings = self._parameters.current
        if (mounting := _stated_mounting(settings)) is not None:
            return mounting, ""
        if self._camera_info is None:
            return None, f"it is expected on {self._infos.name}"
        try:
            return self._transforms.mounting(settings.vehicle_frame, camera_frame, settings.ground_z_m), ""
        except TpdnetError as error:
            return None, f"{error}; publish the transform, or set camera_height_m"
