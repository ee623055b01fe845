"""Transforms, composed into the camera's mounting."""

import math
from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import scipy

from tpdnet_core.errors import TpdnetError
from tpdnet_core.road.mounting import Mounting


class VehicleTransforms:
    """/tf_static, and /tf where that alone does not place the camera.

    Of a moving joint the newest transform is used, without interpolation, so a jump in time does no harm.
    """

    def __init__(self) -> None:
        self.needs_moving = False
        """Whether the last lookup had to go beyond /tf_static."""
        self._static, self._all = TransformTree(), TransformTree()
        self._static_mounting = lru_cache(maxsize=8)(self._static.mounting)

    def add_static(self, transforms: Collection[Any]) -> None:
        """Take the `transforms` of a message on /tf_static."""
        self._static.add(transforms)
        self._all.add(transforms)
        self._static_mounting.cache_clear()

    def add_moving(self, transforms: Iterable[Any]) -> None:
        """Take the `transforms` of a message on /tf."""
        self._all.add(transforms)

    def mounting(self, vehicle_frame: str, camera_frame: str, ground_z_m: float) -> Mounting:
        """The camera's pose on the vehicle. TpdnetError says why there is none."""
        try:
            mounting = self._static_mounting(vehicle_frame, camera_frame, ground_z_m)
        except TpdnetError:
            self.needs_moving = True
            return self._all.mounting(vehicle_frame, camera_frame, ground_z_m)
        self.needs_moving = False
        return mounting


class TransformTree:
    """A tree of frames. As in tf2, a frame has one parent, and its newest transform holds."""

    def __init__(self) -> None:
        self._to_parent: dict[str, Any] = {}

    def add(self, transforms: Iterable[Any]) -> None:
        """Take a TFMessage's `transforms`: objects with TransformStamped's fields, of ROS 1 or 2."""
        for stamped in transforms:
            self._to_parent[stamped.child_frame_id.lstrip("/")] = stamped

    def mounting(self, vehicle_frame: str, camera_frame: str, ground_z_m: float = 0.0) -> Mounting:
        """The pose of `camera_frame`, optical or body. TpdnetError says why there is none.

        Where `ground_z_m` is 0 and the tree has a base_footprint, that gives the ground.
        """
        if not camera_frame:
            raise TpdnetError("the image has no frame_id, so no transform can place the camera")
        pose = self._pose_in(vehicle_frame, camera_frame)
        try:
            return Mounting.from_matrix(pose, ground_z_m or self._footprint_z_m(vehicle_frame))
        except TpdnetError as error:
            raise TpdnetError(
                f"by the transform from '{vehicle_frame}' to '{camera_frame}', {error}"
            ) from None

    def _footprint_z_m(self, vehicle_frame: str) -> float:
        """z of the base_footprint beside `vehicle_frame`, which REP 120 puts on the ground; 0 without one."""
        namespace = vehicle_frame[: vehicle_frame.rfind("/") + 1]
        try:
            return float(self._pose_in(vehicle_frame, f"{namespace}base_footprint")[2, 3])
        except TpdnetError:
            return 0.0

    def _pose_in(self, vehicle_frame: str, camera_frame: str) -> np.ndarray:
        """(4, 4): the second frame in the first."""
        above_vehicle, above_camera = self._ancestors(vehicle_frame), self._ancestors(camera_frame)
        common = next((frame for frame in above_camera if frame in above_vehicle), None)
        if common is None:
            raise TpdnetError(
                f"no chain of static transforms joins '{vehicle_frame}' and '{camera_frame}' "
                f"(their roots are '{above_vehicle[-1]}' and '{above_camera[-1]}')"
            )
        vehicle, camera = (self._pose(path[: path.index(common)]) for path in (above_vehicle, above_camera))
        return np.linalg.solve(vehicle, camera)

    def _ancestors(self, frame: str) -> list[str]:
        """The frame, its parent, and so on up to the root."""
        path = [frame.lstrip("/")]
        while path[-1] in self._to_parent:
            parent = self._to_parent[path[-1]].header.frame_id.lstrip("/")
            if parent in path:
                raise TpdnetError(f"the static transforms form a loop through '{parent}'")
            path.append(parent)
        return path

    def _pose(self, path: list[str]) -> np.ndarray:
        """(4, 4): the path's first frame in the parent of its last."""
        pose = np.eye(4)
        for frame in path:
            pose = _matrix(self._to_parent[frame].transform) @ pose
        return pose


def _matrix(transform: Any) -> np.ndarray:
    """(4, 4), from an object with Transform's fields."""
    t, q = transform.translation, transform.rotation
    norm = math.hypot(q.x, q.y, q.z, q.w)
    if not 0.9 < norm < 1.1:
        raise TpdnetError(f"the transform's quaternion has length {norm:.3g}, so it is no rotation")
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = (
        scipy.spatial.transform.Rotation.from_quat([q.x, q.y, q.z, q.w]).as_matrix(),
        (t.x, t.y, t.z),
    )
    return pose
