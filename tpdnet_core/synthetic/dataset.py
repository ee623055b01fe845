"""Independent random frames."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.data.road_facts import RoadFacts
from tpdnet_core.geometry import left_to_right
from tpdnet_core.lane import Image, Lane
from tpdnet_core.synthetic.course import random_bend, random_course
from tpdnet_core.synthetic.exact_labels import framing_of, label_edges, label_view
from tpdnet_core.synthetic.noise import pick
from tpdnet_core.synthetic.playgrounds import lawn, model_track, simulator
from tpdnet_core.synthetic.scene.backdrop import Backdrop, random_backdrop
from tpdnet_core.synthetic.scene.backgrounds import Backgrounds, Photo
from tpdnet_core.synthetic.scene.clutter import render_clutter
from tpdnet_core.synthetic.scene.layout import Layout, Setting, car_park, random_layout
from tpdnet_core.synthetic.scene.markings import random_markings
from tpdnet_core.synthetic.scene.roadside import SECTION_M, Roadside
from tpdnet_core.synthetic.scene.surface import random_surface
from tpdnet_core.synthetic.scene.vehicles import random_traffic
from tpdnet_core.synthetic.scene.weather import SKIES, Weather, random_weather
from tpdnet_core.synthetic.scene.windscreen import random_windscreen
from tpdnet_core.synthetic.scene.world import FLAT_SIGHT_M, Scene, Shot
from tpdnet_core.synthetic.view import (
    SIZE_RANGE_PX,
    Optics,
    Pose,
    RoadView,
    check_size,
    random_camera,
    random_robot_camera,
)

SETTINGS: dict[Setting, float] = {"highway": 0.3, "city": 0.54, "country": 0.16}
LEAST_RADIUS_M: dict[Setting, float] = {"highway": 160, "city": 110, "country": 50}
TIGHT_SHARE: dict[Setting, float] = {"highway": 0.04, "city": 0.07, "country": 0.25}
ASPECTS = {9 / 16: 0.5, 1.0: 0.2, 4 / 3: 1.5, 16 / 9: 4.6, 2.2: 0.9, 1640 / 590: 2.0, 3.3: 0.5}
PLAYGROUNDS = {"simulator": simulator, "model track": model_track, "lawn": lawn}
WORLDS = {"road": 82, "no road": 4, "simulator": 4.5, "model track": 5.5, "lawn": 4}
LOOKING_DOWN_SHARE = 0.05
CAR_PARK_SHARE = 0.04
"""Of the cities."""
PHOTO_SHARE = 0.6
TUNNEL_SHARE = 0.15
"""Of the nights without a photograph."""
FURNISHED_M = 150.0


class RenderedFrame(NamedTuple):
    image: Image
    lanes: list[Lane]
    """Lines and edges, left to right."""
    facts: RoadFacts


def render_random(
    seed: int | Sequence[int], width: int, height: int | None = None, backgrounds: Backgrounds | None = None
) -> tuple[Image, list[Lane]]:
    """A frame and its lanes, left to right. Without `height`, the aspect ratio is random too."""
    return render_frame(seed, width, height, backgrounds)[:2]


def render_frame(
    seed: int | Sequence[int], width: int, height: int | None = None, backgrounds: Backgrounds | None = None
) -> RenderedFrame:
    """The same, with the rest of what the renderer knows. Without `height`, a tall frame is narrower."""
    rng = np.random.default_rng(seed)
    aspect, world = pick(rng, ASPECTS), pick(rng, WORLDS)
    if height is None:
        width = max(round(width * min(aspect / 1.5, 1)), SIZE_RANGE_PX[0])
        height = min(round(width / aspect), SIZE_RANGE_PX[1])
    check_size(width, height)
    if world == "no road":
        return RenderedFrame(render_clutter(rng, width, height), [], RoadFacts())
    playground = PLAYGROUNDS.get(world)
    scene, view, panels, ego_t_m = (
        playground(rng, width, height) if playground else _road(rng, width, height, backgrounds)
    )
    lines = [replace(label.lane, track_id=0) for label in label_view(scene, view, ego_t_m)]
    image, hidden = scene.render_with_mask(view, panels)
    lanes = left_to_right(lines + label_edges(scene, view))
    return RenderedFrame(image, lanes, RoadFacts.of(framing_of(scene, view), hidden))


def _road(rng: Generator, width: int, height: int, backgrounds: Backgrounds | None) -> Shot:
    setting = pick(rng, SETTINGS)
    photo = backgrounds.random_photo(rng) if backgrounds and rng.random() < PHOTO_SHARE else None
    if rng.random() < LOOKING_DOWN_SHARE:
        camera, mounting = random_robot_camera(rng, width, height, (50, 110), (-0.5, 0.1))
    else:
        camera, mounting = random_camera(rng, width, height)
    is_car_park = setting == "city" and rng.random() < CAR_PARK_SHARE
    layout, optics = car_park(rng) if is_car_park else random_layout(rng, setting), Optics(camera)
    surface = random_surface(rng, layout, photo.road if photo else None)
    weather = random_weather(rng, pick(rng, SKIES), rng.random() < (0.92 if setting == "city" else 0.35))
    pose = _random_pose(rng, layout)
    half_width_m = max(map(abs, surface.kerbs_m.values()))
    tight = rng.random() < TIGHT_SHARE[setting] and not (layout.branch or is_car_park)
    course = (
        random_bend(rng, max(10, 1.8 * half_width_m), 70)
        if tight
        else random_course(rng, LEAST_RADIUS_M[setting])
    )
    view = RoadView(optics.canvas, mounting, course, pose)
    backdrop = _lit(photo, weather) if photo else random_backdrop(rng, weather, setting == "city")
    windscreen = random_windscreen(rng, weather, width, height, camera.horizon_px(mounting) / height)
    scene = Scene(
        layout,
        surface,
        weather,
        backdrop,
        optics,
        windscreen,
        glare_bearing=rng.normal(0, 0.3),
        softness_px=rng.uniform(0.45, 0.9),
        sharpening=rng.uniform(-0.5, 0.9) * (rng.random() < 0.5),
    )

    scenery, reach_m = (
        photo.backdrop.pixels if photo else None,
        (90.0, 3.0) if tight else (FURNISHED_M, SECTION_M),
    )
    roadside = Roadside(rng, layout, surface, weather, reach_m[0], scenery, section_m=reach_m[1])
    panels = (
        roadside.tunnel()
        if weather.sky == "night" and not photo and rng.random() < TUNNEL_SHARE
        else roadside.panels()
    )
    panels += random_markings(rng, layout, surface, FLAT_SIGHT_M)
    for vehicle in random_traffic(rng, layout, surface, pose.t_m):
        panels += vehicle.panels(weather)
    return Shot(scene, view, panels, pose.t_m)


def _random_pose(rng: Generator, layout: Layout) -> Pose:
    """Near the centre of a lane or, at times, on the way to another."""
    if rng.random() < 0.15:
        t_m = np.clip(rng.uniform(-1.9, 1.9), layout.borders_m[-1] + 0.8, layout.borders_m[0] - 0.8)
        return Pose(t_m=float(t_m), heading_rad=rng.normal(0, 0.05))
    return Pose(t_m=rng.normal(0, 0.35), heading_rad=rng.normal(0, 0.01))


def _lit(photo: Photo, weather: Weather) -> Backdrop:
    """The photograph's scenery, dimmed and veiled to suit the weather."""
    haze = weather.haze(120.0)
    matrix = np.column_stack([np.diag(weather.ground_gain * (1 - haze)), haze * weather.haze_bgr])
    return replace(photo.backdrop, pixels=np.asarray(cv2.transform(photo.backdrop.pixels, matrix)))
