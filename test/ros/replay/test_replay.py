"""`replay` and the demo against the built node."""

import signal
import subprocess
import sys

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.serialization import serialize_message
from ros_rig import TIMEOUT_S
from rosgraph_msgs.msg import Clock
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import Image
from tf2_msgs.msg import TFMessage
from tpdnet_ros.msg import Lane, LaneArray, LaneControl, Pixel, Road

from tpdnet_core import LaneDetector
from tpdnet_core.inference.pipeline import LanePipeline
from tpdnet_core.media.bag.reader import TF_MESSAGE, message_types
from tpdnet_core.media.bag.writer import write_bag
from tpdnet_core.media.sources import open_frames
from tpdnet_core.media.video import VideoWriter
from tpdnet_core.messages.builder import DEFINITIONS, LANE_ARRAY, read_lanes
from tpdnet_ros.conversions import header_at, image_message, pinhole_info
from tpdnet_ros.replay.sandbox import program


@pytest.fixture(scope="module")
def video(drive, tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "my drive.mp4"
    with VideoWriter(path, drive.fps) as writer:
        for image in drive.images:
            writer.write(image)
    return path


@pytest.fixture
def bag(drive, tmp_path, request):
    """The drive with its CameraInfo and static transform, and a malformed frame at the end."""
    mount = TransformStamped(header=header_at(0, "base_link"), child_frame_id="bag_camera")
    t, q = mount.transform.translation, mount.transform.rotation
    t.x, t.y, t.z = drive.mounting.position_m.tolist()
    q.x, q.y, q.z, q.w = Rotation.from_matrix(drive.mounting.rotation).as_quat().tolist()
    with write_bag(tmp_path / "bag") as writer:

        def write(topic, kind, message, stamp_ns):
            writer.write(topic, message_types({}).deserialize_cdr(serialize_message(message), kind), stamp_ns)

        write("/tf_static", TF_MESSAGE, TFMessage(transforms=[mount]), 0)
        write("/cam/camera_info", "sensor_msgs/msg/CameraInfo", pinhole_info(drive.camera), 0)
        for index, image in enumerate([*drive.images, None]):
            stamp_ns = 5 * 10**9 + index * 40_000_000
            header = header_at(stamp_ns, "bag_camera")
            message = Image(header=header) if image is None else image_message(image, header)
            if hasattr(request, "param"):
                odometry = Odometry(header=header_at(stamp_ns, "odom"), child_frame_id="base_link")
                odometry.twist.twist.linear.x = request.param
                write("/odom", "nav_msgs/msg/Odometry", odometry, stamp_ns)
            write("/cam/image_raw", "sensor_msgs/msg/Image", message, stamp_ns)
    return tmp_path / "bag"


def replay(rig, *arguments):
    return [*program("replay"), *map(str, arguments), "--ros-args", "-r", f"__ns:={rig.namespace}"]


def test_a_bag_gives_the_lanes_and_metres_of_the_offline_pipeline(rig, bag, drive):
    roads = rig.listen(Road, "lane_detector/road")
    rig.start_built({"device": "cpu"})
    result = subprocess.run(replay(rig, bag, "--lockstep"), capture_output=True, text=True, timeout=TIMEOUT_S)
    assert result.returncode == 0, result.stderr
    assert "6 sent, 6 answered, 0 dropped" in result.stdout and "ms median" in result.stdout
    assert "skipped 1 unreadable" in result.stderr
    rig.until(lambda: len(roads) == len(rig.answers) == 6)

    pipeline = LanePipeline(LaneDetector.load(device="cpu"))
    pipeline.set_camera(drive.camera)
    pipeline.set_mounting(drive.mounting)
    for index, (image, answer, road) in enumerate(zip(drive.images, rig.answers, roads, strict=True)):
        expected = pipeline.process(image, 5 + index * 0.04)
        assert answer.header == header_at(5 * 10**9 + index * 40_000_000, "bag_camera")
        assert expected.lanes and road.camera_pitch_rad == pytest.approx(expected.road.pitch_rad, abs=1e-5)
        for lane, offline in zip(read_lanes(answer), expected.lanes, strict=True):
            np.testing.assert_allclose(lane.points, offline.points, atol=0.01)
            assert (lane.track_id, lane.position) == (offline.track_id, offline.position)


def test_a_video_gives_metres_with_intrinsics_and_a_mounting_file(rig, video, drive, mounting_file):
    controls = rig.listen(LaneControl, "lane_detector/control")
    rig.start_built({"device": "cpu"})
    command = replay(rig, video, "--lockstep", "--fov-deg", 65, "--mounting", mounting_file)
    result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)
    assert result.returncode == 0, result.stderr
    rig.until(lambda: len(controls) == 6)
    truth = drive[5].road.ego
    assert (controls[5].offset_m, controls[5].width_m) == pytest.approx(
        (truth.offset_m, truth.width_m), abs=0.2
    )


