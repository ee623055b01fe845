"""The built node in a ROS network of its own, for the demo, the tests and the benchmark."""

import json
import os
import random
import shutil
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ament_index_python.packages import get_package_prefix, get_package_share_path

from tpdnet_core.errors import TpdnetError

_WAYS_OUT = (
    *("ROS_STATIC_PEERS", "ROS_DISCOVERY_SERVER", "ROS_SUPER_CLIENT", "ROS_LOCALHOST_ONLY", "ROS2_EASY_MODE"),
    *("FASTRTPS_", "FASTDDS_", "RMW_FASTRTPS_", "CYCLONEDDS_", "ZENOH_"),
)
"""How the variables begin by which a middleware could be told of other machines."""
_CONFINABLE = ("rmw_fastrtps", "rmw_cyclonedds")
"""Others ignore ROS's range of discovery. Zenoh talks through a router, which may lead anywhere."""
_PROFILE_SHARED_MEMORY_BYTES = 256 << 20
"""The profile takes 64 MB for each process, which is all that a container has by default."""


def prefer_confinable_middleware() -> None:
    """Go back to ROS's default unless the chosen one can be confined. Importing rclpy fixes the choice."""
    if not os.environ.get("RMW_IMPLEMENTATION", "").startswith(_CONFINABLE):
        os.environ.pop("RMW_IMPLEMENTATION", None)


def _middleware() -> str:
    from rclpy.utilities import get_rmw_implementation_identifier

    return str(get_rmw_implementation_identifier())


@contextmanager
def private_network(*, large_images: bool) -> Iterator[None]:
    """ROS contexts and processes that start in the block stay on this machine, in a domain of their own."""
    earlier = dict(os.environ)
    prefer_confinable_middleware()
    if not (middleware := _middleware()).startswith(_CONFINABLE):
        os.environ.update(earlier)
        raise TpdnetError(
            f"{middleware} cannot be kept on this machine; set RMW_IMPLEMENTATION=rmw_fastrtps_cpp"
        )
    for name in earlier:
        if name.startswith(_WAYS_OUT):
            del os.environ[name]
    os.environ["SKIP_DEFAULT_XML_FILE"] = "1"  # Fast DDS would read a profile from the working folder.
    taken = os.environ.get("ROS_DOMAIN_ID")
    os.environ["ROS_DOMAIN_ID"] = random.SystemRandom().choice(
        [str(n) for n in range(20, 100) if str(n) != taken]
    )
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"
    if large_images and shutil.disk_usage("/dev/shm").free > _PROFILE_SHARED_MEMORY_BYTES:
        profile = get_package_share_path("tpdnet_ros") / "config" / "fastdds_large_images.xml"
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = os.environ["FASTDDS_DEFAULT_PROFILES_FILE"] = str(
            profile
        )
    with TemporaryDirectory(prefix="tpdnet-log-") as logs:
        os.environ["ROS_LOG_DIR"] = logs
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(earlier)


def program(name: str) -> list[str]:
    """The command that `ros2 run tpdnet_ros NAME` runs."""
    return [sys.executable, str(Path(get_package_prefix("tpdnet_ros"), "lib", "tpdnet_ros", name))]


@contextmanager
def running_node(namespace: str, parameters: Mapping[str, Any], **popen: Any) -> Iterator[subprocess.Popen]:
    """The node as a child process, until the block ends."""
    arguments = ["--ros-args", "-r", f"__ns:={namespace}"]
    for name, value in parameters.items():
        arguments += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    with subprocess.Popen([*program("lane_detector"), *arguments], **popen) as process:
        try:
            yield process
        finally:
            process.terminate()


def check_exit(process: subprocess.Popen) -> None:
    """Raise TpdnetError if the node has ended with an error."""
    if process.poll():
        raise TpdnetError(f"the node ended with status {process.returncode}; its log is above")
