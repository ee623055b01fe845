"""The camera's mounting from /tf_static and /tf."""

from functools import lru_cache

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from tf2_msgs.msg import TFMessage

from tpdnet_core.errors import TpdnetError
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.transforms import StaticTransforms

STATIC_QOS = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_MOVING_QOS = QoSProfile(depth=100, reliability=ReliabilityPolicy.BEST_EFFORT)


class TransformListener:
    """Listens to /tf only while /tf_static is not enough: on a vehicle it has hundreds of messages a second.

    Of a moving joint the newest transform is used, without interpolation, so a jump in time does no harm.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self._static, self._all = StaticTransforms(), StaticTransforms()
        self._static_mounting = lru_cache(maxsize=1)(self._static.mounting)
        self._static_topic = node.create_subscription(TFMessage, "/tf_static", self._on_static, STATIC_QOS)
        self._moving_topic: Subscription | None = None

    def mounting(self, vehicle_frame: str, camera_frame: str, ground_z_m: float) -> Mounting:
        """The camera's pose on the vehicle. TpdnetError says why there is none."""
        try:
            mounting = self._static_mounting(vehicle_frame, camera_frame, ground_z_m)
        except TpdnetError:
            self._moving_topic = self._moving_topic or self._node.create_subscription(
                TFMessage, "/tf", self._on_moving, _MOVING_QOS
            )
            return self._all.mounting(vehicle_frame, camera_frame, ground_z_m)
        self._ignore_moving()
        return mounting

    def close(self) -> None:
        """Unsubscribe."""
        self._ignore_moving()
        self._node.destroy_subscription(self._static_topic)

    def _on_static(self, message: TFMessage) -> None:
        self._static.add(message.transforms)
        self._all.add(message.transforms)
        self._static_mounting.cache_clear()

    def _on_moving(self, message: TFMessage) -> None:
        self._all.add(message.transforms)

    def _ignore_moving(self) -> None:
        if self._moving_topic is not None:
            self._node.destroy_subscription(self._moving_topic)
            self._moving_topic = None
