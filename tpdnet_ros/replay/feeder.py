"""Stands in for a camera, and pairs each image with the node's answer."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo
from sensor_msgs.msg import Image as ImageMessage
from tf2_msgs.msg import TFMessage

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Image
from tpdnet_core.road.odometry import Motion
from tpdnet_ros.conversions import camera_info_message, header_at, transform_message
from tpdnet_ros.msg import LaneArray, Road, TopologyDiagnostics
from tpdnet_ros.replay.discovery import explain_absence, inputs_of_detector
from tpdnet_ros.replay.measures import ReplayMeasures
from tpdnet_ros.tf_listener import STATIC_QOS

CONNECT_TIMEOUT_S = 120.0
DISCOVERY_S = 1.0
"""Until then, a node or a camera that is not seen may only be undiscovered."""
ANSWER_TIMEOUT_S = 10.0
_SETTLE_S = 0.5
"""Neither side of DDS can see that the other has finished matching."""
_POLL_S = 0.05


@dataclass
class Exchange:
    """One image, and what came of it."""

    header: Any
    sent_s: float
    image: Image | None
    answer: Any = None
    """A LaneArray with the image's header; None where the frame was dropped."""
    latency_s: float = 0.0


class Feeder:
    """A context manager. It listens on its own thread, so that latency excludes the caller's work."""

    def __init__(self, node: Node, stop: threading.Event, kind: type = ImageMessage) -> None:
        """`kind` is Image or CompressedImage."""
        self._node, self._stop = node, stop
        self.tally = ReplayMeasures()
        self._changed = threading.Condition()
        self._pending: deque[Exchange] = deque()
        self._settled: list[Exchange] = []
        self._lanes = node.create_subscription(LaneArray, "lane_detector/lanes", self._on_lanes, 100)
        node.create_subscription(TopologyDiagnostics, "lane_detector/topology", self.tally.add_topology, 100)
        node.create_subscription(Road, "lane_detector/road", self.tally.add_road, 100)
        self._images = node.create_publisher(kind, "image", 5)
        self._infos = node.create_publisher(CameraInfo, "camera_info", 5)
        self._transforms = node.create_publisher(TFMessage, "/tf_static", STATIC_QOS)
        self._odometry = node.create_publisher(Odometry, "odom", 5)
        self._clock = node.create_publisher(Clock, "/clock", 1)
        self._closed = False
        self._listener = threading.Thread(target=self._listen)

    def __enter__(self) -> "Feeder":
        self._listener.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        self._listener.join()

    def connect(
        self,
        camera_info: Any = None,
        transforms: Sequence[Any] = (),
        tell: Callable[[str], None] | None = None,
    ) -> None:
        """Wait for an active node, and give it the calibration ahead of the first image.

        `tell` is called with the reason for a wait, whenever that changes, and then with the topics.
        """
        begun_s, told = time.monotonic(), ""
        while not (self._images.get_subscription_count() and self._node_is_there()):
            waited_s, absence = (
                time.monotonic() - begun_s,
                explain_absence(self._node, self._images.topic_name),
            )
            if waited_s > CONNECT_TIMEOUT_S:
                raise TpdnetError(absence)
            if not self._follow_node() and tell and waited_s > DISCOVERY_S and absence != told:
                tell(f"{(told := absence)}. Waiting for up to {CONNECT_TIMEOUT_S:g} s.")
            if self._stop.wait(_POLL_S):
                return
        taken = inputs_of_detector(self._node).get("camera_info", self._infos.topic_name)
        if taken != self._infos.topic_name:
            self._infos = self._node.create_publisher(CameraInfo, taken, 5)
        if tell:
            tell(f"Playing into the node that takes {self.topics}.")
        if transforms:
            self._transforms.publish(TFMessage(transforms=[transform_message(each) for each in transforms]))
        self._stop.wait(_SETTLE_S / 2)
        if camera_info is not None:
            self._infos.publish(camera_info_message(camera_info, header_at(0, "")))
        self._stop.wait(_SETTLE_S / 2)

    @property
    def topics(self) -> str:
        """What the node must be connected to, in words."""
        return f"{self._images.topic_name} and answers on {self._lanes.topic_name}"

    def tick(self, stamp: Any) -> None:
        """Publish /clock."""
        self._clock.publish(Clock(clock=stamp))

    def move(self, motion: Motion, header: Any) -> None:
        """Publish odometry with an image's stamp."""
        message = Odometry()
        message.header.stamp = header.stamp
        message.twist.twist.linear.x, message.twist.twist.angular.z = map(float, motion)
        self._odometry.publish(message)

    def send(self, message: Any, camera_info: Any = None, image: Image | None = None) -> None:
        """Publish a frame. `image` is only kept for the caller."""
        if camera_info is not None:
            self._infos.publish(camera_info_message(camera_info, message.header))
        with self._changed:
            now_s = time.monotonic()
            self._pending.append(Exchange(message.header, now_s, image))
            self.tally.add_sent(now_s)
        self._images.publish(message)

    def settled(self, *, wait: bool) -> list[Exchange]:
        """The exchanges that ended since the last call, in order. With `wait`, all that were begun."""
        with self._changed:
            while True:
                if self._pending and time.monotonic() - self._pending[0].sent_s > ANSWER_TIMEOUT_S:
                    if not self._node_is_there() or not self._images.get_subscription_count():
                        raise TpdnetError("the node has stopped, or is no longer active")
                    self._settled.append(self._pending.popleft())
                elif wait and self._pending and not self._stop.is_set():
                    self._changed.wait(_POLL_S)
                else:
                    settled, self._settled = self._settled, []
                    return settled

    def finish(self) -> list[Exchange]:
        """As `settled`, and also waits for the last frame's other messages."""
        settled = self.settled(wait=True)
        self._stop.wait(_SETTLE_S)
        return settled

    def _follow_node(self) -> bool:
        """Publish where the node listens, unless the user has remapped the topic. True once that holds."""
        taken, ours = inputs_of_detector(self._node).get("image"), self._images.topic_name
        if taken is None or taken == ours or ours != f"{self._node.get_namespace().rstrip('/')}/image":
            return taken == ours
        self._stop.wait(DISCOVERY_S)
        if self._node.count_publishers(taken):  # Others may rely on what a camera publishes.
            raise TpdnetError(
                f"the node takes {taken}, which has a publisher already; stop that, or insist with "
                f"--ros-args -r image:={taken}"
            )
        self._images = self._node.create_publisher(self._images.msg_type, taken, 5)
        return True

    def _node_is_there(self) -> bool:
        return bool(self._node.count_publishers(self._lanes.topic_name))

    def _listen(self) -> None:
        executor = SingleThreadedExecutor()
        executor.add_node(self._node)
        while not self._closed:
            executor.spin_once(timeout_sec=2 * _POLL_S)

    def _on_lanes(self, answer: LaneArray) -> None:
        """Answers keep the images' order, so every earlier image that still waits was dropped."""
        now_s = time.monotonic()
        with self._changed:
            if all(exchange.header != answer.header for exchange in self._pending):
                return
            while (exchange := self._pending.popleft()).header != answer.header:
                self._settled.append(exchange)
            exchange.answer, exchange.latency_s = answer, now_s - exchange.sent_s
            self._settled.append(exchange)
            self.tally.add_answer(exchange.latency_s, len(answer.lanes))
            self._changed.notify()
