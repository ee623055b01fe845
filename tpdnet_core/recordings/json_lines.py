"""A frame's result as one line of JSON. What is NaN or infinite becomes null."""

import math
from dataclasses import fields
from enum import Enum
from typing import Any

import numpy as np

from tpdnet_core.lane import Lane
from tpdnet_core.media.frame import BadFrame
from tpdnet_core.recordings.playback import Answer
from tpdnet_core.road.result import Road


def as_record(answer: Answer | BadFrame) -> dict[str, Any]:
    """A bad frame has "error" and no "lanes"."""
    frame = answer if isinstance(answer, BadFrame) else answer.frame
    record = {"frame": frame.index, "name": frame.name, "stamp_ns": frame.stamp_ns}
    if isinstance(answer, BadFrame):
        return record | {"error": answer.error}
    result = answer.result
    return record | {
        "width": result.width,
        "height": result.height,
        "lanes": [_lane(lane) for lane in result.lanes],
        "crossing": result.crossing,
        "camera_fault": _plain(result.camera_health.fault),
        "road": _road(result.road) if result.road else None,
        "no_road_reason": result.no_road_reason,
    }


def _lane(lane: Lane) -> dict[str, Any]:
    std_px = None if lane.evidence is None else _plain(lane.std_px)
    return _fields(lane, "evidence") | {"std_px": std_px, "seen": lane.seen.tolist()}


def _road(road: Road) -> dict[str, Any]:
    return {
        "state": _plain(road.state),
        "reason": road.reason,
        "lanes": [_fields(lane) for lane in road.lanes],
        "ego": _fields(road.ego, "state", "reason") if road.ego else None,
        **{name: _plain(getattr(road, name)) for name in ("pitch_rad", "pitch_std_rad", "lane_change")},
        "mounting": _fields(road.mounting),
    }


def _fields(result: Any, *left_out: str) -> dict[str, Any]:
    return {
        each.name: _plain(getattr(result, each.name)) for each in fields(result) if each.name not in left_out
    }


def _plain(value: Any) -> Any:
    if isinstance(value, Enum):
        return value.name.lower()
    if isinstance(value, np.ndarray):
        return np.round(value.astype(float), 3).tolist()
    if isinstance(value, tuple):
        return [_plain(each) for each in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return float(f"{value:.6g}") if math.isfinite(value) else None
    return value
