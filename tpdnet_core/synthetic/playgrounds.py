"""Where robots drive: an untextured simulator, a taped model track, and lines on grass.

A picture has no scale, so all are built at a road's size.
"""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from tpdnet_core.lane import LaneColour
from tpdnet_core.synthetic.course import Course, random_bend, random_course
from tpdnet_core.synthetic.noise import TILES, either_sign, log_uniform, pick, tinted
from tpdnet_core.synthetic.scene import roadside_art as art
from tpdnet_core.synthetic.scene.backdrop import Backdrop, random_backdrop
from tpdnet_core.synthetic.scene.clutter import render_clutter
from tpdnet_core.synthetic.scene.layout import Layout, Line, Style, random_layout
from tpdnet_core.synthetic.scene.panels import Layer, Panel, Sprite, facing, lying
from tpdnet_core.synthetic.scene.roadside import lamp_panels
from tpdnet_core.synthetic.scene.sketch import Sketch
from tpdnet_core.synthetic.scene.surface import REACH_M, SMOOTH, STEP_M, VERGES, Surface, profile_of
from tpdnet_core.synthetic.scene.weather import Weather, random_weather
from tpdnet_core.synthetic.scene.world import Scene, Shot
from tpdnet_core.synthetic.view import Optics, Pose, RoadView, random_camera, random_robot_camera


