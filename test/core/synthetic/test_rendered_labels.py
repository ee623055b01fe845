"""Labels are projected forward and paint is traced backward from the pixels, so each checks the other."""

from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core.geometry import xs_at
from tpdnet_core.lane import LaneType
from tpdnet_core.road.camera import Camera, Lens, Mounting
from tpdnet_core.synthetic.course import Course, random_course
from tpdnet_core.synthetic.exact_labels import framing_of, label_edges, label_view
from tpdnet_core.synthetic.scene.backdrop import random_backdrop
from tpdnet_core.synthetic.scene.bonnet import random_bonnet
from tpdnet_core.synthetic.scene.layout import Branch, Layout, painted_lines, random_layout
from tpdnet_core.synthetic.scene.panels import Layer, Panel, Sprite, facing
from tpdnet_core.synthetic.scene.surface import random_surface
from tpdnet_core.synthetic.scene.weather import random_weather
from tpdnet_core.synthetic.scene.windscreen import Windscreen
from tpdnet_core.synthetic.scene.world import Scene
from tpdnet_core.synthetic.view import HORIZON_RANGE, Optics, Pose, RoadView, random_camera

CAMERA, MOUNTING = Camera.pinhole(640, 360, 70), Mounting(1.5, pitch_rad=0.08)


def road(styles, borders_m=(1.8, -1.8)):
    borders_m = np.array(borders_m)
    lines = painted_lines(np.random.default_rng(0), "highway", borders_m, styles, None, wear=0)
    return Layout(
        "highway", borders_m, tuple(replace(line, studs=False, black_tails=False) for line in lines)
    )


def scene_of(layout, camera=CAMERA):
    """Grey ground without texture, in plain light."""
    rng = np.random.default_rng(0)
    surface = random_surface(rng, layout)
    surface = replace(
        surface, profile=np.full_like(surface.profile, 60), grit=0, blotches=0, streaks=0, slab_m=0
    )
    weather = random_weather(rng, "overcast", street_lights=False)
    weather = replace(weather, ground_gain=np.ones(3), visibility_m=1e6, sheen=0, smear_m=0)
    return Scene(layout, surface, weather, random_backdrop(rng, weather, city=False), Optics(camera))


def paint_of(scene, view):
    return scene.render(view, [])[..., 1].astype(float) - 60


@pytest.mark.parametrize("seed", range(16))
def test_labels_lie_on_the_middle_of_the_paint(seed):
    rng = np.random.default_rng(seed)
    camera, mounting = random_camera(rng, 480, int(rng.choice([172, 270, 360])))
    course, pose = random_course(rng, 80), Pose(rng.uniform(0, 900), rng.normal(0, 0.4), rng.normal(0, 0.03))
    layout = road(["solid", "solid"])
    errors_px = []
    for line in layout.lines:
        line = replace(line, branches=seed % 4 == 0)
        scene = scene_of(replace(layout, lines=(line,), branch=Branch(-1, pose.s_m + 5, 0.08)), camera)
        view = RoadView(scene.optics.canvas, mounting, course, pose)
        paint, (label,) = paint_of(scene, view), label_view(scene, view, pose.t_m)
        points = label.lane.points
        rows = np.arange(int(points[-1, 1]) + 4, int(points[0, 1]) - 1)
        for row, x in zip(rows, xs_at(points, rows), strict=True):
            weights = np.where(paint[row] > 3, paint[row], 0)
            if not weights[0] and not weights[-1]:
                assert paint[row, round(x)] > 15
                slope = np.diff(xs_at(points, np.array([row - 0.5, row + 0.5])))[0]
                errors_px.append((np.average(np.arange(480), weights=weights) - x) / np.hypot(1, slope))
    assert len(errors_px) > 20
    assert np.abs(errors_px).max() < 0.5


@pytest.mark.parametrize("radius_m", [10, -10, 15, -25])
def test_labels_follow_the_paint_round_a_tight_bend(radius_m):
    camera = Camera.pinhole(640, 360, 100)
    scene, view = (
        scene_of(road(["solid", "solid"]), camera),
        RoadView(camera, MOUNTING, Course(1 / radius_m), Pose()),
    )
    paint, labels = paint_of(scene, view), label_view(scene, view, 0)
    assert len(labels) == 2
    for label in labels:
        x_m, y_m, _ = label.local_m.T
        on_circle = x_m < 0.6 * abs(radius_m)
        assert np.abs(np.hypot(x_m, y_m - radius_m) - abs(radius_m))[on_circle] == pytest.approx(
            1.8, abs=0.03
        )
        x, y = label.lane.points[x_m < 12].round().astype(int).T
        assert len(x) > 5
        assert (paint[y, x] > 40).all()


def test_a_kerb_is_an_edge_unless_a_painted_line_stands_for_it():
    scene, view = scene_of(road(["solid", "solid"])), RoadView(CAMERA, MOUNTING, Course(), Pose())
    scene = replace(scene, surface=replace(scene.surface, kerbs_m={1: 2.2, -1: -4.0}))
    (edge,) = label_edges(scene, view)
    assert edge.type == LaneType.EDGE
    assert CAMERA.to_ground(edge.points, MOUNTING)[:, 1] == pytest.approx(-4, abs=0.01)


