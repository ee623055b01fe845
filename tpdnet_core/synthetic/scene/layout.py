"""Where a road's lines run, and how they are painted."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from tpdnet_core.lane import LaneColour, LaneType
from tpdnet_core.synthetic.noise import either_sign, log_uniform, pick, tinted

Setting = Literal["highway", "city", "country"]
Style = Literal["solid", "dashed", "dots", "double", "double dashed", "solid and dashed"]

LINE_TYPES: dict[Style, LaneType] = {
    "solid": LaneType.SOLID,
    "double": LaneType.SOLID,
    "dashed": LaneType.DASHED,
    "dots": LaneType.DASHED,
    "double dashed": LaneType.DASHED,
    "solid and dashed": LaneType.UNKNOWN,
}
DASH_AND_PERIOD_M: dict[Setting, dict[tuple[float, float], float]] = {
    "highway": {(3, 12): 3, (3.7, 14.6): 2, (6, 15): 3, (6, 18): 1, (2, 9): 1, (4, 10): 1, (1, 4): 0.5}
    | {(3, 18): 1, (1.5, 12): 0.7},
    "city": {(2, 6): 5, (6, 15): 2, (3, 9): 2, (4, 10): 1, (1, 2.5): 0.7, (4, 6): 0.5, (2, 12): 1},
    "country": {(3, 12): 3, (4, 12): 2, (3, 9): 2, (6, 9): 1, (2, 6): 1, (1.5, 12): 1},
}
UNMARKED_SHARE: dict[Setting, float] = {"highway": 0.0, "city": 0.22, "country": 0.18}
LANE_COUNTS: dict[Setting, dict[int, float]] = {
    "highway": {1: 0.6, 2: 3.5, 3: 4.5, 4: 1.6, 5: 0.6, 6: 0.2, 7: 0.1},
    "city": {1: 0.6, 2: 3, 3: 4.5, 4: 1.6, 5: 0.4},
    "country": {1: 1, 2: 8, 3: 1},
}


@dataclass(frozen=True, eq=False)
class Line:
    """One labelled line. A double line is one."""

    t_m: float
    style: Style
    bgr: NDArray
    width_m: float
    dash_m: float
    period_m: float
    phase_m: float
    wear: float
    """0 is fresh; at 1 about half of the paint is gone."""
    studs: bool = False
    """A reflector sits in each gap."""
    black_tails: bool = False
    """A black dash follows each bright one, as on pale concrete."""
    start_m: float = -np.inf
    end_m: float = np.inf
    branches: bool = False
    """It leaves with the layout's branch."""
    colour: LaneColour = LaneColour.WHITE
    spread: float = 1.0
    """From a double line's centre to that of each stripe, in stripe widths."""


@dataclass(frozen=True)
class Branch:
    """A lane that forks off, or merges into, one side of the road."""

    side: int
    """+1 left, -1 right."""
    s_m: float
    slope: float
    """Metres aside for each metre along; negative for a merge."""

    def spread_m(self, s_m: NDArray) -> NDArray:
        """How far the road's edge has moved outward."""
        beyond = np.maximum((s_m - self.s_m) * self.slope, 0)
        return np.minimum(np.hypot(beyond, 0.5) - 0.5, 14)

    def span_m(self, spread_m: float) -> tuple[float, float]:
        """The s between which the edge has moved more than `spread_m`."""
        s_m = self.s_m + float(np.sqrt((spread_m + 0.5) ** 2 - 0.25)) / self.slope
        return (s_m, np.inf) if self.slope > 0 else (-np.inf, s_m)


@dataclass(frozen=True, eq=False)
class Layout:
    """A carriageway. t = 0 is the centre of the lane in which the vehicle starts."""

    setting: Setting
    borders_m: NDArray
    """t of the lanes' borders, painted or not, from left to right."""
    lines: tuple[Line, ...]
    oncoming_lanes: int = 0
    """So many of the leftmost lanes run the other way."""
    branch: Branch | None = None
    junction_m: float = np.inf
    """s of the stop line at which all lines end."""
    bays: bool = False
    """The two outer lanes are rows of parking bays."""

    @property
    def centres_m(self) -> NDArray:
        return (self.borders_m[1:] + self.borders_m[:-1]) / 2

    def line_t_m(self, line: Line, s_m: NDArray) -> NDArray:
        """t of a line at each s."""
        return line.t_m + (
            self.outward_m(self.branch.side, s_m) if self.branch and line.branches else 0 * s_m
        )

    def outward_m(self, side: int, s_m: NDArray) -> NDArray:
        """What the branch adds to the t of everything beside the road on that side."""
        return side * self.branch.spread_m(s_m) if self.branch and self.branch.side == side else 0 * s_m


def painted_lines(
    rng: Generator, setting: Setting, borders_m: NDArray, styles: list[Style], yellow: int | None, wear: float
) -> tuple[Line, ...]:
    """A line on each border, all from the same paint pots. `yellow` is the index of the yellow one."""
    dash_m, period_m = pick(rng, DASH_AND_PERIOD_M[setting])
    width_m, phase_m = rng.uniform(0.1, 0.19), rng.uniform(0, period_m)
    white = tinted(rng, rng.uniform(200, 250), 0.015)
    amber = np.array([rng.uniform(30, 140), rng.uniform(165, 205), rng.uniform(210, 245)])
    in_step, studs, black_tails = (rng.random(3) < (0.5, 0.25, 0.06)).tolist()
    return tuple(
        Line(
            t_m=float(t_m),
            style=style,
            bgr=np.minimum(amber if index == yellow else white, 255),
            width_m=width_m * (rng.uniform(1, 1.5) if style == "solid" else 1),
            dash_m=dash_m,
            period_m=period_m,
            phase_m=phase_m if in_step else rng.uniform(0, period_m),
            wear=wear * rng.uniform(0.6, 1),
            studs=studs or style == "dots",
            black_tails=black_tails and style == "dashed",
            colour=LaneColour.YELLOW if index == yellow else LaneColour.WHITE,
        )
        for index, (t_m, style) in enumerate(zip(borders_m, styles, strict=True))
    )


