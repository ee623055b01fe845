"""TPDNet lane detection. Nothing in this package imports ROS."""

from typing import TYPE_CHECKING

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Lane, LaneType

if TYPE_CHECKING:
    from tpdnet_core.inference.detector import LaneDetector

__all__ = ["Lane", "LaneDetector", "LaneType", "TpdnetError"]


def __getattr__(name: str) -> object:
    """Import the detector on first use, so that commands which need none start quickly."""
    if name != "LaneDetector":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from tpdnet_core.inference.detector import LaneDetector

    return LaneDetector
