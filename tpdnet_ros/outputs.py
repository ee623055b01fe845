"""The node's publishers, /diagnostics aside."""

from functools import partial
from importlib import import_module
from typing import Any

from rclpy.lifecycle import LifecycleNode
from rclpy.publisher import PublisherEventCallbacks
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from tpdnet_core.inference.pipeline import FrameResult
from tpdnet_core.lane import Image, Lane
from tpdnet_core.media.bag.reader import message_types
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.messages.builder import DEFINITIONS, OUTPUTS, MessageBuilder
from tpdnet_ros.conversions import image_message
from tpdnet_ros.markers import road_markers

_DEPTH = 10
_TYPES = message_types(DEFINITIONS)
"""rosbags builds and serialises a line's points in half the time that rclpy takes."""
_BUILDER = MessageBuilder(_TYPES.types)


class Outputs:
    """All are reliable, which serves reliable and best-effort subscribers alike. `header` is the image's."""

    def __init__(self, node: LifecycleNode, vehicle_frame: str) -> None:
        self._node, self._vehicle_frame = node, vehicle_frame
        # rclpy's executor would look at each default event handler again for every image.
        no_events = PublisherEventCallbacks(use_default_callbacks=False)
        advertise = partial(node.create_lifecycle_publisher, event_callbacks=no_events)
        self._results = {
            topic: advertise(_message_class(name), f"~/{topic}", _DEPTH) for topic, name in OUTPUTS.items()
        }
        self._markers = advertise(MarkerArray, "~/markers", _DEPTH)
        self._debug_image = advertise(ImageMessage, "~/debug_image", 1)

    def publish_lanes(self, lanes: list[Lane], image: Image, header: Header) -> None:
        """Publish the lanes of `image`."""
        height, width = image.shape[:2]
        self._publish("lanes", _BUILDER.lane_array(lanes, width, height, header))

    def publish_measurements(self, result: FrameResult, header: Header) -> None:
        """Publish the rest of the result, on the topics that have a subscriber."""
        wanted = [topic for topic, publisher in self._results.items() if publisher.get_subscription_count()]
        for topic, message in _BUILDER.measurements(result, header, self._vehicle_frame, wanted).items():
            self._publish(topic, message)

    def publish_pictures(self, result: FrameResult, image: Image, header: Header, lifetime_s: float) -> None:
        """Build the markers and the debug image, each only if someone subscribes."""
        if self._markers.get_subscription_count():
            on_vehicle = Header(stamp=header.stamp, frame_id=self._vehicle_frame)
            self._markers.publish(road_markers(result.road, on_vehicle, lifetime_s))
        if self._debug_image.get_subscription_count():
            self._debug_image.publish(
                image_message(draw_lanes(image, result.lanes, road=result.road), header)
            )

    def clear_markers(self) -> None:
        """Remove the lanes from RViz."""
        self._markers.publish(road_markers(None, Header(frame_id=self._vehicle_frame), 0.0))

    def close(self) -> None:
        """Withdraw the topics."""
        for publisher in (*self._results.values(), self._markers, self._debug_image):
            self._node.destroy_lifecycle_publisher(publisher)

    def _publish(self, topic: str, message: Any) -> None:
        self._results[topic].publish(bytes(_TYPES.serialize_cdr(message, OUTPUTS[topic])))


def _message_class(name: str) -> Any:
    package, _, kind = name.split("/")
    return getattr(import_module(f"{package}.msg"), kind)
