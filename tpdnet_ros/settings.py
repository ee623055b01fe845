"""The node's parameters: their defaults, ranges and meaning."""

import difflib
from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.pipeline_config import SETTING_RANGES, PipelineConfig
from tpdnet_core.road.mounting import ANGLE_RANGES_DEG, HEIGHT_RANGE_M, Mounting
from tpdnet_core.road.vehicle import Vehicle

STORED_CONFIDENCE = -1.0


def _setting(default: Any, description: str, limits: Any = (None, None), *, live: bool = False) -> Any:
    """A live setting may change at any time; the others only while the node is unconfigured."""
    return Field(
        default, description=description, ge=limits[0], le=limits[1], json_schema_extra={"live": live}
    )


def _pipeline(name: str, description: str) -> Any:
    return _setting(getattr(PipelineConfig, name), description, SETTING_RANGES.get(name, (None, None)))


class Settings(BaseModel):
    """One field for each ROS parameter. Make it with `checked`."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    autostart: bool = _setting(True, "Configure and activate at start, without a lifecycle manager")
    weights: str = _setting("", "A weights file; empty: the shipped weights")
    device: str = _setting("auto", "auto (CUDA if present, else cpu), cpu (OpenVINO), cuda, cuda:N or torch")
    threads: int = _setting(0, "CPU threads for the network; 0: the runtime's choice", (0, 256))
    confidence: float = _setting(
        STORED_CONFIDENCE, "Threshold from 0 to 1; -1: the one stored in the weights", (-1, 1), live=True
    )
    image_qos: Literal["auto", "reliable", "best_effort"] = _setting(
        "auto", "auto (as the publisher), reliable or best_effort"
    )

    tracking: bool = _pipeline("tracking", "Give ids, smooth, and bridge gaps")
    snap: bool = _pipeline("snap", "Move lines onto the paint next to them before measuring metres")
    smoothing_s: float = _pipeline("smoothing_s", "Time constant of the smoothing; 0: none")
    max_gap_s: float = _pipeline("max_gap_s", "How long an unseen line is still given, as predicted")
    rectified: bool = _pipeline("rectified", "The images are rectified: use CameraInfo's P, not K and D")
    refine_pitch: bool = _pipeline("refine_pitch", "Correct the camera's pitch from the lanes")
    max_lane_width_m: float = _pipeline("max_lane_width_m", "Lines further apart are no ego lane")

    vehicle_frame: str = _setting("base_link", "The frame of metric output: x forward, y left, z up")
    ground_z_m: float = _setting(0.0, "z of the road in the vehicle frame", (-10, 10), live=True)
    camera_height_m: float = _setting(
        0.0, "Above the road; 0: take the whole mounting from TF", (0, HEIGHT_RANGE_M[1]), live=True
    )
    camera_roll_deg: float = _setting(0.0, "Positive: right side lower", ANGLE_RANGES_DEG["roll"], live=True)
    camera_pitch_deg: float = _setting(0.0, "Positive: looks down", ANGLE_RANGES_DEG["pitch"], live=True)
    camera_yaw_deg: float = _setting(0.0, "Positive: looks left", ANGLE_RANGES_DEG["yaw"], live=True)
    camera_x_m: float = _setting(0.0, "Ahead of the vehicle frame's origin", (-30, 30), live=True)
    camera_y_m: float = _setting(0.0, "Left of the vehicle frame's origin", (-30, 30), live=True)

    stale_after_s: float = _setting(1.0, "Error after this long without a result", (0.1, 600), live=True)
    min_rate_hz: float = _setting(5.0, "Warn below this rate of results", (0, 1000), live=True)
    max_latency_s: float = _setting(0.2, "Warn above this time from image to result", (0, 600), live=True)
    max_dropped_share: float = _setting(0.5, "Warn above this share of dropped frames", (0, 1), live=True)
    max_crossing_share: float = _setting(
        0.5, "Warn above this share of frames with crossing lines", (0, 1), live=True
    )

    @classmethod
    def checked(cls, values: Mapping[str, Any]) -> "Settings":
        """The defaults overlaid with `values`. Raises TpdnetError, which names each bad parameter."""
        try:
            settings = cls(**values)
        except ValidationError as error:
            raise TpdnetError("; ".join(map(_explain, error.errors()))) from None
        if STORED_CONFIDENCE < settings.confidence < 0:
            raise TpdnetError(f"parameter confidence is {settings.confidence}: it should be 0 to 1, or -1")
        if settings.vehicle_frame[:1] in ("", "/"):
            raise TpdnetError("parameter vehicle_frame should name a frame, without a leading slash")
        settings.mounting()  # raises for a pose that makes no sense
        return settings

    def pipeline_config(self) -> PipelineConfig:
        """The settings of the per-frame pipeline."""
        return PipelineConfig(**{field.name: getattr(self, field.name) for field in fields(PipelineConfig)})

    def mounting(self) -> Mounting | None:
        """The camera's mounting; None where it comes from TF."""
        return Vehicle(**{field.name: getattr(self, field.name) for field in fields(Vehicle)}).mounting()


def _explain(error: Any) -> str:
    name = str(error["loc"][0])
    if error["type"] != "extra_forbidden":
        return f"parameter {name} is {error['input']!r}: {error['msg'].replace('Input', 'it')}"
    similar = difflib.get_close_matches(name, Settings.model_fields, n=1)
    return f"unknown parameter {name}" + (f" (did you mean {similar[0]}?)" if similar else "")
