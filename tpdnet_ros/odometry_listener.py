"""The vehicle's motion from the optional topic odom."""

from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from tpdnet_core.road.odometry import MAX_AGE_S, Motion, Odometer, describes
from tpdnet_ros.settings import Settings


class OdometryListener:
    """Its methods run on the executor's thread."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self._node, self._vehicle_frame, self._odometer = node, settings.vehicle_frame, Odometer()
        self._name, self._is_heard = node.resolve_topic_name("odom"), False
        self.description = f"none on {self._name}" if settings.use_odometry else "off"
        """Whether it is used, and if not, why."""
        self._topic = None
        if settings.use_odometry:
            self._topic = node.create_subscription(
                Odometry, "odom", self._on_odometry, qos_profile_sensor_data
            )

    def motion_at(self, stamp_s: float) -> Motion | None:
        """None where no odometry is stamped near that time."""
        motion = self._odometer.at(stamp_s)
        if self._is_heard:
            late = f"not used: {self._name} has nothing stamped within {MAX_AGE_S:g} s of the images"
            self.description = f"used, from {self._name}" if motion else late
        return motion

    def close(self) -> None:
        """Unsubscribe."""
        if self._topic is not None:
            self._node.destroy_subscription(self._topic)

    def _on_odometry(self, message: Odometry) -> None:
        self._is_heard = describes(message, self._vehicle_frame)
        if self._is_heard:
            self._odometer.add(message)
        else:
            self.description = f"not used: the child frame on {self._name} is not {self._vehicle_frame}"
