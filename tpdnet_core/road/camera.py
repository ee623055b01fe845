"""A calibrated camera: between pixels, rays and points in the vehicle frame."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray
from tpdnet_core.road.lens import Lens
from tpdnet_core.road.mounting import Mounting

__all__ = ["Camera", "Lens", "Mounting"]

_IS_FISHEYE = {"plumb_bob": False, "rational_polynomial": False, "equidistant": True, "fisheye": True}
_IDENTITY = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)


@dataclass(frozen=True)
class Camera:
    """The intrinsics of images as they arrive. (0, 0) is the centre of the top left pixel."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    lens: Lens = field(default_factory=Lens)
    skew: float = 0.0
    rectification: tuple[float, ...] = _IDENTITY
    """Row-major rotation from the optical frame to that of a rectified image."""
    cropped: bool = False
    """The image is a region of interest of the calibrated one."""

    @classmethod
    def pinhole(cls, width: int, height: int, fov_deg: float, lens: Lens | None = None) -> "Camera":
        """A centred camera with square pixels. `fov_deg` is horizontal, before `lens` distorts it."""
        focal_px = width / 2 / math.tan(math.radians(fov_deg) / 2)
        return cls(width, height, focal_px, focal_px, (width - 1) / 2, (height - 1) / 2, lens or Lens())

    @classmethod
    def from_info(cls, msg: Any, rectified: bool = False) -> "Camera":
        """From any object with CameraInfo's fields, of ROS 1 or 2. TpdnetError says why it is unusable.

        Raw images follow K and D, rectified ones R and P. P's fourth column places a stereo partner and is
        not used: the header's frame is at this camera's own optical centre.
        """
        name = "P" if rectified else "K"
        matrix = info_numbers(msg, name, 12 if rectified else 9).reshape(3, -1)
        (fx, skew, cx), (_, fy, cy) = matrix[:2, :3].tolist()
        width, height = int(msg.width), int(msg.height)
        if fx <= 0 or fy <= 0:
            raise TpdnetError(f"the camera is not calibrated: CameraInfo's {name} has no focal length")
        if width <= 0 or height <= 0:
            raise TpdnetError("CameraInfo does not give the image size at which it was calibrated")
        if abs(cx / width - 0.5) > 0.15 and not rectified:
            raise TpdnetError(
                f"CameraInfo's K has its centre at x = {cx:.0f} of {width} pixels, so it seems to be "
                "calibrated at another image size"
            )
        camera = cls(width, height, fx, fy, cx, cy, skew=skew)
        if rectified and msg.roi.do_rectify and camera._cropped(msg.roi).cropped:
            raise TpdnetError(
                "CameraInfo's region of interest has do_rectify set, so where it lies in the rectified image "
                "depends on the rectifier; use the raw images"
            )
        if rectified:
            camera = replace(camera, rectification=_rectification(msg))
        else:
            camera = replace(camera, lens=_lens(msg))
        camera = camera._cropped(msg.roi)
        bin_x, bin_y = max(int(msg.binning_x), 1), max(int(msg.binning_y), 1)
        if bin_x > camera.width or bin_y > camera.height:
            raise TpdnetError(f"CameraInfo's binning of {bin_x}x{bin_y} leaves no image")
        return camera._scaled(camera.width // bin_x, camera.height // bin_y, 1 / bin_x, 1 / bin_y)

    def resized(self, width: int, height: int) -> "Camera":
        """The camera of the same view at another size. TpdnetError where the view cannot be the same."""
        if (width, height) == (self.width, self.height):
            return self
        scale_x, scale_y = width / self.width, height / self.height
        if self.cropped or abs(scale_x / scale_y - 1) > 0.005:
            raise TpdnetError(
                f"the image is {width}x{height}, but CameraInfo describes {self.width}x{self.height}"
                f"{' (a region of interest)' if self.cropped else ''}, and how it was cropped is unknown"
            )
        return self._scaled(width, height, scale_x, scale_y)

    def rays(self, pixels: FloatArray) -> FloatArray:
        """(..., 2) pixels to (..., 3) unit rays in the optical frame; NaN outside the lens's field."""
        points = np.empty(pixels.shape)
        points[..., 1] = y = (pixels[..., 1] - self.cy) / self.fy
        points[..., 0] = (pixels[..., 0] - self.cx - self.skew * y) / self.fx
        rays = self.lens.undistort(points)
        return rays if self.rectification == _IDENTITY else rays @ np.reshape(self.rectification, (3, 3))

    def pixels(self, rays: FloatArray) -> FloatArray:
        """(..., 3) rays in the optical frame to (..., 2) pixels; NaN outside the lens's field."""
        points = self.lens.distort(rays @ np.reshape(self.rectification, (3, 3)).T)
        return points @ np.array([[self.fx, 0.0], [self.skew, self.fy]]) + (self.cx, self.cy)

    def to_ground(self, pixels: FloatArray, mounting: Mounting) -> FloatArray:
        """(..., 2) pixels to (..., 2) x and y on the ground, in metres; NaN from the horizon up."""
        return mounting.meet_ground(self.rays(pixels) @ mounting.rotation.T)

    def to_pixels(self, points_m: FloatArray, mounting: Mounting) -> FloatArray:
        """(..., 3) points in the vehicle frame, or (..., 2) on the ground, to (..., 2) pixels.

        They may lie outside the image. NaN: behind the camera or outside the lens's field.
        """
        if points_m.shape[-1] == 2:
            points_m = np.concatenate(
                [points_m, np.full_like(points_m[..., :1], mounting.ground_z_m)], axis=-1
            )
        return self.pixels((points_m - mounting.position_m) @ mounting.rotation)

    def horizon_px(self, mounting: Mounting) -> float:
        """The row at which the road straight ahead vanishes; 0 where that is above the image."""
        row = float(self.pixels(mounting.rotation[0])[1])
        return row if row > 0 else 0.0

    def _cropped(self, roi: Any) -> "Camera":
        left, top = int(roi.x_offset), int(roi.y_offset)
        width, height = int(roi.width) or self.width, int(roi.height) or self.height
        if left + width > self.width or top + height > self.height:
            raise TpdnetError(
                f"CameraInfo's region of interest, {width}x{height} at ({left}, {top}), "
                f"leaves the calibrated {self.width}x{self.height} image"
            )
        cropped = (width, height) != (self.width, self.height)
        return replace(self, width=width, height=height, cx=self.cx - left, cy=self.cy - top, cropped=cropped)

    def _scaled(self, width: int, height: int, scale_x: float, scale_y: float) -> "Camera":
        return replace(
            self,
            width=width,
            height=height,
            fx=self.fx * scale_x,
            fy=self.fy * scale_y,
            skew=self.skew * scale_x,
            cx=(self.cx + 0.5) * scale_x - 0.5,
            cy=(self.cy + 0.5) * scale_y - 0.5,
        )


def info_numbers(msg: Any, name: str, count: int | None = None) -> FloatArray:
    """A field that ROS 1 names in upper case and ROS 2 in lower case."""
    values = np.asarray(getattr(msg, name if hasattr(msg, name) else name.lower()), dtype=float).ravel()
    if count is not None and len(values) != count:
        raise TpdnetError(f"CameraInfo's {name} has {len(values)} values, not {count}")
    if not np.isfinite(values).all():
        raise TpdnetError(f"CameraInfo's {name} holds a value that is not finite")
    return values


def _lens(msg: Any) -> Lens:
    model, coefficients = msg.distortion_model.strip().lower(), info_numbers(msg, "D")
    if model in ("", "none") and not coefficients.any():
        return Lens()
    if model not in _IS_FISHEYE:
        raise TpdnetError(
            f"CameraInfo's distortion model '{msg.distortion_model}' is none of {', '.join(_IS_FISHEYE)}; "
            "use rectified images"
        )
    count = 4 if _IS_FISHEYE[model] else 8
    if coefficients[count:].any():
        raise TpdnetError(f"CameraInfo's D has {len(coefficients)} values, but {model} takes {count} at most")
    return Lens(tuple(coefficients[:count].tolist()), _IS_FISHEYE[model])


def _rectification(msg: Any) -> tuple[float, ...]:
    rotation = info_numbers(msg, "R", 9).reshape(3, 3)
    if not rotation.any():  # R is for stereo cameras, and some others leave it unset
        return _IDENTITY
    if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01):
        raise TpdnetError("CameraInfo's R is no rotation")
    return tuple(rotation.ravel().tolist())
