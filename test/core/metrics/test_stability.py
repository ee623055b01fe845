import json

import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.metrics.stability import StabilityMeter


def line(slope, shift_px=0.0, track_id=0, position=0):
    depths = np.linspace(300, 20, 15)[:, None]
    return Lane(depths * (slope, 1) + (640 + shift_px, 400), track_id=track_id, position=position)


def measure(frames):
    meter = StabilityMeter()
    for lanes in frames:
        meter.add(lanes)
    return meter.result()


def test_steady_motion_is_a_step_but_no_jitter():
    moving = measure([line(-1, 3 * i), line(1, 3 * i)] for i in range(10))
    assert (moving.step_px, moving.jitter_px) == pytest.approx((3, 0))
    shaking = measure(
        [line(-4, 50 * (i % 2)), line(-1, 3 * (i % 2)), line(1, 3 * (i % 2))] for i in range(10)
    )
    assert (shaking.step_px, shaking.jitter_px) == pytest.approx((3, 3))


def test_availability_and_flicker():
    both = [line(-1), line(1)]
    result = measure([both, both, both[:1], both, []])
    assert (result.frames, result.ego_availability, result.flicker) == (5, 0.6, 0.75)


def test_a_lane_change_is_neither_a_switch_nor_jitter():
    before, after = [line(-0.01, 0, 1, -1), line(2.5, 0, 2, 1)], [line(-2.5, 0, 3, -1), line(0.01, 0, 1, 1)]
    result = measure([before] * 3 + [after] * 3)
    assert (result.id_switches, result.step_px, result.jitter_px) == (0, 0, 0)


def test_a_new_id_is_a_switch_even_after_a_gap_but_not_after_an_interruption():
    frames = [[line(-1, 0, left_id, -1), line(1, 0, 2, 1)] for left_id in (1, 3)]
    assert measure([frames[0], [], frames[1], frames[1]]).id_switches == 1
    meter = StabilityMeter()
    meter.add(frames[0])
    meter.interrupt()
    meter.add(frames[1])
    assert meter.result().id_switches == 0


def test_widths_and_nothing_to_measure():
    meter = StabilityMeter()
    assert json.loads(json.dumps(meter.result().as_dict(), allow_nan=False))["jitter_px"] is None
    for width_m in (3.4, None, 3.6):
        meter.add([], width_m)
    assert (meter.result().width_mean_m, meter.result().width_std_m) == pytest.approx((3.5, 0.1))
