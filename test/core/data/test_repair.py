import numpy as np
import pytest

from tpdnet_core.data.formats.annotation import Shape
from tpdnet_core.data.repair import to_lanes
from tpdnet_core.geometry import xs_at
from tpdnet_core.lane import LaneColour, LaneType

GOOD = [(100, 300), (150, 200), (180, 100)]


def repaired(*shapes):
    lanes, problems = to_lanes(
        [s if isinstance(s, Shape) else Shape(np.array(s, float)) for s in shapes], 640, 360
    )
    return lanes, " | ".join(f"{problem.outcome}: {problem.cause}" for problem in problems)


@pytest.mark.parametrize(
    ("points", "said"),
    [
        (GOOD, ""),
        (GOOD[::-1], ""),
        ([GOOD[0], *GOOD], "repaired: a point is repeated"),
        ([*GOOD[:2], (np.nan, 150), GOOD[2], (3, np.inf)], "repaired: a point is not a finite number"),
        ([*GOOD, (190, 100)], "repaired: points of a line share a row"),
        ([*GOOD, (220, 140)], "repaired: a line turns back; only its nearest stretch is kept"),
        ([(220, 140), *GOOD[::-1]], "repaired: a line turns back; only its nearest stretch is kept"),
        ([*GOOD, (220, 140), (260, 50)], "repaired: a line turns back; only its nearest stretch is kept"),
    ],
)
def test_unambiguous_faults_are_repaired_and_named(points, said):
    (lane,), problems = repaired(points)
    np.testing.assert_array_equal(lane.points, GOOD)
    assert problems == said


@pytest.mark.parametrize(
    ("shape", "cause"),
    [
        ([(5, 5)], "fewer than two points"),
        ([(5, 5), (5, 5)], "fewer than two points"),
        (np.empty((0, 2)), "fewer than two points"),
        ([(0, 200), (600, 203)], "lies flat"),
        ([(700, 300), (900, 100)], "outside the image"),
        (Shape(np.array(GOOD, float) + 50, "Stop line"), "not a lane line"),
        (Shape(np.array(GOOD[:2], float), kind="rectangle"), "a rectangle"),
        (Shape(np.array([(50.0, 350), (600, 350), (320, 120)]), kind="polygon"), "an area"),
        (Shape(np.array([(50.0, 150), (53, 150), (58, 142), (55, 142)]), kind="polygon"), "too short"),
    ],
)
def test_the_rest_is_left_out_and_named(shape, cause):
    lanes, problems = repaired(shape, GOOD)
    assert len(lanes) == 1
    assert problems.startswith("left out") and cause in problems


def test_eight_lanes_and_a_narrow_fork_are_all_kept_but_a_twin_is_not():
    eight = [[(80 * i, 350), (290 + 8 * i, 150)] for i in range(8)]
    lanes, problems = repaired(*eight, [(0, 350), (295, 150)], eight[3])
    assert len(lanes) == 9
    assert problems == "repaired: a line is drawn twice"


def road_x(ys, offset, bend):
    return 320 + offset * (ys - 120) + bend / (ys - 120)


def paint(near_m, far_m, offset, bend, name="", group=None):
    ys = 120 + 1150 / np.linspace(near_m, far_m, 60)
    sides = [np.column_stack([road_x(ys, offset + half, bend), ys]) + 0.0 for half in (-0.04, 0.04)]
    return Shape(np.vstack([sides[0], sides[1][::-1]]), name, "polygon", group)


@pytest.mark.parametrize("seed", range(20))
def test_dashes_of_four_lines_become_four_smooth_lines(seed):
    rng = np.random.default_rng(seed)
    offsets, bend = np.array([-3.3, -1.1, 1.1, 3.3]) + rng.uniform(-0.5, 0.5), rng.uniform(-500, 500)
    starts = rng.uniform(11, 15, 4)
    dashes = [
        paint(z, z + 3, o, bend)
        for o, first in zip(offsets, starts, strict=True)
        for z in first + 8 * np.arange(3)
    ]
    lanes, problems = repaired(*(dashes[i] for i in rng.permutation(len(dashes))))
    assert (len(lanes), problems) == (4, "")
    for lane, offset, first in zip(lanes, offsets, starts, strict=True):
        xs, ys = lane.points.T
        assert ys[[0, -1]] == pytest.approx(120 + 1150 / np.array([first, first + 19]))
        assert np.abs(xs - road_x(ys, offset, bend)).max() < 2


def test_a_slanted_end_does_not_hook_the_line():
    cut_by_the_edge = Shape(np.array([(0.0, 330), (0, 300), (285, 150), (295, 150)]), kind="polygon")
    (lane,), _ = repaired(cut_by_the_edge)
    ys = np.array([310.0, 250, 160])
    middles = (285 * (300 - ys) / 150 + 295 * (330 - ys) / 180) / 2
    assert xs_at(lane.points, ys) == pytest.approx(middles, abs=3)


def test_a_double_line_is_one_and_a_dash_beside_it_pulls_no_kink():
    (double,), _ = repaired(paint(5, 30, 1.0, 0, "solid"), paint(5, 30, 1.16, 0, "solid"))
    assert double.points[:, 0] == pytest.approx(road_x(double.points[:, 1], 1.08, 0), abs=0.5)
    (mixed,), _ = repaired(paint(5, 30, 1.0, 0, "solid"), paint(7, 9, 1.16, 0, "dashed"))
    assert mixed.points[:, 0] == pytest.approx(road_x(mixed.points[:, 1], 1.0, 0), abs=0.5)
    assert (double.type, mixed.type) == (LaneType.SOLID, LaneType.UNKNOWN)


def test_labels_overrule_geometry():
    assert len(repaired(paint(5, 7, 0, 0, "left"), paint(9, 14, 0, 0, "right"))[0]) == 2
    assert len(repaired(paint(5, 7, -1, 0), paint(9, 14, 1, 0))[0]) == 2
    assert len(repaired(paint(5, 7, -1, 0, group=1), paint(9, 14, 1, 0, group=1))[0]) == 1


def test_a_kerb_is_never_joined_to_the_paint_beside_it():
    lanes, _ = repaired(paint(5, 30, 1.0, 0, "yellow"), paint(5, 30, 1.16, 0, "kerb"))
    assert [(lane.type, lane.colour) for lane in lanes] == [
        (LaneType.UNKNOWN, LaneColour.YELLOW),
        (LaneType.EDGE, LaneColour.UNKNOWN),
    ]


@pytest.mark.filterwarnings("error")
def test_scribbles_give_only_sound_lanes():
    rng = np.random.default_rng(0)
    found = 0
    for _ in range(300):
        shapes = [
            Shape(rng.integers(0, 4, (rng.integers(0, 8), 2)) * rng.choice([0.3, 5, 100], 2), kind=kind)
            for kind in rng.choice(["polygon", "polyline"], 4)
        ]
        for lane in repaired(*shapes)[0]:
            found += 1
            assert np.isfinite(lane.points).all() and (np.diff(lane.points[:, 1]) < 0).all()
    assert found > 100
