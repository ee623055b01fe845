import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.files import atomic_path
from tpdnet_core.geometry import every_xs_at, left_to_right, xs_at


def test_a_lane_has_no_x_beyond_its_ends():
    xs = xs_at(np.array([[10.0, 100], [30, 50]]), np.array([101.0, 100, 75, 49]))
    np.testing.assert_array_equal(xs, [np.nan, 10, 20, np.nan])


@pytest.mark.parametrize("seed", range(20))
def test_pieces_of_converging_lanes_are_ordered_whatever_rows_they_cover(seed):
    rng = np.random.default_rng(seed)
    lanes = []
    for spread in (-3, -1, 0.2, 1, 3):
        below_horizon = np.linspace(*sorted(rng.uniform(10, 400, 2), reverse=True), 9)
        lanes.append(Lane(np.c_[640 + spread * below_horizon, 300 + below_horizon]))
    assert left_to_right([lanes[i] for i in rng.permutation(5)]) == lanes


def test_an_interrupted_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    (tmp_path / "a.txt").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), atomic_path(tmp_path / "a.txt", replace=True) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("seed", range(20))
def test_all_lanes_at_once_give_what_each_gives_alone(seed):
    rng = np.random.default_rng(seed)
    lanes = [
        Lane(rng.uniform(-200, 4000, (count, 2))) for count in rng.choice([0, 1, 2, 3, 40], rng.integers(8))
    ]
    ys = np.concatenate([rng.uniform(-300, 4100, 50), *(lane.points[:2, 1] for lane in lanes)])
    expected = np.reshape([xs_at(lane.points, ys) for lane in lanes], (-1, len(ys)))
    np.testing.assert_allclose(every_xs_at(lanes, ys), expected, atol=1e-2)
