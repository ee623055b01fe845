from dataclasses import astuple
from types import SimpleNamespace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from tpdnet_core import TpdnetError
from tpdnet_core.road.transforms import TransformTree

OPTICAL = (-np.pi / 2, 0, -np.pi / 2)


def link(parent, child, xyz=(0, 0, 0), rpy=(0, 0, 0)):
    quaternion = Rotation.from_euler("xyz", rpy).as_quat()
    transform = SimpleNamespace(
        translation=SimpleNamespace(**dict(zip("xyz", xyz, strict=True))),
        rotation=SimpleNamespace(**dict(zip("xyzw", quaternion, strict=True))),
    )
    return SimpleNamespace(header=SimpleNamespace(frame_id=parent), child_frame_id=child, transform=transform)


def tree(*links):
    transforms = TransformTree()
    transforms.add(links)
    return transforms


def test_optical_and_body_frames_give_the_same_mounting():
    for rpy in np.random.default_rng(0).uniform((-0.5, -0.5, -0.7), (0.5, 1.2, 0.7), (200, 3)):
        body = Rotation.from_euler("xyz", rpy)
        optical = body * Rotation.from_euler("xyz", OPTICAL)
        for rotation in (body, optical):
            transforms = tree(link("base_link", "camera", (1.5, -0.2, 1.1), rotation.as_euler("xyz")))
            mounting = transforms.mounting("base_link", "camera", ground_z_m=-0.3)
            np.testing.assert_allclose(astuple(mounting), (1.4, *rpy, 1.5, -0.2, -0.3), atol=1e-9)
            np.testing.assert_allclose(mounting.rotation, optical.as_matrix(), atol=1e-9)


def test_a_chain_is_composed_up_and_down_the_tree():
    transforms = tree(
        link("camera", "/camera_optical", rpy=OPTICAL),
        link("rack", "camera", (0, -0.5, 0.1), (0, 0.1, -np.pi / 2)),
        link("/base_link", "rack", (1, 0, 1), (0, 0, np.pi / 2)),
        link("base_link", "base_footprint", (0, 0, -0.3)),
    )
    for frame in ("camera", "camera_optical", "/camera_optical"):
        mounting = transforms.mounting("base_footprint", frame)
        np.testing.assert_allclose(astuple(mounting), (1.4, 0, 0.1, 0, 1.5, 0, 0), atol=1e-9)
    transforms.add([link("base_link", "camera", (0, 0, 2))])
    assert transforms.mounting("base_link", "camera_optical", -0.1).height_m == pytest.approx(2.1)


@pytest.mark.parametrize("prefix", ["", "car/"])
@pytest.mark.parametrize("footprint_is_parent", [False, True])
def test_base_footprint_gives_the_ground_under_an_axle(prefix, footprint_is_parent):
    base, footprint = f"{prefix}base_link", f"{prefix}base_footprint"
    joint = link(footprint, base, (0, 0, 0.3)) if footprint_is_parent else link(base, footprint, (0, 0, -0.3))
    mounting = tree(joint, link(base, "camera", (1, 0, 1.1))).mounting(base, "camera")
    assert (mounting.height_m, mounting.ground_z_m) == pytest.approx((1.4, -0.3))


@pytest.mark.parametrize(
    ("links", "reason"),
    [
        ([], "no chain"),
        ([link("rack", "camera", (0, 0, 1))], "'rack'"),
        ([link("rack", "camera"), link("camera", "rack")], "loop"),
        ([link("base_link", "camera")], "height above the ground is 0.00"),
        ([link("base_link", "camera", (0, 0, -1))], "height above the ground is -1.00"),
        ([link("base_link", "camera", (0, 0, 1400))], "check the unit"),
        ([link("base_link", "camera", (0, np.nan, 1))], "not finite"),
        ([link("base_link", "camera", (0, 0, 1), (0, 0, 3))], "yaw is 172"),
        ([link("base_link", "camera", (0, 0, 1), (-np.pi / 2, 0, 0))], "yaw is 90"),
        ([link("base_link", "camera", (0, 0, 1), (np.pi / 2, 0, np.pi / 2))], "roll is -?180"),
        ([link("base_link", "camera", (0, 0, 1), (0, -0.7, 0))], "pitch is -40"),
    ],
)
def test_unusable_transforms_are_refused_with_the_reason(links, reason):
    with pytest.raises(TpdnetError, match=reason):
        tree(*links).mounting("base_link", "camera")


def test_no_frame_id_and_no_quaternion():
    with pytest.raises(TpdnetError, match="frame_id"):
        tree().mounting("base_link", "")
    unset = link("base_link", "camera")
    unset.transform.rotation.w = 0
    with pytest.raises(TpdnetError, match="quaternion"):
        tree(unset).mounting("base_link", "camera")
