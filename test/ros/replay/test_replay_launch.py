"""replay.launch.py under ROS 2's own launch."""

import signal
import subprocess
import sys

import pytest

# Not "launch": without the real one, that name finds this project's launch/ folder.
pytest.importorskip("ros2launch", reason="ros2launch has no wheel; it needs a ROS 2 install")

from ros_rig import TIMEOUT_S
from tpdnet_ros.msg import LaneControl

from tpdnet_core.media.sources import open_frames
from tpdnet_core.media.video import VideoWriter

ROS2 = [sys.executable, "-c", "import sys; from ros2cli.cli import main; sys.exit(main())"]
REPLAY = [*ROS2, "launch", "tpdnet_ros", "replay.launch.py", "device:=cpu"]


def launch(folder, *arguments):
    command = [*REPLAY, *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=TIMEOUT_S)


def test_it_plays_a_relative_path_in_a_namespace_and_ends(ros, drive, tmp_path):
    with VideoWriter(tmp_path / "my drive.mp4", 25) as video:
        for image in drive.images:
            video.write(image)
    done = launch(
        tmp_path, "source:=my drive.mp4", "namespace:=front", "lockstep:=true", "overlay:=lanes.mp4"
    )
    assert done.returncode == 0, done.stdout
    assert len(list(open_frames(tmp_path / "lanes.mp4"))) == len(drive.images)


@pytest.mark.parametrize("intrinsics", ["fov_deg:=65", "intrinsics:=ost.yaml"])
def test_intrinsics_and_a_mounting_give_metres(rig, drive, tmp_path, mounting_file, intrinsics):
    camera, controls = drive.camera, rig.listen(LaneControl, "lane_detector/control")
    matrix = [camera.fx, 0, camera.cx, 0, camera.fy, camera.cy, 0, 0, 1]
    (tmp_path / "ost.yaml").write_text(
        f"image_width: 640\nimage_height: 360\ncamera_matrix: {{data: {matrix}}}"
    )
    with VideoWriter(tmp_path / "drive.mp4", 25) as video:
        for image in drive.images:
            video.write(image)
    given = [intrinsics, f"mounting:={mounting_file.name}", f"namespace:={rig.namespace}", "loop:=true"]
    with subprocess.Popen([*REPLAY, "source:=drive.mp4", *given], cwd=tmp_path) as process:
        try:
            control = rig.until(lambda: next((each for each in list(controls) if each.state), None))
        finally:
            process.send_signal(signal.SIGINT)
    assert control.width_m == pytest.approx(drive[0].road.ego.width_m, abs=0.2)


def test_a_replay_that_fails_fails_the_launch(ros, tmp_path):
    done = launch(tmp_path, "source:=absent.mp4")
    assert done.returncode == 1 and "absent.mp4: no such file" in done.stdout
