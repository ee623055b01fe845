"""Drives with random cameras on hard roads, to measure metres and steering on."""

import math
from dataclasses import replace

import numpy as np

from tpdnet_core.road.camera import Camera, Mounting
from tpdnet_core.synthetic.course import Course
from tpdnet_core.synthetic.drive import Drive, DriveFrame, Route
from tpdnet_core.synthetic.noise import either_sign, log_uniform, pick

KINDS = ("highway", "bends", "jam", "worn", "junction")
LEAST_RADIUS_M = 15.0
FIRST_UNTUNED_SEED = 6000
_IN_SIGHT_M, _LEAST_LENGTH_M = 10.0, 4.0
_SIDEWAYS_M_PER_S2 = 2.5


def trial_kind(seed: int) -> str:
    """The kinds take turns."""
    return KINDS[seed % len(KINDS)]


def trial_drive(seed: int, duration_s: float = 12.0, fps: float = 10.0, width: int = 640) -> Drive:
    """A drive of the seed's kind. Every second one with bends has the tightest, of LEAST_RADIUS_M."""
    rng, kind = np.random.default_rng([14, seed]), trial_kind(seed)
    route = Route(speed_m_per_s=rng.uniform(16, 28))
    if kind == "bends":
        radius_m = log_uniform(rng, 20, 80) if seed % 2 else LEAST_RADIUS_M
        course = Course(swing_per_m=either_sign(rng) / radius_m, swing_length_m=max(7 * radius_m, 130))
        route = Route(math.sqrt(_SIDEWAYS_M_PER_S2 * radius_m), course, lanes=(int(rng.integers(2)), 0))
    elif kind == "jam":
        route = Route(speed_m_per_s=rng.uniform(1.5, 3), jam=True)
    elif kind == "worn":
        route = replace(route, wear=rng.uniform(0.9, 1.2))
    elif kind == "junction":
        speed = rng.uniform(9, 13)
        route = Route(speed, junction_m=speed * duration_s * rng.uniform(0.35, 0.5))
    fov_deg = rng.uniform(80, 105) if kind == "bends" else rng.uniform(55, 100)
    roll, pitch, yaw = np.radians(rng.uniform((-0.5, -1, -2), (0.5, 7, 2))).tolist()
    return Drive(
        seed,
        round(duration_s * fps),
        fps,
        lane_change=kind == "highway",
        traffic=kind != "bends",
        pitch_swing_deg=rng.uniform(0.2, 0.8),
        sky=pick(rng, {"sunny": 3, "overcast": 2}),
        route=route,
        camera=Camera.pinhole(width, width * 9 // 16, fov_deg),
        mounting=Mounting(rng.uniform(1.15, 1.9), roll, pitch, yaw, x_m=rng.uniform(0, 2)),
    )


def shows_lane(frame: DriveFrame, mounting: Mounting) -> bool:
    """Whether 4 m of each ego line are in the picture, hidden or not, from within 10 m of the camera."""
    ego, sides = frame.road.ego, set()
    assert ego is not None
    for line in frame.road.lanes:
        (near_m, y_m), (far_m, _) = line.points_m[[0, -1]]
        left_m = y_m - np.interp(near_m, *ego.centerline_m.T)
        if (
            near_m < mounting.x_m + _IN_SIGHT_M
            and far_m > near_m + _LEAST_LENGTH_M
            and abs(left_m) < ego.width_m
        ):
            sides.add(left_m > 0)
    return len(sides) == 2
