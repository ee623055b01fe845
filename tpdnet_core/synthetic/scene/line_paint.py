"""The paint of the lines, as the share of each pixel that it covers."""

import numpy as np
from numpy.typing import NDArray

from tpdnet_core.synthetic.noise import sample, tile
from tpdnet_core.synthetic.scene.ground import GroundPixels
from tpdnet_core.synthetic.scene.layout import Layout, Line, Style
from tpdnet_core.synthetic.scene.panels import Canvas

STRIPES: dict[Style, tuple[tuple[float, bool], ...]] = {
    "solid": ((0, False),),
    "dashed": ((0, True),),
    "dots": ((0, True),),
    "double": ((-1, False), (1, False)),
    "double dashed": ((-1, True), (1, True)),
    "solid and dashed": ((-1, False), (1, True)),
}
"""Each stripe's distance from the line's centre, in units of its `spread`, and whether it is broken."""
DOT_M = 0.2
"""A raised dot is half as long, but its height makes it look like this."""
DOT_SPACING_M = 1.1
THIN_PAINT_POWER = 0.7
"""A sensor averages light before its gamma curve, so thin paint looks brighter than its share."""


def paint_lines(colours: Canvas, ground: GroundPixels, layout: Layout) -> None:
    """Paint the layout's lines on the ground's colours, in place."""
    pixels = colours.reshape(-1, 4)
    margin = np.minimum(ground.t_step_m * 0.5, 1.0)
    for line in layout.lines:
        aside = ground.t_m - (layout.line_t_m(line, ground.s_m) if line.branches else line.t_m)
        half_m = line.width_m * (0.5 + line.spread * (len(STRIPES[line.style]) - 1))
        near = np.flatnonzero(np.abs(aside) < margin + half_m)
        maps = (ground.s_m, aside, ground.s_step_m, ground.t_step_m)
        bright, black = _cover(line, *(values.ravel()[near] for values in maps))
        under = pixels[near, :3] * (1 - 0.6 * black[:, None])
        pixels[near, :3] = under + bright[:, None] * (line.bgr - under)


def _cover(
    line: Line, s_m: NDArray, aside_m: NDArray, s_step_m: NDArray, t_step_m: NDArray
) -> tuple[NDArray, NDArray]:
    """The shares of the line's own paint and of black paint."""
    along = s_m + line.phase_m
    dashes = _pulses(along, s_step_m, line.dash_m, line.period_m)
    if line.style == "dots":
        dashes *= 1.6 * _pulses(along, s_step_m, DOT_M, DOT_SPACING_M)
    if line.studs:
        dashes += _pulses(along - (line.dash_m + line.period_m) / 2, s_step_m, DOT_M, line.period_m)
    column = (aside_m + line.t_m) * 70 + 8192
    flakes = sample(tile(0, 1.0), along * 22, column) / (1 + 2 * s_step_m)
    patches = sample(tile(1, 1.5), along * 2.5, column / 8)
    stretches = np.sin(along * 0.23) * np.sin(along * 0.61 + line.t_m)
    left = 1 - np.clip(line.wear * (0.52 + 0.22 * flakes + 0.15 * patches + 0.25 * stretches), 0, 0.95)
    left *= (s_m > line.start_m) & (s_m < line.end_m)
    width_m = line.width_m * np.clip(1 - line.wear * (0.1 + 0.12 * flakes), 0.3, 1)

    bright, black = np.zeros_like(left), np.zeros_like(left)
    for shift, broken in STRIPES[line.style]:
        inside = (width_m + t_step_m) / 2 - np.abs(aside_m - shift * line.spread * line.width_m)
        stripe = np.clip(inside, 0, np.minimum(t_step_m, width_m)) / t_step_m
        bright += stripe * (dashes if broken else 1)
        if line.black_tails:
            black += stripe * _pulses(along - line.dash_m, s_step_m, line.dash_m / 2, line.period_m)
    return np.minimum(bright, 1) ** THIN_PAINT_POWER * left, black * left


def _pulses(s_m: NDArray, step_m: NDArray, length_m: float, period_m: float) -> NDArray:
    """The mean, over each pixel's step, of a wave that is 1 for `length_m` of each period."""

    def integral(s_m: NDArray) -> NDArray:
        whole, rest = np.divmod(s_m.astype(float), period_m)
        return whole * length_m + np.minimum(rest, length_m)

    return np.maximum(integral(s_m + step_m / 2) - integral(s_m - step_m / 2), 0) / step_m
