import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.geometry import xs_at
from tpdnet_core.inference.preprocess import View
from tpdnet_core.training.schedule import Schedule
from tpdnet_core.training.targets import encode, round_trip


def random_road(rng, width, height, count=8):
    nearness = np.linspace(1, 0.1, 60)
    horizon, bend = rng.uniform(0.1, 0.6), rng.uniform(-0.1, 0.1)
    ys = (horizon + (1 - horizon) * nearness) * (height - 1)
    spreads = np.linspace(-0.9, 0.9, count) + rng.uniform(-0.05, 0.05, count)
    return [Lane(np.c_[(0.5 + s * nearness + bend * (1 - nearness) ** 2) * (width - 1), ys]) for s in spreads]


@pytest.mark.parametrize("size", [(548, 412), (1280, 720), (1640, 590), (3840, 2160), (720, 1280)])
@pytest.mark.parametrize("seed", range(4))
def test_labels_survive_encode_and_decode(size, seed):
    width, height = size
    lanes = random_road(np.random.default_rng(seed), width, height)
    decoded = round_trip(lanes, width, height)
    assert len(decoded) == len(lanes)
    for lane, back in zip(lanes, decoded, strict=True):
        x, y = back.points.T
        assert np.abs(xs_at(lane.points, y) - x).max() < width / 800
        assert y[-1] == pytest.approx(lane.points[-1, 1], abs=height / 1000)
        assert (np.diff(y) < 0).all()
        assert min(x[0], width - 1 - x[0], height - 1 - y[0]) < width / 200, "starts at the image's edge"


def test_a_short_label_is_extended_to_the_bottom_and_a_flat_one_gives_no_target():
    short, flat = Lane(np.array([[300.0, 200], [350, 150]])), Lane(np.array([[0.0, 100], [700, 100]]))
    (target,) = encode([short, flat], View(800, 320), 319 / 799)
    assert (target.start_y, target.start_x * 799, target.theta) == pytest.approx((0, 181, 0.25))
    assert target.length == pytest.approx((319 - 150) / 319)


def test_sources_are_mixed_by_weight_and_each_shows_all_its_frames_in_turn():
    draws = [Schedule([7, 300], [3, 1], seed=0)[n] for n in (5, 1205)]
    schedule = Schedule([7, 300], [3, 1], seed=0)
    assert draws == [schedule[5], schedule[1205]]
    small, large = (
        [index for source, index in map(schedule.__getitem__, range(1200)) if source == s] for s in (0, 1)
    )
    assert sorted(large) == list(range(300))
    assert sorted(small[:7]) == sorted(small[7:14]) == list(range(7))
    assert small[:7] != small[7:14]
