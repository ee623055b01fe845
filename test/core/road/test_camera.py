from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.road.camera import Camera, Mounting

K = np.array([[900.0, 0, 652], [0, 910, 350], [0, 0, 1]])
P = np.array([[780.0, 0, 630, -93.6], [0, 790, 365, 0], [0, 0, 1, 0]])
LENSES = {
    "plumb_bob": [-0.32, 0.12, 0.002, -0.001, -0.02],
    "rational_polynomial": [0.6, -0.08, 0.001, 0.0005, 0.002, 0.95, 0.02, -0.01],
    "equidistant": [-0.04, 0.01, -0.004, 0.001],
}
MOUNTING = Mounting(1.4, roll_rad=0.02, pitch_rad=0.05, yaw_rad=-0.03, x_m=1.7, y_m=0.2, ground_z_m=-0.3)


def roi(x_offset=0, y_offset=0, width=0, height=0, do_rectify=False):
    return SimpleNamespace(
        x_offset=x_offset, y_offset=y_offset, width=width, height=height, do_rectify=do_rectify
    )


def info(model="plumb_bob", **changes):
    fields = {"width": 1280, "height": 720, "distortion_model": model, "d": LENSES.get(model, [0.1])}
    fields |= {"k": K.ravel(), "r": np.eye(3).ravel(), "p": P.ravel()}
    return SimpleNamespace(**fields | {"binning_x": 0, "binning_y": 0, "roi": roi()} | changes)


def random_rays():
    rays = np.random.default_rng(0).uniform((-0.8, -0.45, 1), (0.8, 0.45, 1), (300, 3))
    return rays / np.linalg.norm(rays, axis=1, keepdims=True)


@pytest.mark.parametrize("model", LENSES)
def test_both_directions_agree_with_opencv(model):
    rays, camera = random_rays(), Camera.from_info(info(model))
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    expected = project(rays[:, None], np.zeros(3), np.zeros(3), K, np.array(LENSES[model]))[0].reshape(-1, 2)
    np.testing.assert_allclose(camera.pixels(rays), expected, atol=1e-6)
    np.testing.assert_allclose(camera.rays(expected), rays, atol=1e-5)


def test_a_rectified_pixel_and_its_raw_source_see_the_same_ground():
    rotation = cv2.Rodrigues(np.array([0.01, -0.02, 0.005]))[0]
    msg = info(r=rotation.ravel())
    source, _ = cv2.initUndistortRectifyMap(K, np.array(msg.d), rotation, P[:, :3], (1280, 720), cv2.CV_32FC2)
    pixels = np.array([[200, 700], [640, 420], [1000, 500]])
    raw = Camera.from_info(msg).to_ground(source[pixels[:, 1], pixels[:, 0]], MOUNTING)
    np.testing.assert_allclose(Camera.from_info(msg, True).to_ground(pixels, MOUNTING), raw, atol=1e-3)


@pytest.mark.parametrize("model", LENSES)
def test_ground_round_trip(model):
    camera = Camera.from_info(info(model))
    ground = np.random.default_rng(1).uniform((8, -4), (80, 4), (200, 2))
    np.testing.assert_allclose(
        camera.to_ground(camera.to_pixels(ground, MOUNTING), MOUNTING), ground, atol=0.01
    )


def test_signs_follow_rep_103():
    camera = Camera.pinhole(1001, 601, 90)
    centre = np.array([500.0, 300.0])
    np.testing.assert_allclose(camera.to_ground(np.array([399.9, 350.05]), Mounting(1.5, x_m=2)), (17, 3))
    down = np.arctan(0.1)
    np.testing.assert_allclose(camera.to_ground(centre, Mounting(1, pitch_rad=down)), (10, 0), atol=1e-9)
    assert camera.to_ground(centre, Mounting(1, pitch_rad=down, yaw_rad=0.1))[1] > 0
    assert np.isfinite(camera.to_ground(np.array([700, 300]), Mounting(1, roll_rad=0.1))).all()
    assert camera.horizon_px(Mounting(1, pitch_rad=down)) == pytest.approx(300 - 50.05)
    assert camera.horizon_px(Mounting(1, pitch_rad=1.0)) == 0


def test_what_cannot_be_seen_is_nan():
    camera = Camera.from_info(info(d=[-0.4, 0, 0, 0, 0]))
    assert np.isnan(camera.to_ground(np.array([640.0, 100.0]), MOUNTING)).all()
    assert np.isnan(camera.to_pixels(np.array([-5.0, 0.0]), MOUNTING)).all()
    assert np.isnan(Camera.pinhole(640, 480, 60).to_pixels(np.array([-5.0, 0.0]), MOUNTING)).all()
    folded_back_into_the_image = np.array([1.5, 0.0, 1.0])
    assert np.isnan(camera.pixels(folded_back_into_the_image)).all()
    assert np.isnan(camera.rays(np.array([1279.0, 719.0]))).all()


def test_region_of_interest_then_binning():
    camera = Camera.from_info(info(roi=roi(100, 200, 801, 400), binning_x=2, binning_y=4))
    assert (camera.width, camera.height) == (400, 100)
    centre_of_bin = np.array([100 + 2 * 30 + 0.5, 200 + 4 * 20 + 1.5])
    np.testing.assert_allclose(
        camera.rays(np.array([30.0, 20.0])), Camera.from_info(info()).rays(centre_of_bin)
    )


def test_another_size_is_scaled_only_where_the_view_can_be_the_same():
    camera = Camera.from_info(info())
    assert camera.resized(640, 360) == Camera.from_info(info(binning_x=2, binning_y=2))
    assert camera.resized(854, 480).fy == pytest.approx(910 * 2 / 3)
    with pytest.raises(TpdnetError, match=r"640x480.*1280x720"):
        camera.resized(640, 480)
    with pytest.raises(TpdnetError, match="region of interest"):
        Camera.from_info(info(roi=roi(0, 0, 640, 360))).resized(1280, 720)


def test_ros_1_names_and_unset_fields():
    fields = {name.upper() if len(name) == 1 else name: value for name, value in vars(info()).items()}
    assert Camera.from_info(SimpleNamespace(**fields)) == Camera.from_info(info())
    assert Camera.from_info(info(roi=roi(0, 0, 1280, 720), binning_x=1)) == Camera.from_info(info())
    assert Camera.from_info(info("", d=[])) == Camera(1280, 720, 900, 910, 652, 350)
    assert Camera.from_info(info(r=np.zeros(9)), rectified=True) == Camera(1280, 720, 780, 790, 630, 365)


@pytest.mark.parametrize(
    ("msg", "rectified", "reason"),
    [
        (info(k=np.zeros(9)), False, "not calibrated"),
        (info(p=np.zeros(12)), True, "not calibrated"),
        (info(k=np.full(9, np.nan)), False, "not finite"),
        (info(k=np.ones(4)), False, "4 values"),
        (info(width=0), False, "image size"),
        (info(width=1920, height=1080), False, "another image size"),
        (info(width=640, height=360), False, "another image size"),
        (info("double_sphere"), False, "double_sphere"),
        (info(""), False, "distortion model"),
        (info(d=[0.1] * 14), False, "14 values"),
        (info(r=np.ones(9)), True, "no rotation"),
        (info(roi=roi(800, 0, 640, 360)), False, "region of interest"),
        (info(roi=roi(0, 0, 640, 360, do_rectify=True)), True, "do_rectify"),
        (info(binning_x=5000), False, "binning"),
    ],
)
def test_unusable_calibration_is_refused_with_the_reason(msg, rectified, reason):
    with pytest.raises(TpdnetError, match=reason):
        Camera.from_info(msg, rectified)
