"""A camera on a road. Scenes are drawn on an ideal pinhole canvas, which the lens then distorts."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tpdnet_core.errors import TpdnetError
from tpdnet_core.road.camera import Camera, Lens, Mounting
from tpdnet_core.synthetic.course import Course
from tpdnet_core.synthetic.noise import pick

HORIZON_RANGE = (0.10, 0.72)
"""Of the image's height, from the top."""
FOV_RANGE_DEG = (40.0, 120.0)
SIZE_RANGE_PX = (32, 4096)
ASPECT_RANGE = (0.5, 4.0)
_GRID_PX = 8


@dataclass(frozen=True)
class Pose:
    """The vehicle frame's origin in road coordinates."""

    s_m: float = 0.0
    t_m: float = 0.0
    heading_rad: float = 0.0
    """Positive: the vehicle points to the left of the road."""


class Optics:
    """The pinhole canvas that covers a camera's field, and the way from it to the camera's image."""

    def __init__(self, camera: Camera) -> None:
        self.camera = self.canvas = camera
        self._maps: tuple[NDArray, ...] = ()
        if camera.lens == Lens():
            return
        # The lens is smooth, so it is inverted on a coarse grid that overhangs the image by one cell.
        cells = np.arange(-1, camera.width // _GRID_PX + 2), np.arange(-1, camera.height // _GRID_PX + 2)
        rays = camera.rays((np.dstack(np.meshgrid(*cells)) + 0.5) * _GRID_PX - 0.5)
        plane = rays[..., :2] / rays[..., 2:]
        low, high = plane.min(axis=(0, 1)), plane.max(axis=(0, 1))
        focal_px = float(np.sqrt(camera.fx * camera.width / (high - low)[0]))
        width, height = ((high - low) * focal_px + 2).astype(int).tolist()
        cx, cy = (-low * focal_px).tolist()
        self.canvas = Camera(width, height, focal_px, focal_px, cx, cy)
        fine = cv2.resize(self.canvas.pixels(rays).astype(np.float32), None, fx=_GRID_PX, fy=_GRID_PX)
        self._maps = tuple(cv2.split(fine[_GRID_PX:, _GRID_PX:][: camera.height, : camera.width]))

    def distort(self, pixels: NDArray) -> NDArray:
        """The camera's image of a canvas."""
        return cv2.remap(pixels, self._maps[0], self._maps[1], cv2.INTER_LINEAR) if self._maps else pixels


class RoadView:
    """What the canvas sees of a course from one pose. Points are in the stretch's local frame."""

    def __init__(self, canvas: Camera, mounting: Mounting, course: Course, pose: Pose) -> None:
        self.width, self.height, self.focal_px = canvas.width, canvas.height, canvas.fx
        self.s_m, self.stretch = pose.s_m, course.around(pose.s_m)
        self.turned_rad = float(course.heading_rad(0.0) - course.heading_rad(pose.s_m))
        """How far the road has turned to the right since s = 0."""
        aside = (mounting.x_m + 1j * mounting.y_m) * np.exp(1j * pose.heading_rad) + 1j * pose.t_m
        self.mounting = replace(
            mounting, x_m=aside.real, y_m=aside.imag, yaw_rad=mounting.yaw_rad + pose.heading_rad
        )
        """The camera in the local frame."""
        self.position_m = self.mounting.position_m
        self._ray_to_pixel = intrinsics(canvas) @ self.mounting.rotation.T
        self.pixel_to_ray = np.linalg.inv(self._ray_to_pixel)

        ranges = np.geomspace(0.05, self.stretch.x_m[-1] - aside.real, 400)
        slopes = (
            np.interp(ranges + aside.real, self.stretch.x_m, self.stretch.z_m) - mounting.height_m
        ) / ranges
        falls = np.flatnonzero(np.diff(slopes) <= 0)
        seen = falls[0] + 1 if len(falls) else len(ranges)
        self._ranges, self._slopes = ranges[:seen], slopes[:seen]
        self.crest_x_m, self.crest_slope = float(ranges[seen - 1] + aside.real), float(slopes[seen - 1])
        """The farthest ground in sight, and the rise per metre of the ray to it."""

    def homogeneous(self, points_m: NDArray) -> NDArray:
        """(..., 3) points to x times depth, y times depth, and depth in metres."""
        return (points_m - self.position_m) @ self._ray_to_pixel.T

    def range_at(self, slopes: NDArray) -> NDArray:
        """How far ahead of the camera the rays with these slopes meet the ground."""
        return 1 / np.interp(slopes, self._slopes, 1 / self._ranges)

    def crest_row(self, columns: NDArray) -> NDArray:
        """The row at which the ground ends, in each column."""
        a, b, c = self.pixel_to_ray[2] - self.crest_slope * self.pixel_to_ray[0]
        return -(a * columns + c) / b

    def vanishing_px(self, bearing: float) -> NDArray:
        """x and y of the level direction that goes `bearing` metres left for each metre ahead."""
        point = self._ray_to_pixel @ (1, bearing, 0)
        return point[:2] / point[2]


def intrinsics(camera: Camera) -> NDArray:
    """The (3, 3) matrix K."""
    return np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], float)


