import json

import pytest

from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.sources import open_frames
from tpdnet_core.recordings.evaluate_bag.run import Job, evaluate_bag
from tpdnet_core.recordings.evaluate_bag.summary import Limit
from tpdnet_core.recordings.playback import Setup
from tpdnet_core.recordings.predict import predict
from tpdnet_core.synthetic.bag import IMAGE_TOPIC, ODOMETRY_TOPIC


def test_a_freeze_and_a_gap_are_counted_and_take_limits(bag, rewrite, truth, model, tmp_path):
    def spoil(topic, index, message):
        if topic == IMAGE_TOPIC and 4 < index <= 10:
            message.data = truth[4].image.ravel()
        return None if topic == IMAGE_TOPIC and 14 <= index < 17 else topic

    limits = [Limit.parse(f"{name}=0", "at most") for name in ("frozen_frames", "time_gaps")]
    sound = evaluate_bag(Job(bag, limits=limits), model(), tmp_path / "sound")
    assert [check.passed for check in sound.checks] == [True, True]
    spoilt = evaluate_bag(Job(rewrite(spoil), limits=limits), model(), tmp_path / "spoilt")
    assert [(check.value, check.passed) for check in spoilt.checks] == [(6, False), (1, False)]
    assert spoilt.metrics["longest_gap_s"] == pytest.approx(0.4)
    assert spoilt.metrics["road_availability"] < 0.85
    assert any("frozen" in warning for warning in spoilt.warnings)


def last_road(bag, model, path, **setup):
    totals = predict(open_frames(bag), model().detect, Setup(**setup), path, None)
    return json.loads(path.read_text().splitlines()[-1])["road"], totals.warnings


def test_a_bags_odometry_is_used_unless_it_is_another_frames(bag, rewrite, model, tmp_path):
    road, _ = last_road(bag, model, tmp_path / "a")
    assert (road["state"], road["ego"]["near_m"], road["ego"]["departure"]) == ("both_sides", 0, "none")

    def of_a_sensor(topic, index, message):
        if topic == ODOMETRY_TOPIC:
            message.child_frame_id = "imu"
        return topic

    other = rewrite(of_a_sensor)
    road, warnings = last_road(other, model, tmp_path / "b")
    assert road["ego"]["near_m"] > 3 and "--odometry-topic" in warnings[0]
    assert last_road(other, model, tmp_path / "c", odometry_topic="odom")[0]["ego"]["near_m"] == 0
    with pytest.raises(TpdnetError, match="no Odometry messages on 'absent'"):
        last_road(bag, model, tmp_path / "d", odometry_topic="absent")
