"""The exact labels of a view, by TuSimple's convention."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tpdnet_core.framing import Framing
from tpdnet_core.geometry import left_to_right
from tpdnet_core.lane import Lane, LaneType
from tpdnet_core.synthetic.scene.ground import JUNCTION_M
from tpdnet_core.synthetic.scene.layout import LINE_TYPES
from tpdnet_core.synthetic.scene.line_paint import STRIPES
from tpdnet_core.synthetic.scene.world import Scene
from tpdnet_core.synthetic.view import RoadView

LINES_PER_SIDE = 3
MAX_RANGE_M = 110.0
NIGHT_RANGE_M = 55.0
NARROWEST_LANE = 0.027
"""Labels end where a lane of 3.6 m is this share of the image's width."""
SHORTEST_LINE = 0.03
"""Of the image's shorter side. A line that spans fewer rows, or rises less above the bonnet, has no label."""
LEAST_SHOULDER_M = 1.0
FARTHEST_EDGE_M = 9.5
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
    layout, s_m = scene.layout, _labelled_stretch(scene, view)
    left_to_right_at_ego = sorted(
        (-float(layout.line_t_m(line, np.clip([view.s_m + 0.3], line.start_m, line.end_m))[0]), number)
        for number, line in enumerate(layout.lines)
    )
    on_left = sum(-t_m > ego_t_m for t_m, _ in left_to_right_at_ego)
    labels = {}
    for rank, (_, number) in enumerate(left_to_right_at_ego):
        position, line = rank - on_left + (rank >= on_left), layout.lines[number]
        painted_m = s_m[(s_m >= line.start_m) & (s_m <= line.end_m)]
        if abs(position) <= LINES_PER_SIDE and (
            traced := _trace(scene, view, painted_m, layout.line_t_m(line, painted_m))
        ):
            double = len(STRIPES[line.style]) == 2
            lane = Lane(
                traced[0], 1.0, LINE_TYPES[line.style], number + 1, position, False, line.colour, double
            )
            labels[lane] = Label(lane, traced[1])
    return [labels[lane] for lane in left_to_right(list(labels))]


def label_edges(scene: Scene, view: RoadView) -> list[Lane]:
    """The ends of the tarmac, but for one that is far away or that a painted line stands for."""
    layout, s_m, edges = scene.layout, _labelled_stretch(scene, view), []
    s_m = s_m[s_m < layout.junction_m + JUNCTION_M[0]]
    for side, kerb_m in scene.surface.kerbs_m.items():
        is_own = all(abs(kerb_m - line.t_m) > LEAST_SHOULDER_M for line in layout.lines)
        if is_own and abs(kerb_m - view.position_m[1]) < FARTHEST_EDGE_M:
            traced = _trace(scene, view, s_m, kerb_m + layout.outward_m(side, s_m))
            edges += [Lane(traced[0], type=LaneType.EDGE)] if traced else []
    return edges


def framing_of(scene: Scene, view: RoadView) -> Framing:
    """The vanishing point is that of the road's direction, held off the image's sides."""
    camera, canvas = scene.optics.camera, scene.optics.canvas
    x, y = view.vanishing_px(0.0).tolist()
    # A lens is undefined far outside its image, so the pinhole's point is only scaled there.
    pinhole = (
        np.array([camera.cx, camera.cy]) + np.array([x - canvas.cx, y - canvas.cy]) * camera.fx / canvas.fx
    )
    exact = camera.pixels(view.mounting.rotation[0])
    x, y = (exact if 0 <= exact[1] < camera.height else pinhole).tolist()
    bonnet = scene.windscreen.bonnet if scene.windscreen else None
    near_px = camera.height - 1 - (bonnet.hidden_rows if bonnet else 0)
    return Framing(float(np.clip(x, 0.15 * camera.width, 0.85 * camera.width)), y, near_px)


def _labelled_stretch(scene: Scene, view: RoadView) -> NDArray:
    """s from beside the vehicle to where labels end, in steps that grow with the distance."""
    camera, weather = scene.optics.camera, scene.weather
    range_m = min(
        camera.fx * 3.6 / (NARROWEST_LANE * camera.width),
        NIGHT_RANGE_M if weather.sky == "night" else MAX_RANGE_M,
        0.6 * weather.visibility_m,
        0.9 * view.crest_x_m,
    )
    return view.s_m + np.concatenate([np.linspace(-4, 0.25, 60), np.geomspace(0.3, range_m, 600)])


def _trace(scene: Scene, view: RoadView, s_m: NDArray, t_m: NDArray) -> tuple[NDArray, NDArray] | None:
    """Pixels and local points of the line's first run up through the image."""
    if len(s_m) < 2:
        return None
    camera, local = scene.optics.camera, view.stretch.to_local(s_m, t_m)
    pixels = camera.to_pixels(local, view.mounting)
    with np.errstate(invalid="ignore"):
        step = np.gradient(pixels, axis=0)
        rising = step[:, 1] < -0.04 * np.abs(step[:, 0])
        usable = rising & ((pixels >= 0) & (pixels <= (camera.width - 1, camera.height - 1))).all(axis=1)
    first = int(usable.argmax())
    last = first + int(np.append(usable[first:], False).argmin()) - 1
    lowest_px = camera.height - (scene.windscreen.bonnet_px if scene.windscreen else 0)
    shortest_px = SHORTEST_LINE * min(camera.height, camera.width)
    if last <= first or min(pixels[first, 1], lowest_px) - pixels[last, 1] < shortest_px:
        return None
    # Points crowd toward the far end, where a bend shows.
    rows = pixels[last, 1] + (pixels[first, 1] - pixels[last, 1]) * np.linspace(1, 0, POINTS) ** 1.6
    run = first + np.unique(np.searchsorted(-pixels[first:last, 1], -rows))
    return pixels[run], local[run]
