from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core import Lane, LaneType
from tpdnet_core.lane import Evidence, LaneColour
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.road.result import EgoLane, EgoState, GroundLane, Road, Side

ROAD = np.full((200, 300, 3), 60, np.uint8)
ROWS = np.linspace(199, 20, 40)


def upright(x, **fields):
    return Lane(np.stack([np.full(40, float(x)), ROWS], axis=1), **fields)


def evidence(seen=1.0, std_px=0.0):
    return Evidence(ROWS[::-1], np.broadcast_to(seen, 40), np.full(40, std_px))


def covered(lane, rows=slice(25, 190)):
    return (draw_lanes(ROAD, [lane])[rows, 100, 0] > 190).mean()


def road_of(lanes, offset_m=0.0, width_m=3.5, **fields):
    xs_m = np.linspace(1, 9, 9) * width_m
    lines = [
        GroundLane(
            np.c_[xs_m, 0 * xs_m + y_m], lane.confidence, lane.type, lane.track_id, lane.position, False
        )
        for lane, y_m in zip(lanes, (offset_m + width_m / 2, offset_m - width_m / 2), strict=True)
    ]
    centre = np.c_[xs_m, 0 * xs_m + offset_m]
    ego = EgoLane(
        offset_m, 0, 0, width_m, centre, xs_m[0], xs_m[-1], False, left_line=0, right_line=1, **fields
    )
    return Road(
        lines, ego, "", 0.0, 0.0, to_pixels=lambda points_m: points_m[:, ::-1] * (-30, -3) + (130, 199)
    )


EGO = [upright(80, position=-1, track_id=1), upright(180, position=1, track_id=2)]


def test_a_track_of_unknown_paint_keeps_its_colour_and_the_input_is_untouched():
    alone = draw_lanes(ROAD, [upright(200, track_id=3)])
    second = draw_lanes(ROAD, [upright(50, track_id=2), upright(200, track_id=3)], "a caption")
    assert tuple(alone[100, 200]) == tuple(second[100, 200]) != tuple(second[100, 50])
    assert (ROAD == 60).all()


def test_white_yellow_and_edges_have_their_colours():
    lanes = [upright(50, colour=LaneColour.WHITE), upright(100, colour=LaneColour.YELLOW)]
    drawn = draw_lanes(ROAD, [*lanes, upright(150, type=LaneType.EDGE)])
    assert drawn[100, [50, 100, 150]].tolist() == [[255, 255, 255], [0, 225, 255], [30, 120, 255]]


def test_solid_dashed_and_inferred_stretches_differ():
    assert covered(upright(100, type=LaneType.SOLID)) == 1
    assert 0.55 < covered(upright(100, type=LaneType.DASHED)) < 0.95
    assert 0 < covered(upright(100, predicted=True)) < 0.55
    half_hidden = upright(100, evidence=evidence(seen=np.arange(40) >= 20))
    assert covered(half_hidden, slice(115, 190)) == 1 and 0 < covered(half_hidden, slice(25, 105)) < 0.55


def test_a_double_line_has_two_stripes():
    row = draw_lanes(ROAD, [upright(100, colour=LaneColour.WHITE, double=True)])[100, :, 0]
    assert row[100] < 100 < 200 < min(row[98], row[102])


def test_the_band_around_a_line_is_its_90_percent_interval():
    touched = (draw_lanes(ROAD, [upright(100, evidence=evidence(std_px=20))])[100] != 60).any(axis=1)
    assert np.flatnonzero(touched)[[0, -1]] == pytest.approx([67, 133], abs=1)


def test_only_the_ego_lane_is_filled_and_more_faintly_where_it_is_hidden():
    lanes = [replace(lane, evidence=evidence(seen=np.arange(40) >= 20)) for lane in EGO]
    green = draw_lanes(ROAD, [*lanes, upright(260, position=2)])[..., 1]
    assert green[160, 130] > green[60, 130] > green[160, 220] == green[160, 40] == 60


def test_the_fill_is_the_lane_that_the_metres_report_and_shows_their_state():
    lanes = EGO

    def fill(road):
        return tuple(draw_lanes(ROAD, lanes[:1] if road is None or road.ego else lanes, road=road)[160, 130])

    sure, one_side = fill(road_of(lanes)), fill(road_of(lanes, state=EgoState.ONE_SIDE))
    assert len({sure, one_side, fill(road_of(lanes, departure=Side.LEFT)), (60, 60, 60)}) == 4
    assert fill(replace(road_of(lanes), ego=None, no_ego_reason="too narrow")) == fill(None) == (60, 60, 60)


@pytest.mark.parametrize("width_m", [0.4, 3.5])
@pytest.mark.parametrize("size", [(120, 160), (720, 1280)])
def test_the_inset_shows_the_offset_for_any_vehicle_and_leaves_the_road_free(size, width_m):
    def lane_column(offset_m):
        road = replace(road_of(EGO, offset_m, width_m), to_pixels=None)
        drawn = draw_lanes(np.zeros((*size, 3), np.uint8), [], road=road).astype(int)
        assert not drawn[size[0] // 2 :].any()
        row = drawn[size[0] * 3 // 10, size[1] * 7 // 10 :]
        return np.flatnonzero(row[:, 1] > row[:, [0, 2]].max(axis=1) + 40).mean()

    assert lane_column(0.3 * width_m) + 2 < lane_column(-0.3 * width_m)  # Positive is to the left.


@pytest.mark.parametrize("size", [(200, 300), (1, 1), (3, 500), (500, 3)])
def test_degenerate_lanes_and_sizes_leave_the_others_drawn(size):
    odd = [np.empty((0, 2)), np.ones((1, 2)), np.full((3, 2), np.nan), np.array([[-1e12, 0], [-9, 9]])]
    lanes = [upright(200, colour=LaneColour.WHITE), *(Lane(points, type=LaneType.DASHED) for points in odd)]
    drawn = draw_lanes(np.zeros((*size, 3), np.uint8), lanes, road=road_of(EGO))
    assert drawn.shape == (*size, 3) and (size != (200, 300) or drawn[150, 200].min() == 255)
