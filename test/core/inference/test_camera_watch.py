import cv2
import numpy as np
import pytest

from tpdnet_core.inference.camera_watch import CameraFault, CameraWatch
from tpdnet_core.road.odometry import Motion
from tpdnet_core.synthetic.drive import Drive

SHAPE = (180, 320, 3)


@pytest.fixture(scope="module")
def road():
    return [frame.image for frame in Drive(1, 20, 10, 320, 180)]


def watch(images, has_lanes=False, motion=None):
    camera = CameraWatch()
    return [camera.update(image, 0.1, has_lanes, motion) for image in images]


def noisy(image):
    rng = np.random.default_rng(0)
    return [np.clip(image + rng.normal(0, 3, SHAPE), 0, 255).astype(np.uint8) for _ in range(20)]


def test_a_drive_is_healthy_at_night_too_and_with_doubled_frames(road):
    night = [frame.image for frame in Drive(2, 12, 10, 320, 180, sky="night")]
    for images in (road, night, [image for image in road for _ in range(2)]):
        healths = watch(images)
        assert {health.fault for health in healths} == {CameraFault.NONE}
    assert healths[-1].is_moving


def test_a_standing_vehicle_with_a_real_sensor_is_healthy_and_not_moving(road):
    health = watch(noisy(road[0]))[-1]
    assert (health.fault, health.is_moving) == (CameraFault.NONE, False)


def test_a_picture_that_stops_dead_is_frozen_for_certain_until_it_moves(road):
    healths = watch(road[:5] + road[5:6] * 6 + road[6:8], has_lanes=True)
    assert (healths[10].fault, healths[10].is_certain, healths[10].repeats) == (CameraFault.FROZEN, True, 5)
    assert healths[11].fault == CameraFault.NONE


@pytest.mark.parametrize(
    ("motion", "fault", "is_certain"),
    [
        (None, CameraFault.FROZEN, False),
        (Motion(0.0, 0.0), CameraFault.NONE, False),
        (Motion(5.0, 0.0), CameraFault.FROZEN, True),
    ],
)
def test_odometry_tells_a_noiseless_standstill_from_a_frozen_camera(road, motion, fault, is_certain):
    health = watch(road[:1] * 15, has_lanes=True, motion=motion)[-1]
    assert (health.fault, health.is_certain) == (fault, is_certain)


def test_covered_and_blinded_are_told_apart(road):
    hand = cv2.resize(
        np.array([[[10, 20, 90], [0, 0, 20]], [[30, 40, 130], [5, 5, 50]]], np.uint8), (320, 180)
    )
    glare = cv2.add(road[0], np.full(SHAPE, 200, np.uint8))
    cases = [
        (np.zeros(SHAPE), "COVERED"),
        (hand, "COVERED"),
        (np.full(SHAPE, 255), "BLINDED"),
        (glare, "BLINDED"),
    ]
    for image, name in cases:
        assert watch(road[:3] + noisy(image))[10].fault.name == name
    assert watch([np.zeros(SHAPE, np.uint8)] * 20)[-1].fault == CameraFault.COVERED


def test_two_cameras_on_one_stream_are_noticed_but_a_cut_is_not(road):
    other = [frame.image for frame in Drive(5, 10, 10, 240, 180, sky="overcast")]
    other = [np.ascontiguousarray(image[30:, ::-1]) for image in other]
    mixed = [image for pair in zip(road, other, strict=False) for image in pair]
    assert watch(mixed)[12].fault == CameraFault.ALTERNATING
    assert {health.fault for health in watch(road[:10] + other)} == {CameraFault.NONE}
