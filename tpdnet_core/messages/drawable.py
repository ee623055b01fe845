"""The node's messages as results again, as far as an overlay needs them."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.polynomial.polynomial import polyval

from tpdnet_core.lane import Evidence, FloatArray, Lane, LaneColour, LaneType
from tpdnet_core.messages.builder import read_lanes
from tpdnet_core.road.result import EgoLane, EgoState, GroundLane, Road, Side

_POINTS = 20


def lanes_of(details: Any) -> list[Lane]:
    """Of a DetailedLaneArray."""
    lanes = []
    plain = read_lanes(SimpleNamespace(lanes=[each.lane for each in details.lanes]))
    for lane, detail in zip(plain, details.lanes, strict=True):
        order = np.argsort(lane.points[:, 1])
        seen, std_px = (np.array(values, float)[order] for values in (detail.seen, detail.std_px))
        evidence = Evidence(lane.points[order, 1], seen, std_px) if len(order) else None
        double = (None, False, True)[detail.stripes]
        lanes.append(replace(lane, colour=LaneColour(detail.colour), double=double, evidence=evidence))
    return lanes


def road_of(control: Any) -> Road:
    """Of a LaneControl, which holds no pitch, and no way back to pixels."""
    lines = [
        GroundLane(
            _along(line.cubic, line.near_m, line.far_m),
            line.confidence,
            LaneType(line.type),
            line.track_id,
            line.position,
            line.predicted,
            LaneColour(line.colour),
        )
        for line in control.lines
    ]
    return Road(lines, _ego_of(control) if control.state else None, control.reason, np.nan, 0.0)


def _ego_of(control: Any) -> EgoLane:
    """Its centre runs beside a line that is seen, where there is one."""
    shape = [control.offset_m, np.tan(control.heading_rad), control.curvature_per_m / 2]
    if (index := max(control.left_line, control.right_line)) >= 0:
        shape = [control.offset_m, *control.lines[index].cubic[1:]]
    numbers = ("offset_m", "heading_rad", "curvature_per_m", "width_m", "near_m", "far_m", "offset_std_m")
    return EgoLane(
        **{name: getattr(control, name) for name in numbers},
        centerline_m=_along(shape, control.near_m, control.far_m),
        predicted=control.state != EgoState.BOTH_SIDES,
        state=EgoState(control.state),
        reason=control.reason,
        departure=Side(control.departure),
    )


def _along(coefficients: Any, near_m: float, far_m: float) -> FloatArray:
    xs = np.linspace(near_m, far_m, _POINTS)
    return np.stack([xs, polyval(xs, coefficients)], axis=1)
