"""`ros2 run tpdnet_ros lane_detector`."""

import argparse
import sys

from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import get_logger
from rclpy.utilities import remove_ros_args

from tpdnet_core.errors import TpdnetError
from tpdnet_ros.process import ros_context, stop_requests


def main() -> int:
    """Run the node until a signal arrives, and return the exit status."""
    with stop_requests() as stop:
        from tpdnet_ros.node import LaneDetectorNode  # Slow, so a signal meanwhile must be quiet too.

        try:
            with ros_context(sys.argv):
                argparse.ArgumentParser(
                    usage="lane_detector [--ros-args -r image:=TOPIC -p NAME:=VALUE --params-file FILE]",
                    description="The lane detection node. config/lane_detector.yaml lists its parameters.",
                ).parse_args(remove_ros_args(sys.argv)[1:])
                node, executor = LaneDetectorNode(), SingleThreadedExecutor()
                executor.add_node(node)
                try:
                    if not node.start():
                        return 1
                    while not stop.is_set():  # The node's timer ends each wait.
                        executor.spin_once()
                finally:
                    node.destroy_node()
        except TpdnetError as error:
            get_logger("lane_detector").error(str(error))
            return 1
    return 0
