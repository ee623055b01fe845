"""Play a bag, a video or a folder into the lane detector, and stop at the end.

The arguments of lane_detector.launch.py apply too.
"""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from launch import Action, LaunchContext, LaunchDescription

SHARE = get_package_share_path("tpdnet_ros")
OPTIONS = {
    "topic": ("", "A bag's image topic, where it has several"),
    "rate": ("1.0", "A multiple of the recorded speed"),
    "overlay": ("", "A new video file for the frames with the node's lanes"),
    "intrinsics": ("", "A camera_calibration file (ost.yaml), for footage without CameraInfo"),
    "fov_deg": ("", "Without such a file: the camera's horizontal field of view"),
    "mounting": ("", "The file that tpdnet calibrate wrote"),
}
RENAMED = {"intrinsics": "camera-info", "fov_deg": "fov-deg"}
"""The argument camera_info is the node's topic."""
FLAGS = {
    "loop": "Start again at the end",
    "lockstep": "Wait for each answer before the next frame",
    "rviz": "Show the lanes in RViz",
}


def replay(context: LaunchContext) -> list[Action]:
    given = context.launch_configurations
    flags = [f"--{name}" for name in ("loop", "lockstep") if given[name] == "true"]
    options = [f"--{RENAMED.get(name, name)}={given[name]}" for name in OPTIONS if given[name]]
    namespace = given["namespace"] or None
    player = Node(
        package="tpdnet_ros",
        executable="replay",
        namespace=namespace,
        arguments=[str(Path(given["source"]).expanduser().absolute()), *options, *flags],
        output="screen",
        on_exit=end_with_replay,
    )
    if given["rviz"] == "false":
        return [player]
    layout = str(SHARE / "config" / "lane_detector.rviz")
    simulated = [{"use_sim_time": True}]
    return [
        player,
        Node(
            package="rviz2",
            executable="rviz2",
            namespace=namespace,
            arguments=["-d", layout],
            parameters=simulated,
        ),
    ]


def end_with_replay(event: ProcessExited, context: LaunchContext) -> list[Action]:
    if context.is_shutdown:
        return []
    if event.returncode:
        raise RuntimeError("the replay failed; its error is above")
    return [Shutdown(reason="the replay has ended")]


def generate_launch_description() -> LaunchDescription:
    detector = IncludeLaunchDescription(
        PythonLaunchDescriptionSource(str(SHARE / "launch" / "lane_detector.launch.py")),
        launch_arguments={"image": "image", "camera_info": "camera_info", "use_sim_time": "true"}.items(),
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("source", description="A bag, a video, an image or a folder of images"),
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in OPTIONS.items()
            ),
            *(
                DeclareLaunchArgument(
                    name, default_value="false", description=description, choices=["true", "false"]
                )
                for name, description in FLAGS.items()
            ),
            detector,
            OpaqueFunction(function=replay),
        ]
    )
