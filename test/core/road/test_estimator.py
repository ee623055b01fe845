import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.road.camera import Camera, Lens, Mounting

LENSES = [Lens(), Lens((-0.3, 0.1, 0.001, -0.001)), Lens((-0.03, 0.005), fisheye=True)]


@pytest.mark.parametrize("seed", range(15))
def test_exact_lines_give_the_ego_lane_on_any_rig_despite_a_wrong_pitch(make_rig, seed):
    uniform = np.random.default_rng(seed).uniform
    camera = Camera.pinhole(1280, 720, uniform(55, 100), LENSES[seed % 3])
    mounting = Mounting(
        *uniform((1.1, -0.04, -0.03, -0.05, 0, -0.5, -0.4), (2.6, 0.04, 0.15, 0.05, 3, 0.5, 0))
    )
    offset, heading, curvature, pitch, width = uniform(
        (-1, -0.05, -0.008, -0.04, 3), (1, 0.05, 0.008, 0.04, 4)
    )
    lines_m = width * np.array([1.5, 0.5, -0.5])
    rig = make_rig(camera, mounting, fps=10)
    for _ in range(4):
        road = rig.drive(lines_m, offset=offset, heading=heading, curvature=curvature, pitch=pitch).road
    assert [lane.position for lane in road.lanes] == [-2, -1, 1]
    assert road.pitch_rad == pytest.approx(mounting.pitch_rad + pitch, abs=0.003)
    assert road.ground_z_m == mounting.ground_z_m
    assert road.ego.offset_m == pytest.approx(offset, abs=min(road.ego.offset_std_m, 0.12))
    assert road.ego.heading_rad == pytest.approx(heading, abs=0.02)
    assert road.ego.curvature_per_m == pytest.approx(curvature, abs=2e-3)
    assert road.ego.width_m == pytest.approx(width, abs=0.05)


@pytest.mark.parametrize(("scale", "radius_m"), [(1, 25), (1, -40), (0.1, 3)])
def test_tight_curves_and_toy_cars(make_rig, scale, radius_m):
    rig = make_rig(Camera.pinhole(640, 480, 90), Mounting(1.4 * scale, pitch_rad=0.2))
    ego = rig.drive((1.7 * scale, -1.7 * scale), curvature=1 / radius_m, pitch=0.01).road.ego
    assert ego.curvature_per_m == pytest.approx(1 / radius_m, rel=0.03)
    assert ego.width_m == pytest.approx(3.4 * scale, rel=0.02)
    assert (ego.centerline_m[0, 0], ego.centerline_m[-1, 0]) == (ego.near_m, ego.far_m)
    radii_m = np.hypot(*(ego.centerline_m - (0, radius_m)).T)
    np.testing.assert_allclose(radii_m, abs(radius_m), atol=0.1 * scale)


def swing_errors_m(rig):
    errors = []
    for pitch in np.radians(1) * np.sin(np.arange(90) / rig.fps * 2 * np.pi):
        lanes = rig.drive(pitch=pitch).road.lanes
        errors += [
            abs(np.interp(30, *lane.points_m.T) - y)
            for lane, y in zip(lanes, (5.4, 1.8, -1.8, -5.4), strict=True)
        ]
    return errors


@pytest.mark.parametrize("fps", [10, 30])
def test_pitch_follows_a_swing_of_one_degree_at_one_hertz(make_rig, fps):
    assert np.percentile(swing_errors_m(make_rig(fps=fps, noise_px=1.5)), 95) < 0.15
    assert np.percentile(swing_errors_m(make_rig(fps=fps, refine_pitch=False)), 95) > 0.5


@pytest.mark.parametrize(("others_m", "fork_m"), [((5.4, 1.8, -1.8), -5.4), ((5.4, 1.8), -1.8)])
def test_a_fork_keeps_its_course_and_does_not_pass_for_pitch(make_rig, others_m, fork_m):
    rig = make_rig(noise_px=1.5)
    for fork in np.minimum(np.linspace(0, 0.1, 60), 0.05):
        road = rig.show([*map(rig.line, others_m), rig.line(fork_m, fork=-fork)]).road
    assert road.pitch_rad == pytest.approx(rig.mounting.pitch_rad, abs=0.002)
    at_30_m = [np.interp(30, *lane.points_m.T) for lane in road.lanes]
    assert at_30_m == pytest.approx([*others_m, fork_m - 1.1], abs=0.2)


