"""A drive along a road, with the truth of each frame in pixels and in metres."""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from tqdm import tqdm

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import FloatArray, Image, Lane
from tpdnet_core.parallel import on_all_cores
from tpdnet_core.road.camera import Camera, Mounting
from tpdnet_core.road.odometry import Motion
from tpdnet_core.road.result import EgoLane, GroundLane, Road
from tpdnet_core.synthetic.course import SIGHT_M, Course
from tpdnet_core.synthetic.exact_labels import Label, label_view
from tpdnet_core.synthetic.noise import either_sign
from tpdnet_core.synthetic.scene.backdrop import random_backdrop
from tpdnet_core.synthetic.scene.ground import JUNCTION_M
from tpdnet_core.synthetic.scene.layout import Layout, Style, painted_lines
from tpdnet_core.synthetic.scene.markings import random_markings
from tpdnet_core.synthetic.scene.roadside import Roadside
from tpdnet_core.synthetic.scene.surface import random_surface
from tpdnet_core.synthetic.scene.vehicles import VARIANTS, RoadUser
from tpdnet_core.synthetic.scene.weather import Sky, random_weather
from tpdnet_core.synthetic.scene.world import Scene
from tpdnet_core.synthetic.view import Optics, Pose, RoadView, check_size

SPEED_M_PER_S = 22.0
LANE_CHANGE_S = 5.0
JAM_RATE = math.tau / 9
"""In a jam the vehicle stops every 9 s."""
PITCH_PERIOD_S = 2.5
MAX_PITCH_SWING_DEG = 10.0
MAX_DURATION_S = 3600.0
FPS_RANGE = (1.0, 240.0)
CHUNK_FRAMES = 2
FOV_DEG = 65.0
MOUNTING = Mounting(height_m=1.45, pitch_rad=math.radians(3), x_m=1.5)
_place_m = attrgetter("s_m")


@dataclass(frozen=True)
class Route:
    """The road, and how it is driven. The default is a highway of three lanes."""

    speed_m_per_s: float = SPEED_M_PER_S
    course: Course | None = None
    """None: as the drive's `curves` says."""
    lanes: tuple[int, int] = (1, 1)
    """How many lie to the left and to the right of the first."""
    wear: float = 0.3
    """Of the paint: 0 is fresh, and at 1 about half of it is gone."""
    junction_m: float = math.inf
    """Where the lines break off for a crossing street."""
    jam: bool = False
    """The vehicle stops and starts, close behind a car and between lorries."""


@dataclass(frozen=True, eq=False)
class DriveFrame:
    """One frame, and its truth."""

    image: Image
    stamp_s: float
    lanes: list[Lane]
    """Left to right, with type and position. A line keeps its `track_id` for the whole drive."""
    road: Road
    """The same lines in the vehicle frame, the ego lane, and the camera's true pitch."""
    motion: Motion
    """What exact odometry would say."""


