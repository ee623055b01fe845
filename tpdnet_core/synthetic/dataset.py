"""Independent random frames."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from tpdnet_core.lane import Image, Lane
from tpdnet_core.synthetic.course import random_course
from tpdnet_core.synthetic.exact_labels import label_view
from tpdnet_core.synthetic.noise import pick
from tpdnet_core.synthetic.scene.backdrop import Backdrop, random_backdrop
from tpdnet_core.synthetic.scene.backgrounds import Backgrounds, Photo
from tpdnet_core.synthetic.scene.clutter import render_clutter
from tpdnet_core.synthetic.scene.layout import Layout, Setting, random_layout
from tpdnet_core.synthetic.scene.markings import random_markings
from tpdnet_core.synthetic.scene.roadside import Roadside
from tpdnet_core.synthetic.scene.surface import random_surface
from tpdnet_core.synthetic.scene.vehicles import random_traffic
from tpdnet_core.synthetic.scene.weather import SKIES, Weather, random_weather
from tpdnet_core.synthetic.scene.windscreen import random_windscreen
from tpdnet_core.synthetic.scene.world import FLAT_SIGHT_M, Scene
from tpdnet_core.synthetic.view import Optics, Pose, RoadView, check_size, random_camera

SETTINGS: dict[Setting, float] = {"highway": 0.38, "city": 0.44, "country": 0.18}
LEAST_RADIUS_M: dict[Setting, float] = {"highway": 160, "city": 110, "country": 50}
ASPECTS = {4 / 3: 1.2, 16 / 9: 5, 2.2: 1, 1640 / 590: 2.8}
NO_ROAD_SHARE = 0.05
PHOTO_SHARE = 0.5
TUNNEL_SHARE = 0.15
"""Of the nights without a photograph."""
FURNISHED_M = 150.0


def render_random(
    seed: int | Sequence[int], width: int, height: int | None = None, backgrounds: Backgrounds | None = None
) -> tuple[Image, list[Lane]]:
    """A frame and its lanes, left to right. Without `height`, the aspect ratio is random too."""
    rng = np.random.default_rng(seed)
    aspect = pick(rng, ASPECTS)
    height = round(width / aspect) if height is None else height
    check_size(width, height)
    if rng.random() < NO_ROAD_SHARE:
        return render_clutter(rng, width, height), []

    setting = pick(rng, SETTINGS)
    photo = backgrounds.random_photo(rng) if backgrounds and rng.random() < PHOTO_SHARE else None
    camera, mounting = random_camera(rng, width, height)
    layout, optics = random_layout(rng, setting), Optics(camera)
    surface = random_surface(rng, layout, photo.road if photo else None)
    weather = random_weather(rng, pick(rng, SKIES), rng.random() < (0.92 if setting == "city" else 0.35))
    pose = _random_pose(rng, layout)
    view = RoadView(optics.canvas, mounting, random_course(rng, LEAST_RADIUS_M[setting]), pose)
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

    roadside = Roadside(rng, layout, surface, weather, FURNISHED_M, photo.backdrop.pixels if photo else None)
    panels = (
        roadside.tunnel()
        if weather.sky == "night" and not photo and rng.random() < TUNNEL_SHARE
        else roadside.panels()
    )
    panels += random_markings(rng, layout, surface, FLAT_SIGHT_M)
    for vehicle in random_traffic(rng, layout, surface, pose.t_m):
        panels += vehicle.panels(weather)
    labels = label_view(scene, view, pose.t_m)
    return scene.render(view, panels), [replace(label.lane, track_id=0) for label in labels]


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
