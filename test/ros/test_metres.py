"""Calibration in, metres and pictures out. The detector is scripted, so that every error is the node's."""

import math
from dataclasses import replace

import numpy as np
import pytest
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Path
from ros_rig import BLANK, CAMERA, MOUNTING, lines_at
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, RegionOfInterest
from tf2_msgs.msg import TFMessage
from tpdnet_ros.msg import Road
from visualization_msgs.msg import Marker, MarkerArray

from tpdnet_core.media.encodings import decode_message
from tpdnet_core.road.camera import Camera, Lens
from tpdnet_ros.conversions import pinhole_info
from tpdnet_ros.tf_listener import STATIC_QOS

MOUNTED = {"camera_height_m": 1.5, "camera_pitch_deg": math.degrees(0.05), "camera_x_m": 1.0}


def transform(parent, child, xyz=(0.0, 0.0, 0.0), rpy=(0.0, 0.0, 0.0)):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id = parent
    t, q = stamped.transform.translation, stamped.transform.rotation
    (t.x, t.y, t.z), (q.x, q.y, q.z, q.w) = xyz, Rotation.from_euler("xyz", rpy).as_quat().tolist()
    return TFMessage(transforms=[stamped])


def calibrate(rig, info=None):
    """Publish one CameraInfo, latched, as some drivers do. Returns the inbox of roads."""
    rig.infos = rig.node.create_publisher(CameraInfo, "camera_info", STATIC_QOS)
    rig.infos.publish(info or pinhole_info(CAMERA))
    return rig.listen(Road, "lane_detector/road")


def measures(road, offset_m, width_m):
    return (road.ego.offset_m, road.ego.width_m) == pytest.approx((offset_m, width_m), abs=0.02)


def test_without_calibration_there_are_no_metres_and_the_diagnostics_say_why(rig, scripted):
    roads = rig.listen(Road, "lane_detector/road")
    rig.start_here()
    status = rig.stream_until(lambda: rig.status_with("no CameraInfo has arrived", "metric_output"))
    assert f"{rig.namespace}/camera_info" in status["metric_output"]
    calibrate(rig)
    status = rig.stream_until(lambda: rig.status_with("'base_link' and 'camera'", "metric_output"))
    assert "camera_height_m" in status["metric_output"]
    assert rig.answers and not roads


@pytest.mark.parametrize("joint_topic", ["tf_static", "tf"])
def test_the_mounting_comes_from_tf(rig, scripted, joint_topic):
    scripted.lanes = lines_at(2.0, -1.5)
    optical = transform("camera_link", "camera", rpy=(-math.pi / 2, 0, -math.pi / 2))
    rig.node.create_publisher(TFMessage, "tf_static", STATIC_QOS).publish(optical)
    joint = transform("axle", "camera_link", (1.0, 0.0, 1.2), (0.0, 0.05, 0.0))
    joints = rig.node.create_publisher(TFMessage, joint_topic, STATIC_QOS)
    roads, paths = calibrate(rig), rig.listen(Path, "lane_detector/centerline")
    rig.start_here(vehicle_frame="axle", ground_z_m=-0.3, refine_pitch=False)
    rig.stream_until(lambda: joints.publish(joint) or (roads and paths))

    path = rig.ask(inbox=paths)
    road = roads[-1]
    assert road.header.frame_id == path.header.frame_id == "axle"
    assert road.ego.valid and measures(road, 0.25, 3.5)
    assert [lane.position for lane in road.lanes] == [-1, 1]
    assert (road.lanes[0].points[0].x, road.lanes[0].points[0].y) == pytest.approx((6, 2), abs=0.02)
    centre = np.array([(each.pose.position.y, each.pose.position.z) for each in path.poses])
    assert len(centre) > 1 and np.allclose(centre, (0.25, -0.3), atol=0.02)
    if joint_topic == "tf_static":
        rig.stream_until(lambda: not rig.node.count_subscribers(f"{rig.namespace}/tf"))


