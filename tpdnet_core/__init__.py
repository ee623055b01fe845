"""TPDNet lane detection. Nothing in this package imports ROS."""

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Lane, LaneType

__all__ = ["Lane", "LaneType", "TpdnetError"]
