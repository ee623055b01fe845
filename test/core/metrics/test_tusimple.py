import numpy as np
import pytest

from tpdnet_core.metrics.tusimple import FAILED_FRAME, lane_accuracies, match, sample_rows

YS = np.arange(520.0, 720, 10)


def upright(*xs):
    return np.array(xs, float)[:, None] + np.zeros(len(YS))


def score(true, predicted):
    counts = match(lane_accuracies(true, predicted, YS))[0]
    return counts.accuracy, counts.fp, counts.fn


def test_the_tolerance_widens_with_the_angle():
    assert lane_accuracies(upright(100), upright(119.9, 120), YS).tolist() == [[1, 0]]
    assert lane_accuracies(upright(0) + YS, upright(28, 29) + YS, YS).tolist() == [[1, 0]]


def test_rows_absent_on_both_sides_are_right():
    true, predicted = upright(100), upright(100)
    true[0, :10], predicted[0, :6] = -2, -2
    assert lane_accuracies(true, predicted, YS)[0, 0] == 16 / 20


def test_frame_rules():
    assert score(upright(100, 300), upright(100, 500, 700)) == pytest.approx((0.5, 2 / 3, 0.5))
    assert score(upright(100, 300, 500, 700, 900), upright(100, 300, 500, 700)) == (1, 0, 0)
    assert score(upright(100, 110), upright(105)) == (1, -1, 0)
    assert match(lane_accuracies(upright(100), upright(100, 300, 500, 700), YS))[0] == FAILED_FRAME


def test_finding_nothing_has_f1_zero():
    counts = match(lane_accuracies(upright(100), upright(), YS))[0]
    assert (counts.f1, counts.f1_clrnet) == (0, pytest.approx(2 / 3))


def test_sampling_marks_rows_beyond_the_lane_or_the_image():
    lane = np.array([[-10.0, 550], [10, 530]])
    assert sample_rows([lane], YS[:5], 1280).tolist() == [[-2, 10, 0, -2, -2]]