def test_each_kind_of_camera_info_is_applied_rightly_or_refused_with_the_reason(rig, scripted):
    double = Camera.pinhole(640, 360, 70)
    binned, fisheye = pinhole_info(double), pinhole_info(CAMERA)
    binned.binning_x = binned.binning_y = 2
    region = pinhole_info(replace(CAMERA, width=400, height=300, cx=CAMERA.cx + 30, cy=CAMERA.cy + 70))
    region.roi = RegionOfInterest(x_offset=30, y_offset=70, width=320, height=180)
    fisheye.distortion_model, fisheye.d = "equidistant", [0.1, -0.02, 0.0, 0.0]
    bent = replace(CAMERA, lens=Lens(tuple(fisheye.d), fisheye=True))
    roads = calibrate(rig)
    rig.start_here(tracking=False, refine_pitch=False, **MOUNTED)

    for info, camera in ((binned, CAMERA), (region, CAMERA), (pinhole_info(double), CAMERA), (fisheye, bent)):
        rig.infos.publish(pinhole_info(Camera.pinhole(320, 180, 40)))  # A wrong one, so each change shows.
        scripted.lanes = lines_at(2.0, -1.5, camera=camera)
        rig.stream_until(lambda: roads and roads[-1].lanes and roads[-1].lanes[0].points[0].x > 6.5)
        rig.infos.publish(info)
        rig.stream_until(
            lambda: abs(roads[-1].lanes[0].points[0].x - 6) < 0.05 and measures(roads[-1], 0.25, 3.5)
        )

    unusable = {
        "not calibrated": CameraInfo(width=320, height=180),
        "describes 640x480": pinhole_info(Camera.pinhole(640, 480, 70)),
    }
    for reason, info in unusable.items():
        rig.infos.publish(info)
        rig.stream_until(lambda: rig.status_with(reason, "metric_output"))  # noqa: B023
        stamp = rig.ask().header.stamp
        rig.ask()
        assert stamp not in [road.header.stamp for road in roads]


def test_a_pitch_that_is_off_by_half_a_degree_is_refined(rig, scripted):
    true_rad = MOUNTING.pitch_rad + math.radians(0.5)
    scripted.lanes = lines_at(5.4, 1.8, -1.8, mounting=replace(MOUNTING, pitch_rad=true_rad))
    roads = calibrate(rig)
    rig.start_here(**MOUNTED)
    rig.connect(roads)
    road = [rig.ask(inbox=roads) for _ in range(25)][-1]
    assert road.camera_pitch_rad == pytest.approx(true_rad, abs=math.radians(0.05))
    assert measures(road, 0, 3.6)
    assert (road.ego.near_m, road.ego.far_m) == pytest.approx((6, 50), rel=0.05)


def test_the_mounting_can_be_tuned_live(rig, scripted):
    roads = calibrate(rig)
    rig.start_here(**MOUNTED)
    rig.connect(roads)
    assert measures(rig.ask(inbox=roads), 0, 3.6)
    assert rig.set(camera_y_m=0.5).successful
    assert measures(rig.ask(inbox=roads), 0.5, 3.6)


def test_at_a_lane_change_ids_stay_and_positions_shift(rig, scripted):
    borders_m = np.array([5.4, 1.8, -1.8])
    scripted.lanes = lines_at(*borders_m)
    rig.start_here()
    answers = [rig.connect()]
    for moved_m in np.linspace(0, 3.6, 60):
        scripted.lanes = lines_at(*(borders_m - moved_m))
        answers.append(rig.ask())
    assert len({tuple(lane.track_id for lane in answer.lanes) for answer in answers}) == 1
    assert [lane.position for lane in answers[0].lanes] == [-2, -1, 1]
    assert [lane.position for lane in answers[-1].lanes] == [-1, 1, 2]


def test_markers_are_cleared_when_lanes_vanish_and_when_the_node_stops(rig, scripted):
    markers = rig.listen(MarkerArray, "lane_detector/markers")
    calibrate(rig)
    rig.start_here(**MOUNTED)

    def actions():
        return [marker.action for marker in markers[-1].markers] if markers else []

    rig.stream_until(lambda: actions() == [Marker.DELETEALL, Marker.ADD, Marker.ADD])
    line = markers[-1].markers[1]
    assert (line.header.frame_id, line.lifetime.sec, line.pose.orientation.w) == ("base_link", 1, 1)
    assert line.points[0].y == pytest.approx(1.8, abs=0.02)
    scripted.lanes, lanes = [], scripted.lanes
    rig.stream_until(lambda: actions() == [Marker.DELETEALL])
    assert rig.ask().lanes == []
    scripted.lanes = lanes
    rig.stream_until(lambda: Marker.ADD in actions())
    assert rig.transition("deactivate")
    rig.until(lambda: actions() == [Marker.DELETEALL])


def test_the_debug_image_is_drawn_only_for_a_subscriber(rig, scripted, monkeypatch):
    with monkeypatch.context() as patch:
        drawn = []
        patch.setattr("tpdnet_ros.outputs.draw_lanes", lambda *args, **_: drawn.append(args))
        rig.start_here()
        rig.connect()
        rig.ask()
        assert not drawn
    pictures = rig.listen(Image, "lane_detector/debug_image")
    rig.connect(pictures)
    picture = rig.ask(inbox=pictures)
    assert (picture.encoding, picture.header.frame_id) == ("bgr8", "camera")
    pixels = decode_message(picture)
    x, y = scripted.lanes[0].points[15].round().astype(int)
    assert pixels.shape == BLANK.shape and pixels[y, x].any()