@pytest.mark.parametrize("bag", [22.0], indirect=True)
def test_a_bags_odometry_reaches_the_node(rig, scripted, bag):
    odometry = rig.listen(Odometry, "odom")
    rig.start_here(camera_height_m=1.5)
    with subprocess.Popen(replay(rig, bag, "--loop"), stdout=subprocess.DEVNULL) as player:
        try:
            rig.until(lambda: odometry and rig.status_with("used, from", "odometry"))
        finally:
            player.terminate()
    assert odometry[0].twist.twist.linear.x == 22.0


@pytest.mark.parametrize("option", ["--camera-info", "--mounting"])
def test_a_file_of_the_wrong_kind_is_refused_by_name(rig, video, tmp_path, option):
    (tmp_path / "other.yaml").write_text("colour: red")
    command = replay(rig, video, option, tmp_path / "other.yaml")
    result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)
    assert result.returncode == 1 and "other.yaml" in result.stderr and "Traceback" not in result.stderr


def test_rosbags_and_rosidl_serialise_our_messages_alike():
    message = LaneArray(
        header=header_at(7, "camera"), width=4, lanes=[Lane(points=[Pixel(x=1.5)], position=-2)]
    )
    back = message_types(DEFINITIONS).deserialize_cdr(serialize_message(message), LANE_ARRAY)
    assert (back.width, back.lanes[0].position, back.lanes[0].points[0].x) == (4, -2, 1.5)


def test_a_loop_takes_the_clock_back_and_ctrl_c_still_reports(rig, scripted, video):
    ticks = rig.listen(Clock, "/clock")

    def stamps_seen():
        return {(tick.clock.sec, tick.clock.nanosec) for tick in list(ticks)}

    rig.start_here()
    with subprocess.Popen(
        replay(rig, video, "--loop", "--rate", 2), stdout=subprocess.PIPE, text=True
    ) as player:
        try:
            # /clock keeps only its newest tick, so a busy listener may need several rounds to see all.
            rig.until(lambda: len(ticks) > 12 and len(rig.answers) > 6 and len(stamps_seen()) >= 6)
        finally:
            player.send_signal(signal.SIGINT)
        assert "answered" in player.communicate(timeout=TIMEOUT_S)[0]
    assert player.returncode == 0
    stamps = stamps_seen()
    assert len(stamps) == 6
    assert {(answer.header.stamp.sec, answer.header.stamp.nanosec) for answer in rig.answers} <= stamps


def test_it_finds_a_node_that_takes_a_camera_topic(rig, scripted, bag, tmp_path):
    rig.start_here("image:=camera/image_raw", "camera_info:=camera/camera_info", camera_height_m=1.5)
    command = replay(rig, bag, "--lockstep", "--overlay", tmp_path / "lanes.mp4")
    result = subprocess.run(command, capture_output=True, text=True, timeout=TIMEOUT_S)
    assert f"takes {rig.namespace}/camera/image_raw" in result.stdout and "6 answered" in result.stdout
    corners = [frame.image[40:120, -100:] for frame in open_frames(tmp_path / "lanes.mp4")]
    assert min(np.median(corner) for corner in corners) < 70  # The inset of the metres darkens the sky.


def test_it_does_not_publish_beside_a_live_camera(rig, scripted, video):
    rig.start_here("image:=camera/image_raw")
    rig.publisher(Image, "camera/image_raw")
    result = subprocess.run(replay(rig, video), capture_output=True, text=True, timeout=TIMEOUT_S)
    assert result.returncode == 1 and "has a publisher already" in result.stderr


def test_it_says_that_nobody_listens_and_where_a_node_runs(rig, make_rig, scripted, video):
    with subprocess.Popen(replay(rig, video), stdout=subprocess.PIPE, text=True) as player:
        try:
            assert f"nobody listens on {rig.namespace}/image" in player.stdout.readline()
            (other := make_rig()).start_here()
            assert any(other.namespace in line and "-r __ns:=" in line for line in player.stdout)
        finally:
            player.terminate()


def test_replay_never_overwrites(rig, video):
    result = subprocess.run(
        replay(rig, video, "--overlay", video), capture_output=True, text=True, timeout=TIMEOUT_S
    )
    assert result.returncode == 1 and "already exists" in result.stderr


def test_the_demo_answers_every_frame_and_keeps_an_earlier_overlay(video, tmp_path):
    earlier = tmp_path / "out" / "my drive-lanes.mp4"
    earlier.parent.mkdir()
    earlier.write_text("earlier")
    command = [sys.executable, "-m", "tpdnet_ros.replay.demo", str(video)]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True, timeout=TIMEOUT_S)
    assert all(text in printed for text in ("6 sent, 6 answered", "fps", "latency", "LOA", "LCR"))
    assert earlier.read_text() == "earlier"
    assert len(list(open_frames(tmp_path / "out" / "my drive-lanes-2.mp4"))) == 6
