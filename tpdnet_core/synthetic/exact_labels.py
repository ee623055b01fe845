"""The exact labels of a view, by TuSimple's convention."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tpdnet_core.geometry import left_to_right
from tpdnet_core.lane import Lane
from tpdnet_core.road.camera import Camera
from tpdnet_core.synthetic.scene.layout import LINE_TYPES, Layout, Line
from tpdnet_core.synthetic.scene.world import Scene
from tpdnet_core.synthetic.view import RoadView

LINES_PER_SIDE = 3
MAX_RANGE_M = 110.0
NIGHT_RANGE_M = 55.0
NARROWEST_LANE = 0.032
"""Labels end where a lane of 3.6 m is this share of the image's width."""
SHORTEST_LINE = 0.03
"""Of the image's height. A line that spans fewer rows, or rises less above the bonnet, has no label."""
POINTS = 32


@dataclass(frozen=True, eq=False)
class Label:
    """One line, in the image and in the world."""

    lane: Lane
    """Its `track_id` is the line's number in the layout, from 1."""
    local_m: NDArray
    """(n, 3): the lane's points in the view's local frame."""


def label_view(scene: Scene, view: RoadView, ego_t_m: float) -> list[Label]:
    """The lines nearest to the vehicle, left to right. They run through gaps, vehicles and the bonnet."""
    camera, layout, weather = scene.optics.camera, scene.layout, scene.weather
    bonnet_px = scene.windscreen.bonnet_px if scene.windscreen else 0
    lowest_end_px = (1 - SHORTEST_LINE) * camera.height - bonnet_px
    range_m = min(
        camera.fx * 3.6 / (NARROWEST_LANE * camera.width),
        NIGHT_RANGE_M if weather.sky == "night" else MAX_RANGE_M,
        0.6 * weather.visibility_m,
        0.9 * view.crest_x_m,
    )
    s_m = view.s_m + np.geomspace(0.3, range_m, 600)
    left_to_right_at_ego = sorted(
        (-float(layout.line_t_m(line, np.clip(s_m[:1], line.start_m, line.end_m))[0]), number)
        for number, line in enumerate(layout.lines)
    )
    on_left = sum(-t_m > ego_t_m for t_m, _ in left_to_right_at_ego)
    labels = {}
    for rank, (_, number) in enumerate(left_to_right_at_ego):
        position, line = rank - on_left + (rank >= on_left), layout.lines[number]
        traced = _trace(camera, view, layout, line, s_m) if abs(position) <= LINES_PER_SIDE else None
        if traced and traced[0][-1, 1] < lowest_end_px:
            lane = Lane(traced[0], type=LINE_TYPES[line.style], track_id=number + 1, position=position)
            labels[lane] = Label(lane, traced[1])
    return [labels[lane] for lane in left_to_right(list(labels))]


def _trace(
    camera: Camera, view: RoadView, layout: Layout, line: Line, s_m: NDArray
) -> tuple[NDArray, NDArray] | None:
    """Pixels and local points of the line's first run up through the image."""
    s_m = s_m[(s_m >= line.start_m) & (s_m <= line.end_m)]
    if len(s_m) < 2:
        return None
    local = view.stretch.to_local(s_m, layout.line_t_m(line, s_m))
    pixels = camera.to_pixels(local, view.mounting)
    with np.errstate(invalid="ignore"):
        step = np.gradient(pixels, axis=0)
        rising = step[:, 1] < -0.04 * np.abs(step[:, 0])
        usable = rising & ((pixels >= 0) & (pixels <= (camera.width - 1, camera.height - 1))).all(axis=1)
    first = int(usable.argmax())
    last = first + int(np.append(usable[first:], False).argmin()) - 1
    if last <= first or pixels[first, 1] - pixels[last, 1] < SHORTEST_LINE * camera.height:
        return None
    # Points crowd toward the far end, where a bend shows.
    rows = pixels[last, 1] + (pixels[first, 1] - pixels[last, 1]) * np.linspace(1, 0, POINTS) ** 1.6
    run = first + np.unique(np.searchsorted(-pixels[first:last, 1], -rows))
    return pixels[run], local[run]
