import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.config import AugmentConfig
from tpdnet_core.geometry import xs_at
from tpdnet_core.inference.preprocess import View
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.training.augment import change_light, move_camera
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


@pytest.mark.parametrize("seed", range(10))
def test_augmented_labels_stay_on_their_paint(seed):
    rng = np.random.default_rng(seed)
    lanes = random_road(rng, 640, 360, count=5)[1:4]
    painted = draw_lanes(np.zeros((360, 640, 3), np.uint8), lanes)
    config = AugmentConfig(shear=0.25, bend=0.2, horizon_share=(0.1, 0.7) if seed % 2 else None, degrade=1)
    image, moved = move_camera(painted, lanes, (896, 448), config, rng)
    x, y = np.concatenate([lane.points[5:-5] for lane in moved]).round().astype(int).T
    seen = (x >= 0) & (x < 896) & (y >= 0) & (y < 448)
    assert seen.sum() > 50
    assert (image[y[seen], x[seen]].max(axis=1) > 100).mean() > 0.95
    relit = change_light(image, config, rng)
    assert (relit.shape, relit.dtype) == (image.shape, np.uint8)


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
