"""The settings of the per-frame pipeline."""

from dataclasses import dataclass

from tpdnet_core.errors import TpdnetError

SETTING_RANGES = {"smoothing_s": (0, 1), "max_gap_s": (0, 2), "max_lane_width_m": (0.05, 20)}


@dataclass(frozen=True)
class PipelineConfig:
    """Raises TpdnetError for a value out of range."""

    tracking: bool = True
    """False: lanes stay as detected in each frame. They have positions, but no ids."""
    smoothing_s: float = 0.2
    """Time constant of the smoothing on a steady road, 0 to 1. 0: none."""
    max_gap_s: float = 0.5
    """How long an unseen line is still given, as predicted, 0 to 2."""
    rectified: bool = False
    """The images are rectified, so CameraInfo's R and P apply rather than K and D."""
    refine_pitch: bool = True
    """Correct the mounting's pitch in every frame from the lanes."""
    max_lane_width_m: float = 5.5
    """Lines further apart are no ego lane, 0.05 to 20."""
    snap: bool = True
    """Move tracked lines onto the paint next to them before they are measured in metres."""

    def __post_init__(self) -> None:
        for name, (low, high) in SETTING_RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise TpdnetError(f"{name} is {getattr(self, name)}, but must be from {low} to {high}")
