"""The settings that bear on metres. They are part of the pipeline's."""

from dataclasses import dataclass

from tpdnet_core.setting import check_limits, setting

_CAR_WIDTH_M, _VEHICLE_WIDTH_HEIGHTS = 1.8, 1.3
_LEAST_LANE_VEHICLES, _MOST_LANE_STATED = 1.2, 1.6


@dataclass(frozen=True)
class RoadSettings:
    """Raises TpdnetError for a value out of range."""

    max_gap_s: float = setting(0.5, "How long an unseen line is still given, as predicted", (0, 2))
    refine_pitch: bool = setting(True, "Find the camera's pitch from the lanes, in every frame")
    max_lane_width_m: float = setting(5.5, "Lines further apart are no ego lane", (0.05, 20))
    lane_width_m: float = setting(
        0.0,
        "The usual width of a lane. It gives the scale where the camera's height is unknown; 0: none",
        (0, 20),
    )
    vehicle_width_m: float = setting(
        0.0, "Across the wheels; 0: 1.3 times the camera's height, and 1.8 m at most", (0, 10)
    )
    front_axle_x_m: float = setting(0.0, "Ahead of the vehicle frame's origin", (-30, 30))
    departure_warning_s: float = setting(
        1.2, "Flag a departure this long before a wheel reaches a line", (0, 5)
    )

    def __post_init__(self) -> None:
        check_limits(self)

    def track_width_m(self, height_m: float) -> float:
        """The vehicle's width, as stated or as usual for a camera of this height."""
        return self.vehicle_width_m or min(_CAR_WIDTH_M, _VEHICLE_WIDTH_HEIGHTS * height_m)

    def lane_widths_m(self, height_m: float) -> tuple[float, float]:
        """The least and the most that a lane can measure."""
        least_m, stated_m = _LEAST_LANE_VEHICLES * self.track_width_m(height_m), self.lane_width_m
        if not stated_m:
            return least_m, self.max_lane_width_m
        return min(least_m, 0.7 * stated_m), min(self.max_lane_width_m, _MOST_LANE_STATED * stated_m)
