"""The detector gives the true lanes of rendered drives, with noise."""

import math
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.pipeline import PipelineConfig
from tpdnet_core.lane import Evidence
from tpdnet_core.media.frame import Frame, StoredFrames
from tpdnet_core.recordings.calibrate import calibrate
from tpdnet_core.recordings.playback import Setup
from tpdnet_core.road.camera import Mounting
from tpdnet_core.road.intrinsics import Intrinsics
from tpdnet_core.road.vehicle import Vehicle
from tpdnet_core.synthetic.drive import FOV_DEG, Drive

FPS = 5


class Footage(StoredFrames):
    path = Path("drive.mp4")

    def __init__(self, frames):
        self.frames, self.rng, self.lanes = frames, np.random.default_rng(0), iter(frames)

    def select(self, indices):
        for index, frame in enumerate(self.frames):
            noise = np.random.default_rng(index).integers(0, 2, frame.image.shape, np.uint8)
            yield Frame(frame.image | noise, index * 10**9 // FPS, "drive.mp4", index)

    def __call__(self, image, horizon_px):
        return [Lane(lane.points + self.rng.normal(0, (0.3, 0))) for lane in next(self.lanes).lanes]


def calibrated(frames, lane_width_m=0.0, fov_deg=FOV_DEG, **vehicle):
    setup = Setup(
        PipelineConfig(lane_width_m=lane_width_m), Vehicle(**vehicle), Intrinsics.given(None, fov_deg)
    )
    return calibrate(footage := Footage(frames), footage, setup)


def drive(mounting, seconds=10):
    return list(Drive(1, seconds * FPS, FPS, 192, 108, lane_change=False, traffic=False, mounting=mounting))


@pytest.fixture(scope="module")
def frames():
    return drive(Mounting(1.3, pitch_rad=0.05, yaw_rad=0.05))


@pytest.mark.parametrize(("height_m", "pitch_deg", "yaw_deg", "scale"), [(1.2, 15, 4, 0.12), (2.8, 8, -2, 1)])
def test_the_mounting_of_a_model_car_and_of_a_lorry(height_m, pitch_deg, yaw_deg, scale):
    frames = drive(Mounting(height_m, 0, math.radians(pitch_deg), math.radians(yaw_deg)))
    found = calibrated(frames, scale * frames[0].road.ego.width_m)
    vehicle = found.vehicle
    assert vehicle.camera_height_m == pytest.approx(scale * height_m, rel=0.02)
    assert (vehicle.camera_pitch_deg, vehicle.camera_yaw_deg) == pytest.approx((pitch_deg, yaw_deg), abs=0.3)
    assert abs(vehicle.camera_pitch_deg - pitch_deg) < 2 * found.pitch_std_deg < 0.6


def test_a_short_drive_keeps_the_stated_height_place_and_yaw(frames):
    found = calibrated(frames[:18], camera_height_m=1.3, camera_pitch_deg=-9, camera_x_m=1.0)
    assert found.vehicle.camera_pitch_deg == pytest.approx(2.9, abs=0.4)
    assert (found.vehicle.camera_height_m, found.vehicle.camera_x_m, found.vehicle.camera_yaw_deg) == (
        1.3,
        1,
        0,
    )
    assert "not found" in str(found) and "as stated" in str(found)


def test_a_few_good_frames_among_many_doubtful_ones_are_refused(frames):
    def doubtful(lane):
        ys = lane.points[::-1, 1]
        return replace(lane, evidence=Evidence(ys, np.ones(len(ys)), 0.3 * (ys - ys[0] + 3)))

    footage = Footage(frames * 3)
    good = iter(np.arange(150) >= 130)

    def detect(*arguments):
        lanes = footage(*arguments)
        return lanes if next(good) else list(map(doubtful, lanes))

    setup = Setup(PipelineConfig(lane_width_m=3.6), intrinsics=Intrinsics.given(None, FOV_DEG))
    with pytest.raises(TpdnetError, match="calibrating takes 38"):
        calibrate(footage, detect, setup)


def test_footage_that_cannot_tell_is_refused(frames):
    for footage, options, cause in [
        (frames[:5], {"lane_width_m": 3.6}, "only 5 different frames"),
        (frames[:1] * 30, {"lane_width_m": 3.6}, "the vehicle stands"),
        (frames, {}, "a scale"),
        (frames, {"lane_width_m": 3.6, "fov_deg": None}, "give --camera-info or --fov-deg"),
    ]:
        with pytest.raises(TpdnetError, match=f"^drive.mp4: .*{cause}"):
            calibrated(footage, **options)
