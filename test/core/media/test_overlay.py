import numpy as np

from tpdnet_core import Lane, LaneType
from tpdnet_core.media.overlay import COLOURS, draw_lanes

ROAD = np.full((200, 300, 3), 60, np.uint8)


def upright(x, **fields):
    return Lane(np.array([[x, 199.0], [x, 20.0]]), **fields)


def test_a_track_keeps_its_colour_and_the_input_is_untouched():
    alone = draw_lanes(ROAD, [upright(200, track_id=5)])
    second = draw_lanes(ROAD, [upright(50, track_id=2), upright(200, track_id=5)], "a caption")
    assert tuple(alone[100, 200]) == tuple(second[100, 200]) == COLOURS[5]
    assert (ROAD == 60).all()


def test_dashed_paint_is_drawn_with_gaps():
    def covered(paint):
        return (draw_lanes(ROAD, [upright(100, type=paint)])[25:170, 100] == COLOURS[0]).all(axis=1).mean()

    assert covered(LaneType.SOLID) == 1
    assert 0.5 < covered(LaneType.DASHED) < 0.95


def test_degenerate_lanes_leave_the_others_drawn():
    odd = [np.empty((0, 2)), np.ones((1, 2)), np.full((3, 2), np.nan), np.array([[-1e12, 0], [-9, 9]])]
    lanes = [upright(200, track_id=1), *(Lane(points, type=LaneType.DASHED) for points in odd)]
    assert tuple(draw_lanes(ROAD, lanes)[100, 200]) == COLOURS[1]
