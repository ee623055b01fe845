"""The settings of the per-frame pipeline. Each is also a parameter of the node and a command's option."""

from dataclasses import dataclass

from tpdnet_core.road.settings import RoadSettings
from tpdnet_core.setting import setting


@dataclass(frozen=True)
class PipelineConfig(RoadSettings):
    """Raises TpdnetError for a value out of range."""

    tracking: bool = setting(True, "Give ids, smooth, and bridge gaps")
    smoothing_s: float = setting(0.2, "Time constant of the smoothing on a steady road; 0: none", (0, 1))
    use_odometry: bool = setting(True, "Carry the road along with the vehicle, where there is odometry")
    rectified: bool = setting(False, "The images are rectified; false: judge by their topic and CameraInfo")