def test_traffic_and_the_bonnet_hide_the_road_and_scenery_does_not():
    rng, scene = np.random.default_rng(0), scene_of(road(["solid", "solid"]))
    bonnet = random_bonnet(rng, np.ones(3), np.full(3, 200.0), 640, 80)
    scene = replace(scene, windscreen=Windscreen(np.zeros((4, 4, 4), np.uint8), bonnet, None))
    view, box = RoadView(CAMERA, MOUNTING, Course(), Pose()), Sprite(np.full((8, 8, 3), 90))
    car, wall = (
        Panel(facing(12, 0, 2, 1.4), box, Layer.TRAFFIC, 12),
        Panel(facing(12, 5, 2, 1.4), box, Layer.ROADSIDE, 12),
    )
    _, hidden = scene.render_with_mask(view, [car, wall])
    x, y = CAMERA.to_pixels(np.array([(12, 0, 0.7), (12, 5, 0.7), (9, 0, 0)]), MOUNTING).astype(int).T
    assert hidden[y, x].tolist() == [255, 0, 0]
    framing = framing_of(scene, view)
    assert framing[:2] == pytest.approx((319.5, CAMERA.horizon_px(MOUNTING)))
    assert (hidden[int(framing.near_px) - 8, 320], hidden[int(framing.near_px) + 8, 320]) == (0, 255)


@pytest.mark.parametrize("lens", [Lens(), Lens((-0.25, 0.04))])
def test_a_panel_appears_where_the_camera_projects_it(lens):
    camera, mounting = replace(CAMERA, lens=lens), Mounting(1.4, 0.04, 0.1, -0.05, x_m=1.2, y_m=0.3)
    scene = scene_of(road(["solid", "solid"]), camera)
    view = RoadView(scene.optics.canvas, mounting, Course(), Pose())
    red = Sprite(np.full((16, 16, 3), (0, 0, 255)))
    image = scene.render(view, [Panel(facing(9, -4, 0.3, 0.9, 0.6), red, Layer.TRAFFIC, 9, glows=True)])
    rows, columns = np.nonzero((image[..., 2] > 160) & (image[..., 1] < 60))
    expected = camera.to_pixels(np.array([9, -4, 0.75]), mounting)
    assert (columns.mean(), rows.mean()) == pytest.approx(expected, abs=0.7)


def test_one_label_runs_through_gaps_and_between_the_stripes_of_a_double_line():
    scene = scene_of(road(["double", "dashed"]))
    view = RoadView(CAMERA, MOUNTING, Course(), Pose())
    paint = paint_of(scene, view)
    double, dashed = (label.lane for label in label_view(scene, view, 0))
    assert (double.type, dashed.type) == (LaneType.SOLID, LaneType.DASHED)
    x, y = double.points[3].round().astype(int)
    assert paint[y, x] < 10 < 100 < min(paint[y, x - 30 : x].max(), paint[y, x : x + 30].max())
    under = paint[tuple(dashed.points.round().astype(int).T[::-1])]
    assert under.min() < 5 < 60 < under.max()
    assert dashed.points[0, 1] > 355


def test_three_lines_are_labelled_on_each_side():
    scene = scene_of(road(["solid"] * 8, np.arange(3.5, -4, -1) * 3))
    labels = label_view(scene, RoadView(CAMERA, MOUNTING, Course(), Pose()), 0)
    assert [label.lane.position for label in labels] == [-3, -2, -1, 1, 2, 3]


def test_labels_end_with_the_paint_and_before_a_crest():
    layout = road(["solid", "solid"])
    ended = replace(layout, lines=tuple(replace(line, end_m=20) for line in layout.lines))
    labels = label_view(scene_of(ended), RoadView(CAMERA, MOUNTING, Course(), Pose()), 0)
    assert [label.local_m[-1, 0] for label in labels] == pytest.approx([20, 20], abs=0.3)
    view = RoadView(CAMERA, MOUNTING, Course(hill_m=6, hill_length_m=300, hill_phase_rad=np.pi / 2), Pose())
    farthest_m = [label.local_m[-1, 0] for label in label_view(scene_of(layout), view, 0)]
    assert 20 < min(farthest_m) <= max(farthest_m) < view.crest_x_m < 45


def test_random_cameras_and_roads_span_their_ranges():
    rng = np.random.default_rng(0)
    cameras = [random_camera(rng, 640, 360) for _ in range(300)]
    horizons = [camera.horizon_px(replace(mounting, yaw_rad=0)) / 360 for camera, mounting in cameras]
    assert (min(horizons), max(horizons)) == pytest.approx(HORIZON_RANGE, abs=0.03)
    layouts = [random_layout(rng, setting) for setting in ("highway", "city", "country") for _ in range(300)]
    assert {len(layout.lines) for layout in layouts} == set(range(9))
    assert {np.sign(layout.branch.slope) for layout in layouts if layout.branch} == {-1, 1}
