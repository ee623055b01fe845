import math

import pytest

from tpdnet_core.recordings.evaluate_bag.drive_log import KEPT_STRETCHES, DriveLog
from tpdnet_core.recordings.evaluate_bag.headlines import headlines, verdict

STEADY = {"state": "both_sides", "offset_m": 0.1, "heading_rad": 0.0, "width_m": 3.5, "offset_std_m": 0.05}


def log_of(changes, frames=100, steady=STEADY):
    """At 10 Hz. A change to None removes a column."""
    log = DriveLog(frames)
    rows = ({"frame": at, "stamp_ns": at * 10**8} | steady | changes.get(at, {}) for at in range(frames))
    found = [log.add({name: value for name, value in row.items() if value is not None}) for row in rows]
    return log, {at: [each.text for each in troubles] for at, troubles in enumerate(found) if troubles}


def test_a_steady_drive_is_not_doubted():
    log, troubles = log_of({})
    assert (troubles, verdict(log)) == ({}, "No fault shows in the 100 frames (9.9 s).")
    values = [each.value for each in headlines(log, {}).values()]
    assert values == ["100 %", "0.0 s", "±0.08 m", "0.00 m", "3.50 m", "0"]


@pytest.mark.parametrize(
    ("change", "text"),
    [
        ({"offset_m": 0.7}, "the offset jumps by 0.60 m"),
        ({"width_m": 3.1}, "the width jumps from 3.50 to 3.10 m"),
        ({"heading_rad": math.radians(8)}, "the heading jumps by 8.0 degrees"),
        ({"pitch_rad": math.radians(2)}, "the pitch reads 2.0 degrees, where 0.0 is usual"),
        ({"offset_std_m": 0.4}, "the offset is unsure by 0.66 m"),
        ({"departure": -1}, "a departure warning to the left"),
        ({"state": "withheld", "offset_m": None, "reason": "too narrow"}, "no ego lane: too narrow"),
        ({"error": "bad frame"}, "the frame cannot be decoded"),
    ],
)
def test_each_trouble_is_put_in_words(change, text):
    log, troubles = log_of({50: change})
    assert troubles[50] == [text] and troubles.keys() <= {50, 51}
    assert [stretch.start_s for stretch in log.stretches] == pytest.approx([5.0])


def test_a_width_that_creeps_away_is_found_without_a_jump():
    _, troubles = log_of({at: {"width_m": max(2.6, 3.5 - 0.1 * (at - 60))} for at in range(60, 100)})
    assert min(troubles) == 66 and troubles[80] == ["the lane reads 2.60 m wide, where 3.50 m is usual"]


def test_a_lane_change_is_no_jump():
    drift = {at: {"offset_m": (0.1 + 0.05 * at + 1.75) % 3.5 - 1.75} for at in range(100)}
    log, troubles = log_of(drift)
    assert not troubles and log.finder.largest_jump_m == pytest.approx(0.05)


def test_the_limits_shrink_with_a_model_track():
    _, troubles = log_of(
        {50: {"offset_m": 0.1}}, steady=STEADY | {"width_m": 0.4, "offset_m": 0, "offset_std_m": 0}
    )
    assert troubles[50] == ["the offset jumps by 0.10 m"]


def test_without_metres_the_ego_lines_are_judged():
    log, troubles = log_of(
        {at: {"right_id": None} for at in range(10, 15)}, steady={"left_id": 1, "right_id": 2}
    )
    assert troubles[10] == ["no ego line on the right"]
    assert [each.value for each in headlines(log, {}).values()] == ["95.0 %", "0.5 s"]


def test_of_a_long_drive_the_worst_stretches_are_kept_and_one_bad_frame_still_shows():
    lost = {"state": "withheld", "offset_m": None}
    log, _ = log_of(dict.fromkeys([*range(0, 4000, 20), *range(1001, 1010), 4999], lost), frames=5000)
    assert len(log.stretches) == KEPT_STRETCHES and (1000, 1009) in [
        (at.first, at.last) for at in log.stretches
    ]
    assert verdict(log) == "Do not rely on 210 of the 5,000 frames (8 min 19 s), in 201 stretches."
    assert log.grades[-1] > log.grades[-2]
