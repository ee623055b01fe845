import math

import numpy as np
import pytest

from tpdnet_core.geometry import row_ys
from tpdnet_core.lane import Lane
from tpdnet_core.metrics.topology import TopologyCounts, topology_counts


def line(near_x, far_x, near_y=319, far_y=100):
    return Lane(np.array([[near_x, near_y], [far_x, far_y]], float))


@pytest.mark.parametrize(
    ("lanes", "expected"),
    [
        ([line(100, 350), line(400, 400), line(700, 450)], (2, 2, 0)),
        ([line(100, 500), line(700, 300)], (1, 0, 1)),
        ([line(700, 450), line(100, 350)], (1, 0, 0)),
        ([line(400, 300), line(400, 500)], (1, 0, 0)),
        ([line(100, 200, 319, 200), line(700, 450, 202, 100)], (0, 0, 0)),
    ],
    ids=["ordered", "crossing", "swapped", "touching", "one shared row"],
)
def test_pairs(lanes, expected):
    counts = topology_counts(lanes, 800, 320)
    assert (counts.pairs, counts.ordered_pairs, counts.crossing_pairs) == expected


@pytest.mark.parametrize("size", [(800, 320), (1920, 1080)])
def test_se_is_the_second_difference_in_an_800_wide_frame(size):
    parabola = Lane(np.column_stack([0.1 * np.arange(72) ** 2 * size[0] / 800, row_ys(size[1])]))
    assert topology_counts([parabola], *size).se_px2 == pytest.approx(0.2**2)
    assert topology_counts([parabola, line(600, 700)], *size).se_px2 == pytest.approx(0.2**2 / 2)


def test_counts_are_summed_before_dividing_and_nothing_is_nan():
    nothing = topology_counts([], 800, 320)
    assert all(map(math.isnan, (nothing.loa, nothing.lcr, nothing.se_px2)))
    total = nothing + TopologyCounts(3, 3, 0) + TopologyCounts(1, 0, 1)
    assert (total.loa, total.lcr) == (0.75, 0.25)
