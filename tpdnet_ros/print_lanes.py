"""An example subscriber: `ros2 run tpdnet_ros print_lanes`. It needs only rclpy and our messages."""

from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException

from tpdnet_ros.msg import LaneArray, Road


def on_lanes(message: LaneArray) -> None:
    nearest = [f"{lane.position:+d}: x = {lane.points[0].x:.0f} px" for lane in message.lanes]
    print(", ".join(nearest) or "no lanes", flush=True)


def on_road(message: Road) -> None:
    if message.ego.valid:
        print(f"the lane's centre is {message.ego.offset_m:+.2f} m to the left", flush=True)


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("print_lanes")
    node.create_subscription(LaneArray, "lane_detector/lanes", on_lanes, 10)
    node.create_subscription(Road, "lane_detector/road", on_road, 10)
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