def check_size(width: int, height: int) -> None:
    """Raise for an image size that the renderer does not draw."""
    (least, most), (tallest, widest) = SIZE_RANGE_PX, ASPECT_RANGE
    if not (
        least <= min(width, height) <= max(width, height) <= most and tallest <= width / height <= widest
    ):
        raise TpdnetError(
            f"cannot render {width}x{height}: each side takes {least} to {most} pixels, "
            f"and the width {tallest:g} to {widest:g} times the height"
        )


def random_robot_camera(
    rng: Generator, width: int, height: int, fov_range_deg: tuple[float, float], horizons: tuple[float, float]
) -> tuple[Camera, Mounting]:
    """A camera that is pitched down until its horizon lies in that range, of the height from the top."""
    camera = Camera.pinhole(width, height, rng.uniform(*fov_range_deg))
    pitch_rad = min(np.arctan((0.5 - rng.uniform(*horizons)) * height / camera.fy), np.radians(42))
    roll_rad, yaw_rad = rng.uniform(-0.06, 0.06, 2).tolist()
    return _with_lens(rng, camera), Mounting(rng.uniform(1.1, 2.4), roll_rad, pitch_rad, yaw_rad)


def _with_lens(rng: Generator, camera: Camera) -> Camera:
    """The wider a lens, the likelier its barrel distortion."""
    if rng.random() > np.degrees(2 * np.arctan(camera.width / 2 / camera.fx)) / 200:
        return camera
    corner = np.hypot(camera.width / 2, max(camera.cy, camera.height - camera.cy)) / camera.fx
    k1 = -rng.uniform(0.03, 0.17) / corner**2
    return replace(camera, lens=Lens((k1, 0.6 * k1**2)))


def random_camera(rng: Generator, width: int, height: int) -> tuple[Camera, Mounting]:
    """A camera whose horizon lies within HORIZON_RANGE, by pitch and by cropping."""
    fov_deg = rng.triangular(FOV_RANGE_DEG[0], 68, FOV_RANGE_DEG[1])
    camera = Camera.pinhole(width, height, fov_deg)
    horizon = rng.uniform(*HORIZON_RANGE) if rng.random() < 0.4 else rng.uniform(0.33, 0.6)
    # A narrow lens with a low horizon would see no road nearer than the labels reach.
    height_m = rng.uniform(*pick(rng, {(1.15, 1.65): 7.5, (1.65, 2.7): 1.7, (0.7, 1.15): 0.8}))
    horizon = max(min(horizon, 1 - camera.fy * height_m / 12 / height), HORIZON_RANGE[0])
    rise_px = camera.cy - horizon * height
    pitch_rad = float(np.clip(np.arctan(rise_px / camera.fy) * rng.uniform(0.4, 1), -0.25, 0.25))
    camera = _with_lens(rng, replace(camera, cy=horizon * height + camera.fy * np.tan(pitch_rad)))
    roll_rad = rng.normal(0, np.radians(1 if rng.random() < 0.8 else 3))
    yaw_rad = rng.normal(0, np.radians(fov_deg) * 0.035)
    return camera, Mounting(height_m, roll_rad, pitch_rad, yaw_rad)