@pytest.mark.parametrize("noise_px", [0, 3])
def test_a_change_of_width_is_followed(make_rig, noise_px):
    rig = make_rig(noise_px=noise_px)
    for right_m in np.interp(np.arange(105), (30, 60), (-1.8, -1.2)):
        road = rig.drive((5.4, 1.8, right_m)).road
    assert (road.ego.width_m, road.ego.offset_m) == pytest.approx((3.0, 0.3), abs=0.08)


def test_a_bump_and_a_sudden_bend_are_followed(make_rig):
    rig = make_rig(Camera.pinhole(1280, 720, 90))
    for step in range(60):
        shape = {"pitch": 0.03 * (step >= 15), "curvature": np.interp(step, (20, 50), (0, 1 / 40))}
        road = rig.drive((1.8, -1.8), **shape).road
        if step >= 18:
            assert road.pitch_rad == pytest.approx(rig.mounting.pitch_rad + 0.03, abs=0.008)
            assert road.ego.offset_m == pytest.approx(0, abs=0.15)
    assert road.ego.curvature_per_m == pytest.approx(1 / 40, rel=0.15)


def test_a_learnt_mounting_error_outlasts_the_second_line(make_rig):
    rig = make_rig(fps=10)
    for lines_m in [(1.8, -1.8)] * 10 + [(1.8,)] * 50:
        road = rig.drive(lines_m, pitch=0.02).road
    assert np.interp(30, *road.lanes[0].points_m.T) == pytest.approx(1.8, abs=0.05)


def test_the_valid_range_is_where_both_lines_are_seen(make_rig):
    rig = make_rig()
    right = rig.line(-1.8).points
    ahead_m = rig.camera.to_ground(right, rig.mounting)[:, 0]
    ego = rig.show([rig.line(1.8), Lane(right[(ahead_m > 8) & (ahead_m < 20)])]).road.ego
    assert (ego.near_m, ego.far_m) == pytest.approx((8, 20), rel=0.04)


@pytest.mark.parametrize(
    ("lines_m", "reason"),
    [
        ((), "left or right"),
        ((5.4, 1.8), "on the right"),
        ((5.4, -1.8), "7.2 m apart"),
        ((0.2, -0.2), "only 0.40"),
    ],
)
def test_no_ego_lane_has_a_reason(make_rig, lines_m, reason):
    road = make_rig(tracking=False).drive(lines_m).road
    assert road.ego is None
    assert reason in road.no_ego_reason
    assert len(road.lanes) == len(lines_m)


def test_sides_are_the_vehicles_not_the_cameras(make_rig):
    road = make_rig(mounting=Mounting(1.4, y_m=0.8)).drive((4.0, 0.4, -3.2)).road
    assert [lane.position for lane in road.lanes] == [-2, -1, 1]


@pytest.mark.filterwarnings("error")
def test_arbitrary_detections_give_finite_results(make_rig):
    rng = np.random.default_rng(0)
    rig = make_rig(Camera.pinhole(640, 360, 90, Lens((-0.3,))))
    for _ in range(150):
        lanes = []
        for count in rng.choice([2, 3, 30], rng.integers(6)):
            ys = np.linspace(*sorted(rng.uniform(0, 359, 2), reverse=True), count)
            lanes.append(Lane(np.stack([np.linspace(*rng.uniform(0, 639, 2), count), ys], axis=1)))
        for _ in range(rng.integers(1, 4)):
            result = rig.show(lanes)
            assert all(np.isfinite(lane.points).all() for lane in result.lanes)
            assert all((np.diff(lane.points_m[:, 0]) > 0).all() for lane in result.road.lanes)
            assert np.isfinite(
                [result.road.pitch_rad, *(c for lane in result.road.lanes for c in lane.cubic)]
            ).all()
            if ego := result.road.ego:
                assert np.isfinite([ego.offset_m, ego.curvature_per_m, *ego.centerline_m.ravel()]).all()
