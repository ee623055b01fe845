from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core import Lane, LaneType
from tpdnet_core.lane import Evidence, LaneColour
from tpdnet_core.tracking.positions import with_positions
from tpdnet_core.tracking.tracker import LaneTracker


def lines(*right_m, height_m=1.4, **fields):
    ys = np.linspace(500, 220, 12)
    return [Lane(np.c_[2000 + aside / height_m * (ys - 200), ys], **fields) for aside in right_m]


@pytest.mark.parametrize(
    ("right_m", "height_m", "positions"),
    [
        ((-5.3, -1.8, 1.7, 5.2), 1.4, [-2, -1, 1, 2]),
        ((-5.3, 1.7, 5.2), 1.4, [-2, 1, 2]),
        ((-1.8, 5.2), 1.2, [-1, 2]),
        ((-1.8, 1.7, 8.7), 1.4, [-1, 1, 3]),
        ((5.2,), 1.4, [2]),
        ((-3.3, 0.4), 1.15, [-1, 1]),  # about to change lanes
        ((-1.8, 1.7, 3.0), 1.4, [-1, 1, 2]),  # a cycle lane
        ((-1.8, 1.7), 0.4, [-1, 1]),  # a low robot
        ((-1.8, 1.7), 2.6, [-1, 1]),  # a lorry
    ],
)
def test_a_missed_line_keeps_its_number(right_m, height_m, positions):
    assert [lane.position for lane in with_positions(lines(*right_m, height_m=height_m))] == positions


def test_an_edge_has_no_position_and_takes_none():
    lanes = [*lines(-1.8), *lines(1.7, type=LaneType.EDGE, position=1), *lines(2.5)]
    assert [lane.position for lane in with_positions(lanes)] == [-1, 0, 1]


def tracked(*frames):
    tracker = LaneTracker(0.2, 0.5)
    return [tracker.update(lanes, 0.04, 4000, 520) for lanes in frames][-1]


def test_a_stream_learns_how_wide_a_lane_looks_from_a_lorry():
    whole, missing = lines(-5.3, -1.8, 1.7, height_m=2.6), lines(-5.3, 1.7, height_m=2.6)
    assert [lane.position for lane in tracked(*[whole] * 20, *[missing] * 30)] == [-2, 1]


def test_a_narrow_lane_is_forgotten():
    assert [lane.position for lane in tracked(*[lines(-0.7, 0.7)] * 20, *[lines(-1.8, 1.7)] * 160)] == [-1, 1]


def test_tracks_vote_on_what_a_line_is_and_keep_its_latest_evidence():
    (yellow,) = lines(-1.8, colour=LaneColour.YELLOW, double=True)
    evidence = Evidence(np.array([220.0, 500]), np.array([1.0, 0]), np.array([2.0, 6]))
    (lane,) = tracked(
        *[[yellow]] * 5, [replace(yellow, type=LaneType.EDGE, colour=LaneColour.UNKNOWN, evidence=evidence)]
    )
    assert (lane.type, lane.colour, lane.double) == (LaneType.UNKNOWN, LaneColour.YELLOW, True)
    assert (lane.std_px[0], lane.seen[0], lane.seen[-1]) == (6, False, True)
    (bridged,) = tracked(*[[replace(yellow, evidence=evidence)]] * 5, [])
    assert not bridged.seen.any()
