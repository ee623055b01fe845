"""The settings of the per-frame pipeline. Each is also a parameter of the node and a command's option."""

from dataclasses import dataclass

from tpdnet_core.setting import check_limits, setting


@dataclass(frozen=True)
class PipelineConfig:
    """Raises TpdnetError for a value out of range."""

    tracking: bool = setting(True, "Give ids, smooth, and bridge gaps")
    smoothing_s: float = setting(0.2, "Time constant of the smoothing on a steady road; 0: none", (0, 1))
    max_gap_s: float = setting(0.5, "How long an unseen line is still given, as predicted", (0, 2))
    rectified: bool = setting(False, "The images are rectified: use CameraInfo's R and P, not K and D")
    refine_pitch: bool = setting(True, "Correct the camera's pitch in every frame from the lanes")
    max_lane_width_m: float = setting(5.5, "Lines further apart are no ego lane", (0.05, 20))
    snap: bool = setting(True, "Move tracked lines onto the paint next to them before measuring metres")

    def __post_init__(self) -> None:
        check_limits(self)
