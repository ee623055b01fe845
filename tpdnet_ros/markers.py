"""The road as RViz markers."""

from geometry_msgs.msg import Point
from rclpy.duration import Duration
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from tpdnet_core.lane import LaneType
from tpdnet_core.media.drawing.style import line_colour
from tpdnet_core.road.result import Road

_LINE_WIDTH_M = 0.15
_PREDICTED_ALPHA = 0.35


def road_markers(road: Road | None, header: Header, lifetime_s: float) -> MarkerArray:
    """Markers that replace all earlier ones, and expire if no others follow. Colours are the overlay's."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    if road is None:
        return MarkerArray(markers=markers)
    lifetime = Duration(seconds=lifetime_s).to_msg()
    for order, lane in enumerate(road.lanes):
        blue, green, red = (value / 255 for value in line_colour(lane, order))
        points = [Point(x=x, y=y, z=float(road.ground_z_m)) for x, y in lane.points_m.tolist()]
        dashed = lane.type == LaneType.DASHED
        marker = Marker(
            header=header,
            ns="lanes",
            id=order,
            type=Marker.LINE_LIST if dashed else Marker.LINE_STRIP,
            points=points[: len(points) // 2 * 2] if dashed else points,
            color=ColorRGBA(r=red, g=green, b=blue, a=_PREDICTED_ALPHA if lane.predicted else 1.0),
            lifetime=lifetime,
        )
        marker.scale.x = _LINE_WIDTH_M
        markers.append(marker)
    return MarkerArray(markers=markers)
