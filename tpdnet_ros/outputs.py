"""The node's publishers, /diagnostics aside."""

from rclpy.lifecycle import LifecycleNode
from sensor_msgs.msg import Image as ImageMessage
from std_msgs.msg import Header
from visualization_msgs.msg import MarkerArray

from tpdnet_core.inference.messages import OUTPUTS, MessageBuilder
from tpdnet_core.inference.pipeline import FrameResult
from tpdnet_core.lane import Image
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_ros.conversions import MessageTypes, image_message
from tpdnet_ros.markers import road_markers

_DEPTH = 10


class Outputs:
    """All are reliable, which serves reliable and best-effort subscribers alike."""

    def __init__(self, node: LifecycleNode, vehicle_frame: str) -> None:
        types = MessageTypes()
        self._node, self._vehicle_frame, self._builder = node, vehicle_frame, MessageBuilder(types)
        self._results = {
            topic: node.create_lifecycle_publisher(types[name], f"~/{topic}", _DEPTH)
            for topic, name in OUTPUTS.items()
        }
        self._markers = node.create_lifecycle_publisher(MarkerArray, "~/markers", _DEPTH)
        self._debug_image = node.create_lifecycle_publisher(ImageMessage, "~/debug_image", 1)

    def publish_result(self, result: FrameResult, header: Header) -> None:
        """Publish the lanes, the topology, and with a calibration the road and its centre line."""
        for topic, message in self._builder.in_turn(result, header, self._vehicle_frame):
            self._results[topic].publish(message)

    def publish_pictures(self, result: FrameResult, image: Image, header: Header, lifetime_s: float) -> None:
        """Build the markers and the debug image, each only if someone subscribes."""
        if self._markers.get_subscription_count():
            on_vehicle = self._builder.vehicle_header(header, self._vehicle_frame)
            self._markers.publish(road_markers(result.road, on_vehicle, self._builder, lifetime_s))
        if self._debug_image.get_subscription_count():
            ego = result.road and result.road.ego
            caption = f"offset {ego.offset_m:+.2f} m, width {ego.width_m:.2f} m" if ego else ""
            self._debug_image.publish(image_message(draw_lanes(image, result.lanes, caption), header))

    def clear_markers(self) -> None:
        """Remove the lanes from RViz."""
        self._markers.publish(road_markers(None, Header(frame_id=self._vehicle_frame), self._builder, 0.0))

    def close(self) -> None:
        """Withdraw the topics."""
        for publisher in (*self._results.values(), self._markers, self._debug_image):
            self._node.destroy_lifecycle_publisher(publisher)
