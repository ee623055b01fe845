"""Intrinsics that the user gives, for footage that has no CameraInfo or a wrong one."""

from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, Any

from pydantic import BaseModel, Field

from tpdnet_core.config_files import checked, read_yaml
from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.road.camera import Camera
from tpdnet_core.road.rectification import camera_of_images

FOV_RANGE_DEG = (5, 170)


class _Matrix(BaseModel):
    data: list[float]


class _CalibrationFile(BaseModel):
    """As ROS's camera_calibration writes it."""

    image_width: Annotated[int, Field(gt=0)]
    image_height: Annotated[int, Field(gt=0)]
    camera_matrix: _Matrix
    distortion_model: str = "plumb_bob"
    distortion_coefficients: _Matrix = _Matrix(data=[])
    rectification_matrix: _Matrix = _Matrix(data=[0.0] * 9)
    projection_matrix: _Matrix = _Matrix(data=[0.0] * 12)


@dataclass(frozen=True)
class Intrinsics:
    """A calibration, or only a field of view. Make it with `given`."""

    info: Any = None
    fov_deg: float = 0.0

    @classmethod
    def given(cls, path: Path | None, fov_deg: float | None) -> "Intrinsics | None":
        """From the options --camera-info and --fov-deg; None without either."""
        if path is not None and fov_deg is not None:
            raise TpdnetError("give either --camera-info or --fov-deg")
        if fov_deg is None:
            return cls(_read(path)) if path else None
        if not FOV_RANGE_DEG[0] <= fov_deg <= FOV_RANGE_DEG[1]:
            raise TpdnetError(f"--fov-deg takes {FOV_RANGE_DEG[0]} to {FOV_RANGE_DEG[1]}, not {fov_deg:g}")
        return cls(fov_deg=fov_deg)

    def camera_info(self, width: int, height: int) -> Any:
        """An object with CameraInfo's fields, for images of this size."""
        if self.info is not None:
            return self.info
        camera = Camera.pinhole(width, height, self.fov_deg)
        rows = [[camera.fx, 0.0, camera.cx], [0.0, camera.fy, camera.cy], [0.0, 0.0, 1.0]]
        k, p = ([value for row in rows for value in row + more] for more in ([], [0.0]))
        return _info(width, height, "plumb_bob", k=k, d=[], r=[0.0] * 9, p=p)


def _read(path: Path) -> Any:
    file = checked(_CalibrationFile, read_yaml(path), path)
    info = _info(
        file.image_width,
        file.image_height,
        file.distortion_model,
        k=file.camera_matrix.data,
        d=file.distortion_coefficients.data,
        r=file.rectification_matrix.data,
        p=file.projection_matrix.data,
    )
    with about(path):
        camera_of_images(info, "", rectified=False)
    return info


def _info(width: int, height: int, distortion_model: str, **matrices: list[float]) -> Any:
    whole = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0, do_rectify=False)
    return SimpleNamespace(
        width=width,
        height=height,
        distortion_model=distortion_model,
        binning_x=0,
        binning_y=0,
        roi=whole,
        **matrices,
    )
