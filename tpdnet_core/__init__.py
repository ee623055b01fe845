"""TPDNet lane detection. Nothing in this package imports ROS."""

from importlib import import_module
from typing import TYPE_CHECKING

from tpdnet_core.errors import TpdnetError

if TYPE_CHECKING:
    from tpdnet_core.inference.detector import LaneDetector
    from tpdnet_core.lane import Lane, LaneType

__all__ = ["Lane", "LaneDetector", "LaneType", "TpdnetError"]
_MODULES = {"Lane": "lane", "LaneType": "lane", "LaneDetector": "inference.detector"}


def __getattr__(name: str) -> object:
    """Import on first use, so that commands start quickly."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
