"""The launch file under launch_testing. pytest runs it where ROS 2 is installed; so does `launch_test`."""

import time
import unittest
from contextlib import ExitStack

import pytest

# Not "launch": without the real one, that name finds this project's launch/ folder.
pytest.importorskip(
    "launch_ros", reason="launch_ros and launch_testing have no wheels; they need a ROS 2 install"
)

import launch_testing
import numpy as np
import rclpy
from ament_index_python.packages import get_package_share_path
from launch.actions import IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from tpdnet_ros.msg import LaneArray

from launch import LaunchDescription
from tpdnet_ros.conversions import header_at, image_message
from tpdnet_ros.replay.sandbox import private_network

NETWORK = ExitStack()


@pytest.mark.launch_test
def generate_test_description():
    NETWORK.enter_context(private_network(large_images=False))
    source = PythonLaunchDescriptionSource(
        str(get_package_share_path("tpdnet_ros") / "launch" / "lane_detector.launch.py")
    )
    arguments = {"namespace": "front", "image": "/camera/image_raw", "device": "cpu", "use_sim_time": "true"}
    detector = IncludeLaunchDescription(source, launch_arguments=arguments.items())
    return LaunchDescription([detector, launch_testing.actions.ReadyToTest()])


class TestRunning(unittest.TestCase):
    def test_it_answers_in_its_namespace_and_finds_camera_info_beside_the_image(self):
        context = rclpy.Context()
        context.init(args=[])
        self.addCleanup(context.shutdown)
        node, executor = rclpy.create_node("camera", context=context), SingleThreadedExecutor(context=context)
        executor.add_node(node)
        answers, message = [], image_message(np.zeros((90, 160, 3), np.uint8), header_at(7, "camera"))
        node.create_subscription(LaneArray, "/front/lane_detector/lanes", answers.append, 1)
        camera = node.create_publisher(Image, "/camera/image_raw", 1)
        node.create_timer(0.1, lambda: camera.publish(message))
        deadline_s = time.monotonic() + 120
        while not answers and time.monotonic() < deadline_s:
            executor.spin_once(timeout_sec=0.1)
        assert answers and answers[0].header == message.header
        assert node.count_subscribers("/camera/camera_info") == 1


@launch_testing.post_shutdown_test()
class TestEnded(unittest.TestCase):
    def test_it_exits_with_zero(self, proc_info):
        NETWORK.close()
        launch_testing.asserts.assertExitCodes(proc_info)
