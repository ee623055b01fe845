"""Start the lane detector for one camera. Include it once for each camera, with its own namespace."""

import posixpath
from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.events.process import ProcessExited
from launch.substitutions import TextSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from launch import LaunchContext, LaunchDescription

CONFIG = get_package_share_path("tpdnet_ros") / "config"
ARGUMENTS = {
    "image": ("image", "The Image or CompressedImage topic"),
    "camera_info": ("", "The CameraInfo topic; empty: the one beside the image topic"),
    "namespace": ("", "The node's namespace"),
    "params_file": (str(CONFIG / "lane_detector.yaml"), "The parameter file"),
    "weights": ("", "A weights file; empty: as in the parameter file"),
    "device": ("", "auto, cpu, cuda, cuda:N or torch; empty: as in the parameter file"),
    "use_sim_time": ("", "true or false; empty: as in the parameter file"),
}
OVERRIDES = {"weights": str, "device": str, "use_sim_time": bool}


def lane_detector(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    params_file = Path(given["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and start the node with the defaults.
        raise FileNotFoundError(f"params_file: {params_file}: no such file")
    beside_image = posixpath.join(
        posixpath.dirname(given["image"].removesuffix("/compressed")), "camera_info"
    )
    overrides = {
        name: ParameterValue([TextSubstitution(text=given[name])], value_type=kind)
        for name, kind in OVERRIDES.items()
        if given[name]
    }
    node = Node(
        package="tpdnet_ros",
        executable="lane_detector",
        namespace=given["namespace"] or None,
        parameters=[params_file, overrides] if overrides else [params_file],
        remappings=[("image", given["image"]), ("camera_info", given["camera_info"] or beside_image)],
        output="screen",
        on_exit=fail_with_node,
    )
    return [node]


def fail_with_node(event: ProcessExited, context: LaunchContext) -> None:
    """Without this, `ros2 launch` exits with 0 after the node has refused its weights or parameters."""
    if event.returncode == 1 and not context.is_shutdown:
        raise RuntimeError("the lane detector could not start; its error is above")


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=lane_detector)])
