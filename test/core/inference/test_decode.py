import numpy as np
import pytest

from tpdnet_core import LaneType
from tpdnet_core.config import CropConfig, DecodeConfig, ModelConfig
from tpdnet_core.config_files import load_config
from tpdnet_core.inference.decode import decode
from tpdnet_core.inference.preprocess import View, to_input
from tpdnet_core.inference.proposals import Proposals
from tpdnet_core.lane import LaneColour


def proposal(bottom_px, top_px, confidence=0.9, dashed=0.5, start=0.0, end=0.6):
    return np.r_[confidence, dashed, start, end, np.linspace(bottom_px, top_px, 72) / 799]


def lanes_of(*proposals, **settings):
    return decode(Proposals.unpack(np.stack(proposals)), View(800, 320), DecodeConfig(**settings), 319 / 799)


def test_duplicates_and_weak_candidates_go_and_the_rest_is_ordered():
    lanes = lanes_of(
        proposal(600, 400), proposal(200, 400, 0.7), proposal(205, 400, 0.8), proposal(20, 400, 0.3)
    )
    assert [(round(lane.points[0, 0]), lane.confidence) for lane in lanes] == [(205, 0.8), (600, 0.9)]


def test_a_narrow_fork_survives_the_defaults_but_not_a_benchmarks_settings():
    fork = proposal(300, 300), proposal(300, 400, 0.8)
    assert len(lanes_of(*fork)) == 2
    assert len(lanes_of(*fork, nms_gap_px=50)) == 1
    assert len(lanes_of(*fork, max_lanes=1)) == 1


def test_the_gap_across_a_shallow_lane_is_smaller_than_along_the_row():
    shallow = proposal(0, 1300), proposal(30, 1330, 0.8)
    assert (len(lanes_of(*shallow)), len(lanes_of(*shallow, nms_across_lane=True))) == (2, 1)


def test_a_lane_is_extended_down_to_the_edge():
    bottom, side = lanes_of(proposal(-100, 400, start=0.4), proposal(500, 400, start=0.3))[::-1]
    assert bottom.points[0] == pytest.approx([500, 319])
    assert side.points[0] == pytest.approx([0, 319 * 0.8])


def test_the_type_is_unknown_when_unsure():
    lanes = lanes_of(*(proposal(x, x, dashed=p) for x, p in [(100, 0.1), (300, 0.6), (500, 0.9)]))
    assert [lane.type for lane in lanes] == [LaneType.SOLID, LaneType.UNKNOWN, LaneType.DASHED]


def detailed(bottom_px, top_px, exists=0.9, quality=0.8, edge=0.0, yellow=0.0, double=0.5, hidden_rows=0):
    seen, error = np.arange(72) >= hidden_rows, np.linspace(8, 2, 72) / 799
    return np.r_[proposal(bottom_px, top_px, exists), quality, edge, yellow, double, 0.5, 0.7, 0, seen, error]


def test_a_line_that_surely_exists_is_kept_however_poorly_it_is_placed():
    lanes = lanes_of(detailed(200, 400, quality=0.2), detailed(600, 400, exists=0.3, quality=0.9))
    assert [(round(lane.points[0, 0]), lane.confidence) for lane in lanes] == [(200, 0.9)]


def test_the_best_placed_candidates_give_the_course_at_any_threshold():
    candidates = detailed(200, 400, 0.45, quality=0.9), detailed(210, 400, 0.95, quality=0.3)
    (low,), (high,) = (lanes_of(*candidates, confidence=threshold) for threshold in (0.2, 0.9))
    assert low.points == pytest.approx(high.points)
    assert (high.points[0, 0], high.confidence) == pytest.approx((200, 0.95), abs=0.1)


def test_the_flat_lines_of_a_low_camera_stay_apart():
    """They lie 3 and 9 camera heights to the left."""
    near, far = (detailed(400 - 0.7 * 319 * left, 400 + 0.3 * 319 * left) for left in (3, 9))
    assert len(lanes_of(far, near, nms_gap_px=28, nms_across_lane=True)) == 2


def test_a_line_ends_at_the_side_where_its_candidates_leave_the_image():
    (lane,) = lanes_of(detailed(2, 400, quality=0.81), detailed(-40, 400), nms_gap_px=50)
    assert lane.points[0, 0] == pytest.approx(0, abs=0.1) and (np.diff(lane.points[:, 0]) > 0).all()


def test_a_lane_says_what_it_is_and_what_was_seen():
    yellow, edge = lanes_of(
        detailed(200, 400, yellow=0.9, double=0.9, hidden_rows=10), detailed(600, 400, edge=0.8), std_scale=2
    )
    assert (yellow.colour, yellow.double) == (LaneColour.YELLOW, True)
    assert (edge.type, edge.colour, edge.double) == (LaneType.EDGE, LaneColour.UNKNOWN, None)
    assert yellow.seen.tolist() == [False] * 10 + [True] * (len(yellow.points) - 10)
    assert yellow.std_px[0] == pytest.approx(16)
    assert (np.diff(yellow.std_px) <= 0).all()


@pytest.mark.parametrize("seed", range(20))
def test_any_finite_output_decodes_to_lanes_in_the_image(seed):
    packed = np.random.default_rng(seed).uniform(-0.3, 1.3, (40, 76))
    lanes = lanes_of(*packed)
    assert lanes
    for lane in lanes:
        assert len(lane.points) >= 2
        assert (np.diff(lane.points[:, 1]) < 0).all()
        assert ((lane.points > -1e-6) & (lane.points < (799.001, 319.001))).all()


@pytest.mark.parametrize(
    ("preset", "size", "top_px"),
    [
        ("culane", (1640, 590), 270),
        ("tusimple", (1280, 720), 160),
        ("curvelanes", (2560, 1440), 640),
        ("curvelanes", (1570, 660), 180),
        ("curvelanes", (1280, 720), 368),
        ("small", (1280, 720), 0),
    ],
)
def test_each_preset_cuts_its_benchmarks_rows(preset, size, top_px):
    assert View.of(np.empty(size[::-1]), load_config([preset]).crop).top_px == top_px


def test_a_known_horizon_sets_the_crop_within_limits():
    image = np.empty((720, 1280))
    tops = [View.of(image, CropConfig(horizon_share=0.25), row).top_px for row in (-50, 360, 5000)]
    assert tops == [0, 240, 540]


@pytest.mark.parametrize("size", [(548, 412), (1920, 1080), (3840, 2160), (720, 1280)])
def test_a_spot_in_the_input_maps_back_to_where_it_was(size):
    width, height = size
    view, image = View(width, height, height // 5), np.zeros((height, width, 3), np.uint8)
    x, y = int(0.3 * width), int(0.8 * height)
    image[y - 20 : y + 21, x - 20 : x + 21] = 255
    seen = to_input(image[view.top_px :], ModelConfig().size)[..., 0].astype(float)
    centre = [np.average(np.arange(n), weights=seen.sum(axis)) for axis, n in enumerate((800, 320))]
    back = view.to_pixels(View(800, 320).to_unit(np.array(centre)))
    assert (np.abs(back - (x, y)) < (width / 800, height / 320)).all()