def random_layout(rng: Generator, setting: Setting) -> Layout:
    """A road with 0 to 8 lines."""
    unmarked = rng.random() < UNMARKED_SHARE[setting]
    lanes = pick(rng, {1: 5, 2: 5, 3: 0.5} if unmarked else LANE_COUNTS[setting])
    two_way = lanes > 1 and rng.random() < {"highway": 0.0, "city": 0.35, "country": 0.9}[setting]
    oncoming = lanes // 2 if two_way else 0
    own = int(rng.integers(oncoming, lanes)) if rng.random() < 0.65 else max(lanes // 2, oncoming)
    lane_m = rng.uniform(3.3, 3.9) if setting == "highway" else rng.uniform(2.8, 3.7)
    borders = -np.cumsum([0, *rng.normal(lane_m, 0.08, lanes)])
    borders -= (borders[own] + borders[own + 1]) / 2

    between: Style = pick(rng, {"dashed": 8, "dots": 1.2 * (setting == "highway"), "solid": 0.7})
    odd: dict[Style, float] = {"solid": 3, "double": 1, "double dashed": 0.7, "solid and dashed": 0.5}
    styles: list[Style] = [between if rng.random() < 0.88 else pick(rng, odd) for _ in borders]
    styles[0] = pick(rng, {"solid": 8, "double": 1.5})
    styles[-1] = pick(rng, {"solid": 9, "dashed": 1})
    if two_way:
        styles[0] = styles[-1]
        styles[oncoming] = pick(rng, {"double": 4, "dashed": 3, "solid": 2, "solid and dashed": 1})
    yellow = oncoming if rng.random() < (0.6 if two_way else 0.4) else None
    wear = pick(rng, {0.15: 3, 0.5: 3.5, 0.85: 2.5, 1.15: 1.2})
    lines, spread = painted_lines(rng, setting, borders, styles, yellow, wear), 0.8 + 1.3 * rng.random() ** 2
    if setting == "city" and lanes > 1 and rng.random() < 0.14:
        bus_lane = painted_lines(
            rng, setting, borders[-2:-1], [pick(rng, {"dashed": 2, "solid": 1})], 0, wear
        )[0]
        lines = (*lines[:-2], replace(bus_lane, width_m=0.22, dash_m=4, period_m=8), lines[-1])
    if rng.random() < {"highway": 0.0, "city": 0.25, "country": 0.25}[setting]:
        lines = lines[1:-1] if two_way or rng.random() < 0.3 else lines[:-1]
    # A border that is worn away beside a kerb would teach that kerbs are paint.
    lines = tuple(
        replace(line, wear=min(line.wear, 0.6) if line.t_m in borders[[0, -1]] else line.wear, spread=spread)
        for line in lines
        if not unmarked
    )

    layout = Layout(setting, borders, lines, oncoming)
    if setting == "city" and rng.random() < 0.22:
        junction_m = rng.uniform(12, 55) if rng.random() < 0.7 else rng.uniform(-8, 1)
        ended = tuple(replace(line, end_m=junction_m) for line in lines)
        return replace(layout, lines=ended, junction_m=junction_m)
    if len(lines) == len(borders) <= 6 and not two_way and rng.random() < 0.16:
        return _with_branch(rng, layout)
    return layout


def car_park(rng: Generator) -> Layout:
    """Wide tarmac without lines. The vehicle is in an aisle between the outermost "lanes", which are bays."""
    half_m, aside_m = rng.uniform(3, 5), rng.uniform(-1.5, 1.5)
    return Layout("city", aside_m + np.array([half_m + 5, half_m, -half_m, -half_m - 5]), (), bays=True)


def _with_branch(rng: Generator, layout: Layout) -> Layout:
    """The edge line leaves; one line takes its place, and another closes the new lane at the gore."""
    side = 1 if rng.random() < 0.2 else -1
    slope = either_sign(rng) * log_uniform(rng, 0.05, 0.16)
    branch = Branch(side, rng.uniform(-45, 15) if slope > 0 else rng.uniform(35, 90), slope)
    edge = layout.lines[0 if side > 0 else -1]
    lane_m = layout.borders_m[0] - layout.borders_m[1]
    start_m, end_m = branch.span_m(0.5)
    divider = replace(edge, start_m=start_m, end_m=end_m, width_m=rng.uniform(0.15, 0.35))
    if rng.random() < 0.5:
        divider = replace(divider, style="dashed", dash_m=rng.uniform(1, 3), period_m=rng.uniform(4, 6))
    start_m, end_m = branch.span_m(lane_m + 0.3)
    gore = replace(edge, t_m=edge.t_m - side * lane_m, start_m=start_m, end_m=end_m, branches=True)
    kept = [line for line in layout.lines if line is not edge]
    return replace(layout, lines=(*kept, divider, gore, replace(edge, branches=True)), branch=branch)
