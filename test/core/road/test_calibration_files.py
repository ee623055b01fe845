import pytest

from tpdnet_core.errors import TpdnetError
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.intrinsics import Intrinsics
from tpdnet_core.road.mounting_file import mounting_text, read_mounting
from tpdnet_core.road.vehicle import Vehicle

OST = """image_width: 640
image_height: 480
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [ 500.  ,    0.  ,  321.5,
            0.  ,  501.  ,  238.,
            0.  ,    0.  ,    1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.2, 0.05, 1e-05, 0, 0]
"""


@pytest.mark.parametrize("saved", [OST, "\ufeff" + OST.replace("\n", "\r\n")])
def test_a_calibration_file_gives_its_camera(tmp_path, saved):
    (path := tmp_path / "ost.yaml").write_bytes(saved.encode())
    camera = Camera.from_info(Intrinsics.given(path, None).camera_info(640, 480))
    assert (camera.fx, camera.fy, camera.cx, camera.lens.coefficients[:3]) == (
        500,
        501,
        321.5,
        (-0.2, 0.05, 1e-5),
    )


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("camera_matrix", "matrix", "camera_matrix"),
        ("500.", "0", "not calibrated"),
        ("238.,", "", "8 values"),
    ],
)
def test_a_bad_calibration_file_is_named(tmp_path, old, new, cause):
    (path := tmp_path / "ost.yaml").write_text(OST.replace(old, new))
    with pytest.raises(TpdnetError, match=f"ost.yaml: .*{cause}"):
        Intrinsics.given(path, None)


def test_a_field_of_view_suits_any_size_and_has_a_range():
    assert Camera.from_info(Intrinsics.given(None, 90).camera_info(800, 200)).fx == pytest.approx(400)
    with pytest.raises(TpdnetError, match="5 to 170"):
        Intrinsics.given(None, 1.2)


def test_a_mounting_survives_its_file_and_options_override_it(tmp_path):
    vehicle = Vehicle(ground_z_m=-0.3, camera_height_m=1.4, camera_pitch_deg=2.5, camera_x_m=1.0)
    (path := tmp_path / "mounting.yaml").write_text(mounting_text(vehicle, "two\nlines"))
    assert read_mounting(path, Vehicle()) == vehicle
    assert read_mounting(path, Vehicle(camera_x_m=2)).camera_x_m == 2
    path.write_text("car:\n  lane_detector:\n    ros__parameters: {camera_height_m: 2, threads: 1}")
    assert read_mounting(path, Vehicle()) == Vehicle(camera_height_m=2)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ("camera_pitch_deg: 2", "expected camera_height_m"),
        ("camera_height_m: 140", "must be from 0 to 10"),
        ("camera_height_m: high", "valid number"),
        ("camera_height_m: 1.4, camera_pitch: 2", "camera_pitch is no parameter"),
    ],
)
def test_a_bad_mounting_file_is_named(tmp_path, values, cause):
    (path := tmp_path / "mounting.yaml").write_text(f"/**:\n  ros__parameters: {{{values}}}")
    with pytest.raises(TpdnetError, match=f"mounting.yaml: .*{cause}"):
        read_mounting(path, Vehicle())
