"""A frame's result as tpdnet_ros messages, and back. The node and the bag tools share it; it needs no ROS."""

import math
import re
from collections.abc import Mapping
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.pipeline import FrameResult
from tpdnet_core.lane import FloatArray, Lane, LaneType
from tpdnet_core.road.result import EgoLane, GroundLane, Road

LANE_ARRAY = "tpdnet_ros/msg/LaneArray"
TOPOLOGY = "tpdnet_ros/msg/TopologyDiagnostics"
ROAD = "tpdnet_ros/msg/Road"
PATH = "nav_msgs/msg/Path"
OUTPUTS = {"lanes": LANE_ARRAY, "topology": TOPOLOGY, "road": ROAD, "centerline": PATH}
"""The type of each topic below the node's name."""

_EGO_NUMBERS = ("offset_m", "heading_rad", "curvature_per_m", "width_m", "near_m", "far_m")
DEFINITIONS = {
    f"tpdnet_ros/msg/{file.stem}": re.sub(r" *#.*", "", file.read_text(encoding="utf-8"))
    for file in sorted(Path(__file__).with_name("msg").glob("*.msg"))
}
"""The text of each message, without comments. The folder is a link to msg/, and a copy in an install."""


class MessageBuilder:
    """Builds messages from the classes of a rosbags typestore that holds DEFINITIONS."""

    def __init__(self, types: Mapping[str, Any]) -> None:
        self._types = types

    def outputs(self, result: FrameResult, header: Any, vehicle_frame: str) -> dict[str, Any]:
        """The messages of one frame, by their key in OUTPUTS. `header` is the image's."""
        lanes = self.lane_array(result.lanes, result.width, result.height, header)
        return {"lanes": lanes, **self.measurements(result, header, vehicle_frame)}

    def measurements(self, result: FrameResult, header: Any, vehicle_frame: str) -> dict[str, Any]:
        """All of `outputs` but the lanes."""
        messages = {"topology": self._topology(result, header)}
        if result.road is not None:
            on_vehicle = self._types["std_msgs/msg/Header"](stamp=header.stamp, frame_id=vehicle_frame)
            messages["road"] = self._road(result.road, on_vehicle)
            messages["centerline"] = self._centerline(result.road, on_vehicle)
        return messages

    def lane_array(self, lanes: list[Lane], width: int, height: int, header: Any) -> Any:
        """A LaneArray."""
        pixel, line = self._types["tpdnet_ros/msg/Pixel"], self._types["tpdnet_ros/msg/Lane"]
        lines = [line(points=list(starmap(pixel, lane.points.tolist())), **_line(lane)) for lane in lanes]
        return self._types[LANE_ARRAY](header=header, width=width, height=height, lanes=lines)

    def _topology(self, result: FrameResult, header: Any) -> Any:
        """A TopologyDiagnostics."""
        counts = result.topology
        return self._types[TOPOLOGY](
            header=header,
            loa=counts.loa,
            lcr=counts.lcr,
            se_px2=counts.se_px2,
            lanes=len(result.detections),
            pairs=counts.pairs,
            ordered_pairs=counts.ordered_pairs,
            crossing_pairs=counts.crossing_pairs,
            se_lanes=counts.se_lanes,
            crossing=result.crossing,
        )

    def _road(self, road: Road, header: Any) -> Any:
        """A Road. `header` names the vehicle frame."""
        line = self._types["tpdnet_ros/msg/GroundLane"]
        lines = [line(points=self._points(lane.points_m, road), **_line(lane)) for lane in road.lanes]
        return self._types[ROAD](
            header=header, lanes=lines, ego=self._ego(road.ego), camera_pitch_rad=road.pitch_rad
        )

    def _centerline(self, road: Road, header: Any) -> Any:
        """A nav_msgs/Path whose poses point along the ego lane; without one, it is empty."""
        if road.ego is None:
            return self._types[PATH](header=header, poses=[])
        stamped, pose, quaternion = (
            self._types[f"geometry_msgs/msg/{name}"] for name in ("PoseStamped", "Pose", "Quaternion")
        )
        dx, dy = np.gradient(road.ego.centerline_m, axis=0).T
        turns = [
            quaternion(x=0.0, y=0.0, z=math.sin(yaw / 2), w=math.cos(yaw / 2)) for yaw in np.arctan2(dy, dx)
        ]
        poses = [
            stamped(header=header, pose=pose(position=point, orientation=turn))
            for point, turn in zip(self._points(road.ego.centerline_m, road), turns, strict=True)
        ]
        return self._types[PATH](header=header, poses=poses)

    def _points(self, points_m: FloatArray, road: Road) -> list[Any]:
        """geometry_msgs/Points for (n, 2) x and y on `road`'s ground."""
        point = self._types["geometry_msgs/msg/Point"]
        return [point(x=x, y=y, z=road.ground_z_m) for x, y in points_m.tolist()]

    def _ego(self, ego: EgoLane | None) -> Any:
        numbers = {name: getattr(ego, name, math.nan) for name in _EGO_NUMBERS}
        return self._types["tpdnet_ros/msg/EgoLane"](
            valid=ego is not None, predicted=bool(ego and ego.predicted), **numbers
        )


def read_lanes(message: Any) -> list[Lane]:
    """The lanes of any object with LaneArray's fields."""
    lanes = []
    for line in message.lanes:
        try:
            kind = LaneType(line.type)
        except ValueError:
            raise TpdnetError(f"a LaneArray has a lane of the unknown type {line.type}") from None
        points = np.array([(point.x, point.y) for point in line.points], float).reshape(-1, 2)
        lanes.append(Lane(points, line.confidence, kind, line.track_id, line.position, line.predicted))
    return lanes


def _line(lane: Lane | GroundLane) -> dict[str, Any]:
    """The fields that Lane and GroundLane share."""
    return {name: getattr(lane, name) for name in ("confidence", "track_id", "position", "type", "predicted")}