class Drive:
    """A sequence of frames, each rendered when it is asked for. The ground is flat."""

    def __init__(
        self,
        seed: int = 0,
        frames: int = 250,
        fps: float = 25.0,
        width: int = 1280,
        height: int = 720,
        *,
        curves: bool = True,
        lane_change: bool = True,
        traffic: bool = True,
        pitch_swing_deg: float = 1.0,
        sky: Sky = "sunny",
        route: Route | None = None,
        camera: Camera | None = None,
        mounting: Mounting = MOUNTING,
    ) -> None:
        """Raises TpdnetError for values out of range.

        Args:
            curves: bends to either side, with a least radius of 300 to 600 m.
            lane_change: the vehicle moves one lane to the left, and crosses the line halfway through.
            traffic: vehicles hide parts of the lines, the ego lane's too.
            pitch_swing_deg: the amplitude of the camera's nodding about `mounting`'s pitch.
            camera: None: a pinhole of FOV_DEG, `width` by `height`.
        """
        check_size(width, height)
        if not FPS_RANGE[0] <= fps <= FPS_RANGE[1]:
            raise TpdnetError(f"a drive has {FPS_RANGE[0]:g} to {FPS_RANGE[1]:g} frames a second, not {fps}")
        if not 0 < frames <= MAX_DURATION_S * fps:
            raise TpdnetError(f"a drive lasts from one frame to {MAX_DURATION_S:g} s, not {frames} frames")
        if not 0 <= pitch_swing_deg <= MAX_PITCH_SWING_DEG:
            raise TpdnetError(
                f"the pitch swings by 0 to {MAX_PITCH_SWING_DEG:g} degrees, not {pitch_swing_deg}"
            )
        self.frames, self.fps = frames, fps
        self.camera, self.mounting = camera or Camera.pinhole(width, height, FOV_DEG), mounting
        """The calibration that a vehicle would have: it knows nothing of the swing."""
        self.route = route = route or Route()
        self._lane_change, self._traffic = lane_change, traffic
        self._swing_rad = math.radians(pitch_swing_deg)

        rng = np.random.default_rng(seed)
        self._lane_m = rng.uniform(3.4, 3.8)
        bends = Course(
            swing_per_m=either_sign(rng) / rng.uniform(300, 600), swing_length_m=rng.uniform(350, 500)
        )
        self._course = route.course or (bends if curves else Course())
        self._variants = rng.integers(VARIANTS, size=3).tolist()
        layout = _layout(rng, route, self._lane_m)
        surface, weather = random_surface(rng, layout), random_weather(rng, sky, street_lights=True)
        backdrop = random_backdrop(rng, weather, city=False)
        self._scene = Scene(layout, surface, weather, backdrop, Optics(self.camera))
        length_m = route.speed_m_per_s * frames / fps + SIGHT_M
        panels = Roadside(rng, layout, surface, weather, length_m).panels()
        self._panels = sorted([*panels, *random_markings(rng, layout, surface, length_m)], key=_place_m)

    def __len__(self) -> int:
        return self.frames

    def __iter__(self) -> Iterator[DriveFrame]:
        return (self[index] for index in range(self.frames))

    def __getitem__(self, index: int) -> DriveFrame:
        stamp_s = range(self.frames)[index] / self.fps
        return self.seen_from(self._pose(stamp_s), stamp_s, self._motion(stamp_s))

    def seen_from(self, pose: Pose, stamp_s: float, motion: Motion) -> DriveFrame:
        """The frame of a vehicle that steers for itself."""
        scene = self._scene
        pitch_rad = self.mounting.pitch_rad + self._swing_rad * math.sin(math.tau * stamp_s / PITCH_PERIOD_S)
        view = RoadView(self.camera, replace(self.mounting, pitch_rad=pitch_rad), self._course, pose)
        first, last = (bisect(self._panels, pose.s_m + ahead_m, key=_place_m) for ahead_m in (-20, SIGHT_M))
        panels = self._panels[first:last]
        for vehicle in self._vehicles(pose.s_m, stamp_s) if self._traffic else ():
            panels += vehicle.panels(scene.weather)
        labels = label_view(scene, view, pose.t_m)
        lines = [_on_ground(label, pose) for label in labels]
        road = Road(lines, self._ego_lane(view, pose), "", pitch_rad, self.mounting.ground_z_m)
        return DriveFrame(scene.render(view, panels), stamp_s, [label.lane for label in labels], road, motion)

    def steered(self, pose: Pose, motion: Motion, step_s: float) -> Pose:
        """Where a vehicle is after moving like that for `step_s`."""
        curvature, driven_m = float(self._course.curvature_per_m(pose.s_m)), motion.speed_m_per_s * step_s
        along_m = driven_m * math.cos(pose.heading_rad) / (1 - curvature * pose.t_m)
        bend_rad = float(self._course.heading_rad(pose.s_m + along_m) - self._course.heading_rad(pose.s_m))
        turn_rad = motion.yaw_rate_rad_per_s * step_s - bend_rad
        aside_m = driven_m * math.sin(pose.heading_rad + turn_rad / 2)
        return Pose(pose.s_m + along_m, pose.t_m + aside_m, pose.heading_rad + turn_rad)

    def on_all_cores(self) -> Iterable[DriveFrame]:
        """The same frames, rendered ahead by other processes, with a progress bar."""
        frames = on_all_cores(self.__getitem__, range(self.frames), CHUNK_FRAMES)
        return tqdm(frames, total=self.frames, unit="frame", disable=None)

    def _pose(self, stamp_s: float) -> Pose:
        def aside_m(time_s: float) -> float:
            done = min(max((time_s - self.frames / self.fps / 2) / LANE_CHANGE_S + 0.5, 0), 1)
            change = done - math.sin(math.tau * done) / math.tau
            return 0.2 * math.sin(min(0.7, speed / 12) * time_s) + self._lane_change * self._lane_m * change

        speed = self.route.speed_m_per_s
        time_s = stamp_s + self.route.jam * math.sin(JAM_RATE * stamp_s) / JAM_RATE
        slope = (aside_m(time_s + 0.01) - aside_m(time_s - 0.01)) / (0.02 * speed)
        return Pose(speed * time_s, aside_m(time_s), math.atan(slope))

    def _motion(self, stamp_s: float) -> Motion:
        before, after = self._pose(stamp_s - 0.01), self._pose(stamp_s + 0.01)
        bend_rad = float(self._course.heading_rad(after.s_m) - self._course.heading_rad(before.s_m))
        driven_m = math.hypot(after.s_m - before.s_m - bend_rad * after.t_m, after.t_m - before.t_m)
        return Motion(driven_m / 0.02, (bend_rad + after.heading_rad - before.heading_rad) / 0.02)

    def _vehicles(self, s_m: float, stamp_s: float) -> list[RoadUser]:
        """A car that weaves across the right line, a van ahead on the left, and lorries to overtake."""
        car, van, lorry = self._variants
        if self.route.jam:
            ahead_m = s_m + self.mounting.x_m
            return [
                RoadUser("car", car, ahead_m + 9 + 2.5 * math.cos(JAM_RATE * stamp_s), 0.2),
                RoadUser("van", van, ahead_m + 8 - 4 * math.sin(0.3 * stamp_s), self._lane_m),
                RoadUser("lorry", lorry, ahead_m + 6 + 4 * math.sin(0.2 * stamp_s), -self._lane_m),
            ]
        lorry_m = (55 - 5 * stamp_s + 20) % (SIGHT_M + 20) - 20
        weave = (1 - math.cos(0.6 * stamp_s)) / 2 * min(max(abs(lorry_m - 18) / 14 - 1, 0.3), 1)
        return [
            RoadUser("car", car, s_m + 23 + 3 * math.sin(0.4 * stamp_s), -0.8 * self._lane_m * weave),
            RoadUser("van", van, s_m + 34 - 14 * math.cos(0.25 * stamp_s), self._lane_m),
            RoadUser("lorry", lorry, s_m + lorry_m, -self._lane_m),
        ]

    def _ego_lane(self, view: RoadView, pose: Pose) -> EgoLane:
        centre_m = round(pose.t_m / self._lane_m) * self._lane_m
        ahead_m = np.arange(0.0, 61.0)
        local_m = view.stretch.to_local(pose.s_m + ahead_m, np.full_like(ahead_m, centre_m))
        centerline_m = _in_vehicle_frame(local_m, pose)
        curvature = float(self._course.curvature_per_m(pose.s_m))
        return EgoLane(
            offset_m=(centre_m - pose.t_m) / math.cos(pose.heading_rad),
            heading_rad=-pose.heading_rad,
            curvature_per_m=curvature / (1 - curvature * centre_m),
            width_m=self._lane_m,
            centerline_m=centerline_m,
            near_m=float(centerline_m[0, 0]),
            far_m=float(centerline_m[-1, 0]),
            predicted=False,
        )


def _layout(rng: np.random.Generator, route: Route, lane_m: float) -> Layout:
    borders_m = (np.arange(route.lanes[0], -route.lanes[1] - 2, -1) + 0.5) * lane_m
    styles: list[Style] = ["solid", "dashed", "solid"]
    styles[1:2] *= sum(route.lanes)
    lines = painted_lines(rng, "highway", borders_m, styles, 0, wear=route.wear)
    if math.isfinite(route.junction_m):
        before = [replace(line, end_m=route.junction_m) for line in lines]
        lines = (*before, *(replace(line, start_m=route.junction_m + JUNCTION_M[1] + 5) for line in lines))
    return Layout("highway", borders_m, lines, junction_m=route.junction_m)


def _in_vehicle_frame(local_m: FloatArray, pose: Pose) -> FloatArray:
    points = (local_m[:, 0] + 1j * (local_m[:, 1] - pose.t_m)) * np.exp(-1j * pose.heading_rad)
    return np.column_stack([points.real, points.imag])


def _on_ground(label: Label, pose: Pose) -> GroundLane:
    lane = label.lane
    return GroundLane(
        _in_vehicle_frame(label.local_m, pose), 1.0, lane.type, lane.track_id, lane.position, False
    )
