"""The node's parameters: their defaults, ranges and meaning."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, Literal

from pydantic import ConfigDict, Field, ValidationError, create_model

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.pipeline_config import PipelineConfig
from tpdnet_core.road.mounting import Mounting
from tpdnet_core.road.vehicle import Vehicle
from tpdnet_core.setting import Limits
from tpdnet_core.validation import explain

STORED_CONFIDENCE = -1.0


def _setting(default: Any, description: str, limits: Limits | None = None, *, live: bool = False) -> Any:
    """A live setting may change at any time; the others only while the node is unconfigured."""
    low, high = limits or (None, None)
    return Field(default, description=description, ge=low, le=high, json_schema_extra={"live": live})


_SHARED: dict[str, Any] = {
    each.name: (each.type, _setting(each.default, **each.metadata["setting"]))
    for each in (*fields(PipelineConfig), *fields(Vehicle))
}
_SharedSettings: Any = create_model("SharedSettings", **_SHARED)


class Settings(_SharedSettings):
    """One field for each ROS parameter: these, PipelineConfig's and Vehicle's. Make it with `checked`."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    autostart: bool = _setting(True, "Configure and activate at start, without a lifecycle manager")
    weights: str = _setting("", "A weights file; empty: the shipped weights")
    device: str = _setting("auto", "auto (CUDA if it works, else cpu), cpu (OpenVINO), cuda, cuda:N or torch")
    threads: int = _setting(0, "CPU threads for the network; 0: the runtime's choice", (0, 256))
    confidence: float = _setting(
        STORED_CONFIDENCE, "Threshold from 0 to 1; -1: the one stored in the weights", (-1, 1), live=True
    )
    image_qos: Literal["auto", "reliable", "best_effort"] = _setting(
        "auto", "auto (as the publisher), reliable or best_effort"
    )

    stale_after_s: float = _setting(1.0, "Error after this long without a result", (0.1, 600), live=True)
    min_rate_hz: float = _setting(5.0, "Warn below this rate of results", (0, 1000), live=True)
    max_latency_s: float = _setting(0.2, "Warn above this time from image to result", (0, 600), live=True)
    max_stamp_age_s: float = _setting(
        1.0, "Warn where images are stamped further than this from the clock; 0: never", (0, 600), live=True
    )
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
            raise TpdnetError(f"parameter {explain(error, known=cls.model_fields)}") from None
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
