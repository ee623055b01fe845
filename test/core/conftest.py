from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core import Lane
from tpdnet_core.inference.pipeline import LanePipeline, PipelineConfig
from tpdnet_core.road.camera import Camera, Mounting

CAR_CAMERA = Camera.pinhole(1280, 720, 65)
CAR_MOUNTING = Mounting(1.4, pitch_rad=0.04, x_m=1.5)


class Rig:
    """A pipeline whose detector gives the exact image of concentric lines on a flat road, plus noise."""

    def __init__(
        self, camera=CAR_CAMERA, mounting=CAR_MOUNTING, calibrated=True, fps=30, noise_px=0, **config
    ):
        self.camera, self.mounting, self.fps, self.noise_px = camera, mounting, fps, noise_px
        self.pipeline = LanePipeline(lambda image, horizon_px: self.detections, PipelineConfig(**config))
        if calibrated:
            self.pipeline.set_camera(camera)
            self.pipeline.set_mounting(mounting)
        self.stamp_s = 100.0
        self.image = np.zeros((camera.height, camera.width, 3), np.uint8)
        self.image[:, : camera.width // 2] = 100  # with an edge, so that the camera is not taken for covered
        self.rng = np.random.default_rng(0)

    def line(self, left_m, heading=0.0, curvature=0.0, pitch=0.0, offset=0.0, fork=0.0):
        """The line `left_m` from a lane's centre, which passes `offset` to the left of the vehicle."""
        s = np.geomspace(1, 50, 120) * self.mounting.height_m
        k = curvature or 1e-7
        across = left_m + fork * np.maximum(s - 8, 0)
        points = ((1 - k * across) * np.exp(1j * k * s) - 1) / (1j * k) + 1j * offset
        points = (points * np.exp(1j * heading))[np.abs(k * s) < 1]
        mounting = replace(self.mounting, pitch_rad=self.mounting.pitch_rad + pitch)
        pixels = self.camera.to_pixels(np.stack([points.real, points.imag], axis=1), mounting)
        pixels = pixels[
            ((pixels >= 0) & (pixels <= (self.camera.width - 1, self.camera.height - 1))).all(axis=1)
        ]
        pixels[:, 0] += np.linspace(*self.rng.normal(0, self.noise_px, 2), len(pixels))
        return Lane(pixels, 0.9)

    def drive(self, lines_m=(5.4, 1.8, -1.8, -5.4), **shape):
        lanes = [self.line(left_m, **shape) for left_m in lines_m]
        return self.show([lane for lane in lanes if len(lane.points) > 3])

    def show(self, detections):
        self.detections = detections
        self.stamp_s += 1 / self.fps
        self.image[0, 0] += 1
        return self.pipeline.process(self.image, self.stamp_s)


@pytest.fixture
def make_rig():
    return Rig
