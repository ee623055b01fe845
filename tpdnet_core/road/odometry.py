"""How the vehicle moves, from nav_msgs/Odometry."""

import math
from collections import deque
from typing import Any, NamedTuple

MAX_AGE_S = 0.5
"""Odometry that is further than this from an image's stamp says nothing about that image."""
_MAX_SPEED_M_PER_S, _MAX_YAW_RATE_RAD_PER_S = 120.0, 10.0
_HISTORY = 1000


class Motion(NamedTuple):
    """Of the vehicle frame's origin."""

    speed_m_per_s: float
    """Positive: forward."""
    yaw_rate_rad_per_s: float
    """Positive: it turns to the left."""

    @property
    def stands(self) -> bool:
        """But for a sensor's noise."""
        return abs(self.speed_m_per_s) < 0.05 and abs(self.yaw_rate_rad_per_s) < 0.02


def describes(message: Any, vehicle_frame: str) -> bool:
    """Whether an Odometry's twist is the vehicle's own, rather than that of a sensor with other axes."""
    child = message.child_frame_id.lstrip("/")
    return child in ("", vehicle_frame) or child.rpartition("/")[2] in ("base_link", "base_footprint")


class Odometer:
    """The recent motion of one vehicle. It takes the twist, or the change of pose where no twist is set."""

    def __init__(self) -> None:
        self._motions: deque[tuple[float, Motion]] = deque(maxlen=_HISTORY)
        self._pose = (math.nan, 0j, 0.0)

    def add(self, message: Any) -> None:
        """Take an object with Odometry's fields. A motion that no vehicle can have is left out."""
        stamp_s = message.header.stamp.sec + message.header.stamp.nanosec * 1e-9
        twist, at, q = message.twist.twist, message.pose.pose.position, message.pose.pose.orientation
        place = complex(at.x, at.y)
        yaw = math.atan2(2 * (q.w * q.z + q.x * q.y), 1 - 2 * (q.y * q.y + q.z * q.z))
        (former_s, former_place, former_yaw), self._pose = self._pose, (stamp_s, place, yaw)
        motion, step_s = Motion(twist.linear.x, twist.angular.z), stamp_s - former_s
        if step_s < 0:
            self._motions.clear()
        if not any(motion):
            if not 0 < step_s <= MAX_AGE_S:
                return
            ahead_m = ((place - former_place) * complex(math.cos(yaw), -math.sin(yaw))).real
            motion = Motion(ahead_m / step_s, math.remainder(yaw - former_yaw, math.tau) / step_s)
        if abs(motion[0]) < _MAX_SPEED_M_PER_S and abs(motion[1]) < _MAX_YAW_RATE_RAD_PER_S:
            self._motions.append((stamp_s, motion))

    def at(self, stamp_s: float) -> Motion | None:
        """The motion stamped nearest to `stamp_s`; None where there is none within MAX_AGE_S."""
        nearest, gap_s = None, MAX_AGE_S
        for at_s, motion in reversed(self._motions):
            if abs(at_s - stamp_s) <= gap_s:
                nearest, gap_s = motion, abs(at_s - stamp_s)
            if at_s <= stamp_s:
                break
        return nearest
