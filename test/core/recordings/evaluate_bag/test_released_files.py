"""Files that version 0.1.0 wrote. Users keep such files, so these are never written anew."""

from pathlib import Path

import pytest

from tpdnet_core import LaneType
from tpdnet_core.media.bag.reader import Bag, stamp_ns
from tpdnet_core.messages.builder import DEFINITIONS, read_lanes
from tpdnet_core.recordings.evaluate_bag.summary import Summary

HERE = Path(__file__).parent


def test_a_bag_of_our_messages_opens_whole():
    bag = Bag(HERE / "lanes_v1", DEFINITIONS)
    (_, lanes), (_, topology), (_, road), (_, path) = (
        bag.messages(f"/lane_detector/{name}") for name in ("lanes", "topology", "road", "centerline")
    )
    assert bag.problems == []
    assert (stamp_ns(lanes.header), lanes.width, lanes.height) == (1_700_000_000_040_000_000, 640, 360)
    left = read_lanes(lanes)[1]
    assert (left.track_id, left.position, left.type, left.predicted) == (2, -1, LaneType.DASHED, False)
    assert (left.confidence, *left.points[0]) == pytest.approx((0.866, 69.042, 359), abs=1e-3)
    assert (topology.loa, topology.lcr, topology.lanes, topology.pairs) == (1, 0, 4, 3)
    measures = road.ego.offset_m, road.ego.width_m, road.camera_pitch_rad, road.lanes[0].points[0].y
    assert measures == pytest.approx((-0.0206, 3.5991, 0.0533, 5.3215), abs=1e-4)
    assert len(path.poses) == 30


def test_a_summary_with_a_baseline_opens_whole():
    path = HERE / "summary_v1_compared.json"
    summary = Summary.read(path)
    assert summary.model_dump_json(indent=2, exclude_unset=True) == path.read_text().strip()