def simulator(rng: Generator, width: int, height: int) -> Shot:
    """Flat colours, fresh paint, and no haze."""
    layout = random_layout(rng, pick(rng, {"country": 2, "highway": 1}))
    layout = replace(layout, lines=tuple(replace(line, wear=0, studs=False) for line in layout.lines))
    if rng.random() < 0.3:
        camera, mounting = random_robot_camera(rng, width, height, (60, 110), (-0.2, 0.45))
    else:
        camera, mounting = random_camera(rng, width, height)
    kerbs_m = {
        side: layout.borders_m[(side - 1) // 2] + side * log_uniform(rng, 0.1, 1.6) for side in (1, -1)
    }
    verge = tinted(rng, pick(rng, VERGES), 0.1) if rng.random() < 0.7 else tinted(rng, 150, 0.02)
    surface = _surface(rng, verge, tinted(rng, rng.uniform(25, 115), 0.02), kerbs_m)
    sky = np.clip(tinted(rng, pick(rng, {(230, 200, 165): 2, (180, 180, 180): 1}), 0.08), 0, 255)
    backdrop = Backdrop(np.full((8, 8, 3), sky, np.uint8), 4)
    weather = replace(_steady_light(rng), visibility_m=1e5)
    course = random_bend(rng, 9, 80) if rng.random() < 0.55 else random_course(rng, 100)
    scene = Scene(layout, surface, weather, backdrop, Optics(camera))
    pose = Pose(t_m=rng.normal(0, 0.45), heading_rad=rng.normal(0, 0.05))
    boxes = _boxes(rng, rng.poisson(4) * (rng.random() < 0.5), kerbs_m[1], kerbs_m[-1])
    return Shot(scene, RoadView(scene.optics.canvas, mounting, course, pose), boxes, pose.t_m)


def model_track(rng: Generator, width: int, height: int) -> Shot:
    """Fat tape on a floor that may mirror the ceiling's lamps, in a cluttered hall."""
    half_m, tape_m = rng.uniform(2, 5.5), log_uniform(rng, 0.15, 0.5)
    border: LaneColour = pick(rng, {LaneColour.WHITE: 5, LaneColour.YELLOW: 1})
    lines = [_line(rng, side * half_m, "solid", border, tape_m) for side in (1, -1)]
    if rng.random() < 0.8:
        colour = pick(rng, {LaneColour.YELLOW: 3, LaneColour.WHITE: 1})
        lines.insert(
            1, _line(rng, 0, pick(rng, {"dashed": 6, "solid": 1}), colour, tape_m * rng.uniform(0.7, 1.3))
        )
    layout = Layout("country", np.array([line.t_m for line in lines]), tuple(lines))
    floor = tinted(rng, pick(rng, {(1, 1, 1): 3, (0.65, 0.9, 1): 2, (1.2, 1, 0.8): 0.5}), 0.05)
    floor = floor * rng.uniform(30, 140)
    surface = replace(
        _surface(rng, floor, floor, {}), grit=rng.uniform(0, 0.04), blotches=rng.uniform(0, 0.08)
    )
    weather = replace(
        _steady_light(rng), sheen=rng.uniform(0, 50), wet=True, visibility_m=rng.uniform(90, 300)
    )
    weather = replace(weather, ground_gain=weather.ground_gain * (rng.uniform(0.7, 1), 1, 1))
    camera, mounting = random_robot_camera(rng, width, height, (70, 125), (-0.15, 0.45))
    scene = Scene(layout, surface, weather, Backdrop(render_clutter(rng, 192, 64), 96), Optics(camera))
    panels = _boxes(rng, rng.poisson(25), half_m + 1, -half_m - 1)
    for _ in range(rng.poisson(pick(rng, {0.5: 1, 10: 1}))):
        s_m, t_m, z_m, halo_m, gain = rng.uniform((4, -12, 0.5, 0.3, 0.2), (30, 12, 3, 1.2, 1)).tolist()
        _, reflection = lamp_panels(s_m, t_m, z_m, halo_m, np.full(3, gain), weather, Layer.ROADSIDE)
        panels.append(reflection)
    course = random_bend(rng, half_m + 4, 60) if rng.random() < 0.75 else Course()
    pose = Pose(t_m=rng.uniform(-0.75, 0.75) * half_m, heading_rad=rng.triangular(-0.55, 0, 0.55))
    return Shot(scene, RoadView(scene.optics.canvas, mounting, course, pose), panels, pose.t_m)


def lawn(rng: Generator, width: int, height: int) -> Shot:
    """Thin sprayed lines on rough grass, among barrels and people."""
    half_m, spray_m, wear = rng.uniform(1.2, 3), log_uniform(rng, 0.06, 0.22), rng.uniform(0.1, 1.35)
    lines = [
        replace(_line(rng, side * half_m, "solid", LaneColour.WHITE, spray_m), wear=wear) for side in (1, -1)
    ]
    layout = Layout("country", np.array([half_m, -half_m]), tuple(lines))
    grass = tinted(rng, pick(rng, {(75, 135, 115): 2, (105, 150, 140): 2, (50, 110, 70): 1}), 0.06)
    surface = replace(
        _surface(rng, grass, grass, {}),
        grit=rng.uniform(0.06, 0.25),
        blotches=rng.uniform(0.02, 0.1),
        streaks=rng.uniform(0, 0.04),
    )
    weather = replace(
        random_weather(rng, pick(rng, {"sunny": 1, "overcast": 1}), False), smear_m=0.005, sheen=0
    )
    camera, mounting = random_robot_camera(rng, width, height, (50, 100), (-0.45, 0.2))
    scene = Scene(layout, surface, weather, random_backdrop(rng, weather, False), Optics(camera))
    panels = []
    for s_m, t_m in rng.triangular((2, -5), (2, 0), (20, 5), (rng.poisson(5), 2)).tolist():
        sprite, size_m = (
            (_barrel(rng), (0.6, 1)) if rng.random() < 0.8 else (art.figure(int(s_m * 4)), (0.7, 1.7))
        )
        panels.append(Panel(facing(s_m, t_m, *size_m), sprite, Layer.TRAFFIC, s_m))
        panels.append(Panel(lying(s_m - 0.5, t_m + 0.4, 0.9, 0.8), art.soft_box(), Layer.SHADOW, s_m))
    course = random_bend(rng, half_m + 2, 25) if rng.random() < 0.7 else Course()
    pose = Pose(t_m=rng.uniform(-0.7, 0.7) * half_m, heading_rad=rng.uniform(-0.64, 0.64))
    return Shot(scene, RoadView(scene.optics.canvas, mounting, course, pose), panels, pose.t_m)


def _steady_light(rng: Generator) -> Weather:
    return replace(
        random_weather(rng, "overcast", False), ground_gain=tinted(rng, 1, 0.03), sheen=0, smear_m=0.01
    )


def _line(rng: Generator, t_m: float, style: Style, colour: LaneColour, width_m: float) -> Line:
    yellow = (rng.uniform(20, 120), rng.uniform(190, 240), rng.uniform(220, 250))
    bgr = np.minimum(yellow if colour == LaneColour.YELLOW else tinted(rng, rng.uniform(200, 250), 0.02), 255)
    period_m = rng.uniform(0.9, 3)
    dash_m, phase_m = period_m * rng.uniform(0.35, 0.7), rng.uniform(0, period_m)
    return Line(t_m, style, bgr, width_m, dash_m, period_m, phase_m, rng.uniform(0, 0.15), colour=colour)


def _surface(rng: Generator, verge: ArrayLike, road: ArrayLike, kerbs_m: dict[int, float]) -> Surface:
    """Without texture."""
    t_m = np.arange(-REACH_M, REACH_M, STEP_M)[:, None]
    colours = np.where((t_m < kerbs_m.get(1, 0)) & (t_m > kerbs_m.get(-1, 0)), road, verge)
    profile = profile_of(np.column_stack([colours, np.full(len(t_m), SMOOTH)]))
    return Surface(profile, kerbs_m, False, int(rng.integers(TILES)), 0, 0, 0, 0, None)


def _boxes(rng: Generator, count: int, left_m: float, right_m: float) -> list[Panel]:
    """Plain things that stand outside these bounds."""
    panels = []
    for s_m in rng.uniform(4, 70, count).tolist():
        side, (wide_m, tall_m) = either_sign(rng), rng.uniform(0.3, 7, 2)
        t_m = (left_m if side > 0 else right_m) + side * (wide_m / 2 + rng.uniform(0.5, 20))
        gain = tinted(rng, rng.uniform(0.1, 1.1), pick(rng, {0.05: 2, 0.4: 1})).clip(0)
        panels.append(Panel(facing(s_m, t_m, wide_m, tall_m), art.plain(), Layer.ROADSIDE, s_m, gain))
    return panels


def _barrel(rng: Generator) -> Sprite:
    sketch = Sketch(rng, 48, 80)
    paint = pick(rng, {(30, 100, 240): 5, (170, 80, 30): 1, (230, 230, 230): 1})
    sketch.shape([(0.14, 0), (0.86, 0), (1, 1), (0, 1)], paint)
    for top in (0.22, 0.55):
        sketch.box(0.11 - top / 8, top, 0.89 + top / 8, top + 0.13, 240)
    return sketch.sprite(0.04)
