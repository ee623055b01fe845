"""The node's tests use real rclpy over DDS, on this machine only. They wait for conditions, not times."""

import os
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import pytest

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE))  # for ros_rig
os.environ["ROS_PYTHON_CHECK_FIELDS"] = (
    "1"  # Humble always checks the types of message fields; Jazzy on request.
)

IS_SOURCED = all(find_spec(name) for name in ("rclpy", "tf2_msgs", "tpdnet_ros", "tpdnet_ros.msg"))
collect_ignore = [
    file for file in HERE.rglob("test_*.py") if (file.name == "test_unsourced.py") == IS_SOURCED
]
if IS_SOURCED:
    from tpdnet_ros.replay.sandbox import prefer_confinable_middleware

    prefer_confinable_middleware()


@pytest.fixture(scope="session")
def ros():
    """The rigs' context."""
    import rclpy
    from ros_rig import camera_context

    from tpdnet_ros.replay.sandbox import private_network

    with private_network(large_images=False):
        rclpy.init(args=[], signal_handler_options=rclpy.SignalHandlerOptions.NO)
        context, nodes = camera_context()
        yield context
        for node in nodes:
            node.destroy_node()
        context.shutdown()
        rclpy.shutdown()


@pytest.fixture
def make_rig(ros):
    """Makes rigs, each in a namespace of its own, and takes them down."""
    from ros_rig import Rig

    with ExitStack() as stack:
        yield lambda: stack.enter_context(Rig(ros))


@pytest.fixture
def rig(make_rig):
    return make_rig()


@pytest.fixture
def scripted(monkeypatch):
    """Puts a scripted detector in the network's place, for nodes that run in this process."""
    from ros_rig import ScriptedDetector

    detector = ScriptedDetector()
    monkeypatch.setattr("tpdnet_ros.processor.LaneDetector.load", lambda *_, **__: detector)
    yield detector
    detector.gate.set()


@pytest.fixture(scope="session")
def drive():
    """A few rendered frames with their calibration."""
    from tpdnet_core.synthetic.drive import Drive

    rendered = Drive(frames=6, width=640, height=360, lane_change=False)
    rendered.images = [frame.image for frame in rendered]
    return rendered


@pytest.fixture
def mounting_file(tmp_path):
    """The drive's mounting, as `tpdnet calibrate` writes it."""
    path = tmp_path / "my mounting.yaml"
    path.write_text(
        "/**:\n  ros__parameters: {camera_height_m: 1.45, camera_pitch_deg: 3.0, camera_x_m: 1.5}\n"
    )
    return path
