import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.framing import Framing
from tpdnet_core.inference.carry_on import carried_on
from tpdnet_core.inference.preprocess import View
from tpdnet_core.lane import Evidence


def test_the_window_is_measured_in_the_roads_depth():
    assert View.on_road(np.empty((590, 1640, 3)), Framing(800, 280, 380)) == View(1040, 388, 255, 560)


def test_any_framing_gives_a_view_inside_any_image():
    rng = np.random.default_rng(0)
    for _ in range(2000):
        width, height = np.exp(rng.uniform(0, 8.3, 2)).astype(int).tolist()
        framing = Framing(*(rng.uniform(-3, 4, 3) * (width, height, height)).tolist())
        view = View.on_road(np.broadcast_to(0, (height, width, 3)), framing)
        assert 0 <= view.left_px < view.right_px <= width
        assert 0 <= view.top_px < view.bottom_px <= height
        points = rng.uniform(0, 4000, (3, 2))
        assert view.to_pixels(view.to_unit(points)) == pytest.approx(points)


@pytest.mark.parametrize(("slope", "end"), [(-1.0, (491, 589)), (4.0, (1639, 489.75)), (-4.0, (0, 480))])
def test_a_line_is_carried_on_to_the_images_edge_as_not_seen(slope, end):
    ys = np.linspace(380, 290, 30)
    evidence = Evidence(ys[::-1], np.ones(30), np.full(30, 3.0))
    lane = carried_on(Lane(np.c_[800 + slope * (ys - 280), ys], evidence=evidence), 1640, 590)
    assert lane.points[0] == pytest.approx(end)
    assert lane.points[:, 0] == pytest.approx(800 + slope * (lane.points[:, 1] - 280))
    assert lane.seen.tolist() == (lane.points[:, 1] <= 380).tolist()
    assert lane.std_px[0] > 2 * lane.std_px[-1]
