"""evaluate-bag against the live node."""

import subprocess

import numpy as np
from rclpy.serialization import deserialize_message
from ros_rig import TIMEOUT_S
from tpdnet_ros.msg import LaneArray

from tpdnet_core.media.bag.reader import Bag
from tpdnet_core.messages.builder import read_lanes
from tpdnet_core.synthetic.bag import write_drive_bag
from tpdnet_ros.replay.sandbox import program


def test_the_bag_of_results_holds_what_the_live_node_publishes(rig, drive, tmp_path):
    bag, out = tmp_path / "drive", tmp_path / "out"
    write_drive_bag(bag, drive)
    rig.start_built({"device": "cpu", "confidence": 0.1})
    replay = [*program("replay"), bag, "--lockstep", "--ros-args", "-r", f"__ns:={rig.namespace}"]
    options = ["--device", "cpu", "--confidence", "0.1"]  # Faint lanes too, which come and go.
    evaluate = [*program("evaluate_bag"), bag, "--out", out, "--lanes-bag", *options]
    for command in (replay, evaluate):
        subprocess.run(command, check=True, timeout=TIMEOUT_S)
    rig.until(lambda: len(rig.answers) == len(drive))

    for live, record in zip(rig.answers, Bag(out / "lanes").records(["/lane_detector/lanes"]), strict=True):
        offline = deserialize_message(record.data, LaneArray)
        assert live.header == offline.header
        assert live.lanes
        for lane, other in zip(read_lanes(live), read_lanes(offline), strict=True):
            assert (lane.track_id, lane.position, lane.type) == (other.track_id, other.position, other.type)
            np.testing.assert_allclose(lane.points, other.points, atol=0.01)
