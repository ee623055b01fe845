"""An example subscriber that warns of lane departures: `ros2 run tpdnet_ros print_lanes`.

It needs only rclpy and our messages.
"""

from contextlib import suppress

import rclpy
from rclpy.executors import ExternalShutdownException

from tpdnet_ros.msg import LaneControl

SIDES = {LaneControl.SIDE_LEFT: "left", LaneControl.SIDE_RIGHT: "right"}


def describe(lane: LaneControl) -> str:
    if lane.lane_change:
        return f"changed lanes to the {SIDES[lane.lane_change]}"
    if lane.state == LaneControl.STATE_WITHHELD:
        return f"no lane: {lane.reason}"
    if lane.departure:
        return f"WARNING: a wheel reaches the {SIDES[lane.departure]} line in {lane.time_to_crossing_s:.1f} s"
    return f"the lane's centre is {lane.offset_m:+.2f} m to the left, give or take {lane.offset_std_m:.2f} m"


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("print_lanes")
    node.create_subscription(
        LaneControl, "lane_detector/control", lambda lane: print(describe(lane), flush=True), 10
    )
    with suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
