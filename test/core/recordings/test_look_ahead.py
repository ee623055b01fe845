import numpy as np

from tpdnet_core import Lane
from tpdnet_core.recordings.look_ahead import LookAhead


def test_a_right_guess_is_used_and_a_wrong_one_is_detected_again():
    calls = []

    def detect(image, horizon_px):
        calls.append((image, horizon_px))
        return [Lane(np.full((2, 2), horizon_px))]

    ahead = LookAhead(detect)
    for image, horizon_px in [("a", 100), ("b", 100), ("c", 120), ("d", 120)]:
        (lane,) = ahead.settle(image, horizon_px, ahead.guess(image)).lanes
        assert lane.points[0, 0] == horizon_px
    assert calls == [("a", 100), ("b", 100), ("c", 100), ("c", 120), ("d", 120)]
