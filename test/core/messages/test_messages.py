import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tpdnet_core import Lane, LaneType, TpdnetError
from tpdnet_core.inference.pipeline import LanePipeline, PipelineConfig
from tpdnet_core.lane import Evidence, LaneColour
from tpdnet_core.media.bag.reader import message_types
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.messages.builder import DEFINITIONS, OUTPUTS, MessageBuilder, read_lanes
from tpdnet_core.messages.drawable import lanes_of, road_of
from tpdnet_core.road.camera import Camera, Mounting
from tpdnet_core.road.result import EgoState, Side

MSG_FILES = sorted((Path(__file__).parents[3] / "msg").glob("*.msg"))
STORE = message_types(DEFINITIONS)
HEADER = STORE.types["std_msgs/msg/Header"](STORE.types["builtin_interfaces/msg/Time"](7, 11), "camera")
CAMERA, MOUNTING = Camera.pinhole(640, 360, 70), Mounting(1.5, ground_z_m=-0.3)


def line_at(y_m, slope=0.0):
    xs = np.linspace(6, 40, 20)
    return Lane(CAMERA.to_pixels(np.stack([xs, y_m + slope * xs], axis=1), MOUNTING), 0.75, LaneType.DASHED)


def outputs_of(lanes, calibrated=True):
    """The frame's result, and its messages after a trip through CDR."""
    pipeline = LanePipeline(lambda *_: lanes, PipelineConfig(tracking=False))
    if calibrated:
        pipeline.set_camera(CAMERA)
        pipeline.set_mounting(MOUNTING)
    result = pipeline.process(np.zeros((360, 640, 3), np.uint8), 0.0)
    built = MessageBuilder(STORE.types).outputs(result, HEADER, "base_link")
    return result, {
        topic: STORE.deserialize_cdr(STORE.serialize_cdr(message, OUTPUTS[topic]), OUTPUTS[topic])
        for topic, message in built.items()
    }


def test_every_msg_file_is_known_and_every_field_has_a_comment():
    for file in MSG_FILES:
        lines = [line for line in file.read_text().splitlines() if line and not line.startswith("#")]
        assert all(line.partition("#")[2].strip() for line in lines), file
        assert sum(map(len, STORE.fielddefs[f"tpdnet_ros/msg/{file.stem}"])) == len(lines)


def test_lanes_survive_the_message():
    sent = replace(line_at(1.0), track_id=9, position=-1, predicted=True)
    message = MessageBuilder(STORE.types).lane_array([sent], 640, 360, HEADER)
    (back,) = read_lanes(message)
    np.testing.assert_allclose(back.points, sent.points)
    assert vars(back) | {"points": None} == vars(sent) | {"points": None}
    assert all(getattr(message.lanes[0], f"TYPE_{kind.name}") == kind for kind in LaneType)
    message.lanes[0].type = 7
    with pytest.raises(TpdnetError, match="unknown type 7"):
        read_lanes(message)


def test_metric_messages_are_on_the_ground_of_the_vehicle_frame():
    _, messages = outputs_of([line_at(2.0, 0.05), line_at(-1.5, 0.05)])
    road, path = messages["road"], messages["centerline"]
    assert messages["lanes"].header == messages["topology"].header == HEADER
    assert road.header == path.header == replace(HEADER, frame_id="base_link")
    assert road.ego.valid
    assert (road.ego.offset_m, road.ego.width_m) == pytest.approx((0.25, 3.5), abs=0.03)
    assert {point.z for lane in road.lanes for point in lane.points} == {-0.3}
    turns = [stamped.pose.orientation for stamped in path.poses]
    assert turns and all(2 * math.atan2(q.z, q.w) == pytest.approx(0.05, abs=0.003) for q in turns)
    assert (messages["topology"].lanes, messages["topology"].pairs, messages["topology"].loa) == (2, 1, 1.0)


def test_without_an_ego_lane_no_number_looks_real():
    _, messages = outputs_of([line_at(2.0)])
    assert not messages["road"].ego.valid and math.isnan(messages["road"].ego.offset_m)
    assert messages["centerline"].poses == []
    assert math.isnan(messages["topology"].loa)


def test_without_calibration_there_are_no_metres_and_control_says_why():
    messages = outputs_of([line_at(2.0)], calibrated=False)[1]
    assert set(messages) == {"lanes", "lane_details", "topology", "control"}
    control = messages["control"]
    assert (control.state, control.lines, control.left_line) == (control.STATE_WITHHELD, [], -1)
    assert "no CameraInfo" in control.reason and math.isnan(control.offset_m)


def test_control_has_the_ego_lane_and_a_cubic_for_each_line():
    yellow = replace(line_at(0.7, 0.02), colour=LaneColour.YELLOW, double=True)
    result, messages = outputs_of([line_at(4.2, 0.02), yellow, line_at(-2.8, 0.02)])
    control = messages["control"]
    assert (control.state, control.reason, control.header.frame_id) == (
        control.STATE_BOTH_SIDES,
        "",
        "base_link",
    )
    assert (control.departure, control.time_to_crossing_s) == (control.SIDE_LEFT, 0)
    assert control.offset_std_m == pytest.approx(result.road.ego.offset_std_m) and control.offset_std_m > 0
    left, right = control.lines[control.left_line], control.lines[control.right_line]
    assert np.polyval(left.cubic[::-1], [0, 20, 40]) == pytest.approx([0.7, 1.1, 1.5], abs=0.04)
    assert (left.colour, left.stripes, right.colour, right.stripes) == (2, 2, 0, 0)
    assert (right.position, right.near_m, right.far_m) == pytest.approx((1, 6, 40), rel=0.02)
    assert all(getattr(control, f"STATE_{state.name}") == state for state in EgoState)
    assert all(getattr(control, f"SIDE_{side.name}") == side for side in Side)


def test_details_give_each_points_doubt_and_whether_it_is_seen():
    lane = line_at(2.0)
    evidence = Evidence(lane.points[::-1, 1], np.arange(20.0) >= 5, np.arange(20.0))
    lanes = [replace(lane, evidence=evidence, colour=LaneColour.WHITE, double=False), line_at(-2.0)]
    known, unknown = outputs_of(lanes, calibrated=False)[1]["lane_details"].lanes
    assert (known.colour, known.stripes, known.lane.position) == (
        known.COLOUR_WHITE,
        known.STRIPES_SINGLE,
        -1,
    )
    assert (known.std_px.tolist(), known.seen.tolist()) == (
        list(range(19, -1, -1)),
        [True] * 15 + [False] * 5,
    )
    assert np.isnan(unknown.std_px).all() and unknown.seen.all()


def test_the_messages_draw_the_overlay_of_their_result():
    rows = np.array([0.0, 250, 251, 360])
    evidence = Evidence(rows, np.array([0.0, 0, 1, 1]), np.full(4, 3.0))
    left = replace(line_at(1.5), colour=LaneColour.YELLOW, double=True, evidence=evidence)
    result, messages = outputs_of([left, line_at(-2.0)])
    blank = np.zeros((360, 640, 3), np.uint8)
    expected = draw_lanes(blank, result.lanes, road=replace(result.road, to_pixels=None))
    drawn = draw_lanes(blank, lanes_of(messages["lane_details"]), road=road_of(messages["control"]))
    assert result.road.ego and expected.any(axis=2).mean() > 0.05
    assert (np.abs(drawn.astype(int) - expected) > 60).any(axis=2).mean() < 0.002
