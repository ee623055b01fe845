import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.framing import Framing
from tpdnet_core.inference.nearer_stripe import on_nearer_stripe


@pytest.mark.parametrize(
    ("middle", "stripes", "expected"),
    [
        (-1.4, (-1.6, -1.2), -1.2),
        (1.4, (1.25, 1.55), 1.25),
        (1.4, (1.33, 1.47), 1.4),  # a narrow pair
        (1.4, (1.4,), 1.4),
        (1.4, (1.4, 1.75), 1.4),  # already on a stripe
        (1.4, (), 1.4),
        (0.0, (-0.2, 0.2), 0.0),  # under the vehicle
    ],
)
def test_a_wide_double_line_bounds_the_lane_at_its_nearer_stripe(middle, stripes, expected):
    ys, xs = np.mgrid[:300, :800]
    image = np.random.default_rng(0).integers(70, 90, (300, 800, 3), np.uint8)
    for slope in stripes:
        image[np.abs(xs - 400 - slope * (ys - 100)) < 0.04 * (ys - 100)] = (60, 190, 220)
    rows = np.linspace(299, 110, 40)
    lane = on_nearer_stripe(Lane(np.c_[400 + middle * (rows - 100), rows]), image, Framing(400, 100, 299))
    assert (lane.points[:, 0] - 400) / (rows - 100) == pytest.approx(expected, abs=0.03)
