"""The camera's mounting from /tf_static and /tf."""

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from tf2_msgs.msg import TFMessage

from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.transforms import VehicleTransforms

STATIC_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


class TransformListener:
    """Listens to /tf only while /tf_static is not enough: it can have hundreds of messages a second."""

    def __init__(self, node: Node) -> None:
        self._node, self._transforms = node, VehicleTransforms()
        self._static_topic = node.create_subscription(TFMessage, "/tf_static", self._on_static, STATIC_QOS)
        self._moving_topic: Subscription | None = None

    def mounting(self, vehicle_frame: str, camera_frame: str, ground_z_m: float) -> Mounting:
        """The camera's pose on the vehicle. TpdnetError says why there is none."""
        try:
            return self._transforms.mounting(vehicle_frame, camera_frame, ground_z_m)
        finally:
            self._listen_to_moving(self._transforms.needs_moving)

    def close(self) -> None:
        """Unsubscribe."""
        self._listen_to_moving(False)
        self._node.destroy_subscription(self._static_topic)

    def _on_static(self, message: TFMessage) -> None:
        self._transforms.add_static(message.transforms)

    def _on_moving(self, message: TFMessage) -> None:
        self._transforms.add_moving(message.transforms)

    def _listen_to_moving(self, wanted: bool) -> None:
        if wanted and self._moving_topic is None:
            self._moving_topic = self._node.create_subscription(
                TFMessage, "/tf", self._on_moving, _MOVING_QOS
            )
        elif not wanted and self._moving_topic is not None:
            self._node.destroy_subscription(self._moving_topic)
            self._moving_topic = None
