import math
from types import SimpleNamespace as Fields

import pytest

from tpdnet_core.road.odometry import Odometer


def odometry(stamp_s, speed=0.0, yaw_rate=0.0, x=0.0, y=0.0, yaw=0.0):
    pose = Fields(
        position=Fields(x=x, y=y), orientation=Fields(x=0, y=0, z=math.sin(yaw / 2), w=math.cos(yaw / 2))
    )
    return Fields(
        header=Fields(stamp=Fields(sec=int(stamp_s), nanosec=round(stamp_s % 1 * 1e9))),
        pose=Fields(pose=pose),
        twist=Fields(twist=Fields(linear=Fields(x=speed), angular=Fields(z=yaw_rate))),
    )


def test_the_nearest_recent_and_possible_twist_holds():
    odometer = Odometer()
    for stamp_s, speed in ((10.0, 1.0), (10.1, 2.0), (10.2, 3.0), (10.3, math.nan), (10.4, 1e4)):
        odometer.add(odometry(stamp_s, speed, 0.1))
    assert [odometer.at(stamp_s) for stamp_s in (9, 10.12, 10.4, 11)] == [None, (2, 0.1), (3, 0.1), None]
    odometer.add(odometry(5.0, 7.0))
    assert (odometer.at(5.0), odometer.at(10.1)) == ((7, 0), None)


def test_without_a_twist_the_pose_gives_the_motion():
    odometer = Odometer()
    for step in range(3):
        odometer.add(odometry(1 + step / 10, x=-step, yaw=math.pi - 0.015 + 0.01 * step))
    assert odometer.at(1.2) == pytest.approx((10, 0.1), rel=0.01)
