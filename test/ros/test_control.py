"""The control message, odometry and the camera's health, over DDS."""

import math

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import Odometry
from ros_rig import BLANK, CAMERA, lines_at
from sensor_msgs.msg import CameraInfo, Image
from tpdnet_ros.msg import DetailedLaneArray, LaneControl

from tpdnet_ros.conversions import header_at, pinhole_info
from tpdnet_ros.health import Health
from tpdnet_ros.print_lanes import describe
from tpdnet_ros.settings import Settings
from tpdnet_ros.tf_listener import STATIC_QOS

MOUNTED = {"camera_height_m": 1.5, "camera_pitch_deg": math.degrees(0.05), "camera_x_m": 1.0}


def calibrate(rig, info=None):
    rig.infos = rig.node.create_publisher(CameraInfo, "camera_info", STATIC_QOS)
    rig.infos.publish(info or pinhole_info(CAMERA))
    return rig.listen(LaneControl, "lane_detector/control")


def test_control_and_details_arrive_and_the_example_warns(rig, scripted):
    scripted.lanes, details = lines_at(2.9, -0.7), rig.listen(DetailedLaneArray, "lane_detector/lane_details")
    controls = calibrate(rig)
    rig.start_here(**MOUNTED)
    rig.stream_until(lambda: details and controls and controls[-1].state)
    control = controls[-1]
    assert (control.offset_m, control.lines[control.right_line].cubic[0]) == pytest.approx(
        (1.1, -0.7), abs=0.03
    )
    assert describe(control) == "WARNING: a wheel reaches the right line in 0.0 s"
    assert [len(line.seen) for line in details[-1].lanes] == [
        len(line.lane.points) for line in details[-1].lanes
    ]


def test_odometry_carries_the_road_under_the_vehicle(rig, scripted):
    controls = calibrate(rig)
    rig.start_here(**MOUNTED)
    odometry = rig.publisher(Odometry, "odom")

    def drive(child_frame_id):
        message = Odometry(header=header_at(rig.stamp_ns, "odom"), child_frame_id=child_frame_id)
        message.twist.twist.linear.x = 20.0
        odometry.publish(message)
        return True

    rig.stream_until(lambda: drive("imu") and controls and rig.status_with("child frame", "odometry"))
    assert not controls[-1].near_m < 5
    rig.stream_until(lambda: drive("base_link") and controls[-1].near_m == 0)


def test_diagnostics_name_a_wrong_pitch_a_frozen_camera_and_stale_stamps(rig, scripted):
    calibrate(rig)
    rig.start_here(**MOUNTED | {"camera_pitch_deg": 9.0})
    still = np.random.default_rng(0).integers(0, 255, BLANK.shape, np.uint8)
    status = rig.stream_until(
        lambda: "pitch" in (rig.status_with("frozen") or {}).get("message", "") and rig.status(), still
    )
    assert status["level"] == DiagnosticStatus.WARN
    assert "degrees, not 9.0" in status["message"] and "stale stamps" in status["message"]
    assert float(status["estimated_pitch_deg"]) == pytest.approx(2.86, abs=0.3)


def test_a_topic_named_rectified_follows_p(rig, scripted):
    info = pinhole_info(CAMERA)
    info.p = (info.k.reshape(3, 3) @ np.eye(3, 4)).ravel().tolist()
    calibrate(rig, info)
    rig.start_here("image:=image_rect", **MOUNTED)
    rig.camera = rig.publisher(Image, "image_rect")
    rig.stream_until(lambda: rig.status_with("rectified, by the topic's name", "images_taken_as"))


@pytest.mark.parametrize(
    ("age_s", "frame_ids", "text"),
    [(0.1, "a", ""), (30, "a", "stale stamps"), (-30, "a", "future stamps"), (0.1, "ab", "two cameras")],
)
def test_headers_raise_a_warning_within_a_second(age_s, frame_ids, text):
    health = Health(0.0)
    for step in range(40):
        health.received(step / 20)
        health.stamped(step / 20, age_s if step >= 20 else 0.1, frame_ids[step % len(frame_ids)])
    message = health.status(2.0, Settings(stale_after_s=9.0, min_rate_hz=0.0), str).message
    assert message.removesuffix("no result yet").removeprefix("no result yet; ")[: len(text) or None] == text
