"""Transitions and parameters, through the node's services."""

import re
import threading
from pathlib import Path

import pytest
import yaml
from lifecycle_msgs.msg import Transition
from rcl_interfaces.srv import DescribeParameters
from ros_rig import BLANK

from tpdnet_core import TpdnetError
from tpdnet_ros.settings import Settings

ROOT = Path(__file__).parents[2]


def test_every_transition_works_repeatedly_and_leaves_nothing_behind(rig, scripted):
    node = rig.start_here(autostart=False)

    def held():
        workers = sum(thread.name == "lane_worker" for thread in threading.enumerate())
        return len(list(node.publishers)), len(list(node.subscriptions)), len(list(node.waitables)), workers

    at_first, ids = held(), []
    assert rig.state() == "unconfigured" and rig.until(lambda: rig.status_with("not active"))
    for _ in range(3):
        assert rig.transition("configure") and rig.state() == "inactive"
        for _ in range(2):
            assert rig.transition("activate") and rig.state() == "active"
            ids.append({lane.track_id for lane in rig.connect().lanes})
            assert rig.transition("deactivate")
            rig.until(lambda: not rig.camera.get_subscription_count())
        assert not ids[-1] & ids[-2]
        assert rig.transition("cleanup") and held() == at_first
    assert rig.transition("configure") and rig.transition("activate") and rig.transition("shutdown")
    assert rig.state() == "finalized" and held() == at_first


def test_an_invalid_request_is_refused_and_the_node_lives(rig, scripted):
    rig.start_here()
    for number in (Transition.TRANSITION_CONFIGURE, Transition.TRANSITION_ACTIVATE, 0, 200):
        assert not rig.transition(number=number)
    assert not rig.transition("cleanup") and not rig.transition("fly")
    assert rig.state() == "active" and rig.connect().lanes


def test_a_failed_configure_cleans_up_and_can_be_repaired(rig, capfd):
    rig.start_here(autostart=False, weights="absent.safetensors")
    assert not rig.transition("configure") and rig.state() == "unconfigured"
    assert "absent.safetensors: no such weights file" in capfd.readouterr().err
    rig.until(lambda: not rig.node.count_publishers(f"{rig.namespace}/lane_detector/lanes"))
    assert rig.set(weights="").successful
    assert rig.transition("configure") and rig.transition("activate")
    assert rig.connect().width == BLANK.shape[1]


def test_parameters_are_checked_and_only_the_safe_ones_are_live(rig, scripted):
    rig.start_here(tracking=False)
    assert len(rig.connect().lanes) == 2
    assert rig.set(confidence=0.95).successful and rig.ask().lanes == []
    assert rig.set(confidence=-1.0).successful and len(rig.ask().lanes) == 2
    assert "unconfigured" in rig.set(device="torch").reason
    assert rig.set(device="auto").successful  # Unchanged, as `ros2 param load` sends it.
    for bad in (1.5, -0.5, float("nan"), "high"):
        assert not rig.set(confidence=bad).successful
    assert not rig.set(confidence=0.95, camera_height_m=0.001).successful
    assert len(rig.ask().lanes) == 2

    described = rig.call(
        DescribeParameters, "describe_parameters", names=list(Settings.model_fields)
    ).descriptors
    for descriptor, (_, default) in zip(described, Settings(), strict=True):
        assert descriptor.description
        assert bool(descriptor.floating_point_range or descriptor.integer_range) == (
            type(default) in (int, float)
        )


def test_two_cameras_in_two_namespaces_keep_apart(make_rig, scripted):
    front, rear = make_rig(), make_rig()
    front.start_here()
    rear.start_here()
    front.connect(frame=BLANK)
    rear.connect(frame=BLANK[:, :100])
    assert {answer.width for answer in front.answers} == {320}
    assert {answer.width for answer in rear.answers} == {100}


@pytest.mark.parametrize(
    ("values", "text"),
    [
        ({"confidense": 0.5}, "parameter confidense: unknown key (did you mean confidence?)"),
        ({"camera_height_m": 150}, "camera_height_m: Input should be less than or equal to 10 (got 150)"),
        ({"camera_pitch_deg": 3.0}, "camera_pitch_deg has no effect while camera_height_m is 0"),
        ({"tracking": "no"}, "tracking: Input should be a valid boolean (got 'no')"),
        ({"image_qos": "fast"}, "'reliable' or 'best_effort'"),
        ({"vehicle_frame": ""}, "vehicle_frame should name a frame"),
    ],
)
def test_a_bad_setting_is_named(values, text):
    with pytest.raises(TpdnetError, match=re.escape(text)):
        Settings.checked(values)


def test_a_whole_number_serves_for_a_real_one(rig, scripted):
    assert rig.start_here(camera_height_m=2).get_parameter("camera_height_m").value.hex() == (2.0).hex()


def test_the_parameter_file_and_the_manual_list_every_parameter():
    listed = yaml.safe_load((ROOT / "config" / "lane_detector.yaml").read_text())["/**"]["ros__parameters"]
    assert listed == dict(Settings())
    manual = (ROOT / "docs" / "node.md").read_text()
    assert [name for name in listed if f"`{name}`" not in manual] == []
