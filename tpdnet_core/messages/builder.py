"""A frame's result as tpdnet_ros messages, and back. The node and the bag tools share it; it needs no ROS."""

import math
import re
from collections.abc import Callable, Container, Mapping
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.pipeline import FrameResult
from tpdnet_core.lane import FloatArray, Lane, LaneType
from tpdnet_core.road.result import EgoLane, EgoState, GroundLane, Road, Side

LANE_ARRAY = "tpdnet_ros/msg/LaneArray"
TOPOLOGY = "tpdnet_ros/msg/TopologyDiagnostics"
ROAD = "tpdnet_ros/msg/Road"
PATH = "nav_msgs/msg/Path"
CONTROL = "tpdnet_ros/msg/LaneControl"
DETAILS = "tpdnet_ros/msg/DetailedLaneArray"
OUTPUTS = {
    "lanes": LANE_ARRAY,
    "control": CONTROL,
    "topology": TOPOLOGY,
    "road": ROAD,
    "centerline": PATH,
    "lane_details": DETAILS,
}
"""The type of each topic below the node's name."""

_EGO_NUMBERS = ("offset_m", "heading_rad", "curvature_per_m", "width_m", "near_m", "far_m")
_CONTROL_NUMBERS = (
    *_EGO_NUMBERS,
    "offset_std_m",
    "heading_std_rad",
    "curvature_std_per_m",
    "width_std_m",
    "lateral_speed_m_per_s",
    "lateral_speed_std_m_per_s",
    "time_to_crossing_s",
)
_LINE_NUMBERS = ("offset_std_m", "near_m", "near_std_m", "far_m", "far_std_m", "age_s")
_STRIPES = {None: 0, False: 1, True: 2}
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

    def measurements(
        self, result: FrameResult, header: Any, vehicle_frame: str, wanted: Container[str] = OUTPUTS
    ) -> dict[str, Any]:
        """Those of `outputs` that are `wanted`, but not the lanes."""
        on_vehicle = self._types["std_msgs/msg/Header"](stamp=header.stamp, frame_id=vehicle_frame)
        makers: dict[str, Callable[[], Any]] = {
            "control": partial(self._control, result, on_vehicle),
            "topology": partial(self._topology, result, header),
            "lane_details": partial(self._details, result, header),
        }
        if result.road is not None:
            makers["road"] = partial(self._road, result.road, on_vehicle)
            makers["centerline"] = partial(self._centerline, result.road, on_vehicle)
        return {topic: make() for topic, make in makers.items() if topic in wanted}

    def lane_array(self, lanes: list[Lane], width: int, height: int, header: Any) -> Any:
        """A LaneArray."""
        pixel, line = self._types["tpdnet_ros/msg/Pixel"], self._types["tpdnet_ros/msg/Lane"]
        lines = [line(points=list(starmap(pixel, lane.points.tolist())), **_line(lane)) for lane in lanes]
        return self._types[LANE_ARRAY](header=header, width=width, height=height, lanes=lines)

    def _details(self, result: FrameResult, header: Any) -> Any:
        """A DetailedLaneArray."""
        plain = self.lane_array(result.lanes, result.width, result.height, header)
        lines = [
            self._types["tpdnet_ros/msg/DetailedLane"](
                lane=line, std_px=lane.std_px.astype(np.float32), seen=lane.seen, **_paint(lane)
            )
            for lane, line in zip(result.lanes, plain.lanes, strict=True)
        ]
        return self._types[DETAILS](header=header, width=result.width, height=result.height, lanes=lines)

    def _control(self, result: FrameResult, header: Any) -> Any:
        """A LaneControl. `header` names the vehicle frame."""
        road, ego = result.road, result.road.ego if result.road else None
        lines = [
            self._types["tpdnet_ros/msg/ControlLine"](
                cubic=np.array(lane.cubic, np.float32),
                **{name: getattr(lane, name) for name in _LINE_NUMBERS},
                **_line(lane),
                **_paint(lane),
            )
            for lane in (road.lanes if road else ())
        ]
        return self._types[CONTROL](
            header=header,
            state=road.state if road else EgoState.WITHHELD,
            reason=road.reason if road else result.no_road_reason,
            **{name: getattr(ego, name, math.nan) for name in _CONTROL_NUMBERS},
            departure=ego.departure if ego else Side.NONE,
            lane_change=road.lane_change if road else Side.NONE,
            lines=lines,
            left_line=ego.left_line if ego else -1,
            right_line=ego.right_line if ego else -1,
        )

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


def _paint(lane: Lane | GroundLane) -> dict[str, int]:
    return {"colour": lane.colour, "stripes": _STRIPES[lane.double]}


def _line(lane: Lane | GroundLane) -> dict[str, Any]:
    """The fields that Lane and GroundLane share."""
    return {name: getattr(lane, name) for name in ("confidence", "track_id", "position", "type", "predicted")}
