"""TPDNet lane detection. This module is the whole public API. Nothing in the package imports ROS."""

from importlib import import_module
from typing import TYPE_CHECKING

from tpdnet_core.errors import TpdnetError as TpdnetError

__version__ = "0.3.1"

if TYPE_CHECKING:
    from tpdnet_core.data.labels import open_labels as open_labels
    from tpdnet_core.evaluation.dataset import evaluate as evaluate
    from tpdnet_core.inference.detector import LaneDetector as LaneDetector
    from tpdnet_core.inference.pipeline import LanePipeline as LanePipeline
    from tpdnet_core.inference.pipeline_config import PipelineConfig as PipelineConfig
    from tpdnet_core.lane import Lane as Lane
    from tpdnet_core.lane import LaneColour as LaneColour
    from tpdnet_core.lane import LaneType as LaneType
    from tpdnet_core.media.encodings import decode_message as decode_message
    from tpdnet_core.media.sources import open_frames as open_frames
    from tpdnet_core.road.camera import Camera as Camera
    from tpdnet_core.road.mounting import Mounting as Mounting
    from tpdnet_core.synthetic.dataset import render_random as render_random
    from tpdnet_core.synthetic.drive import Drive as Drive

_HOMES = {
    "Camera": "road.camera",
    "Drive": "synthetic.drive",
    "Lane": "lane",
    "LaneColour": "lane",
    "LaneDetector": "inference.detector",
    "LanePipeline": "inference.pipeline",
    "LaneType": "lane",
    "Mounting": "road.mounting",
    "PipelineConfig": "inference.pipeline_config",
    "decode_message": "media.encodings",
    "evaluate": "evaluation.dataset",
    "open_frames": "media.sources",
    "open_labels": "data.labels",
    "render_random": "synthetic.dataset",
}
__all__ = ["TpdnetError", "__version__", *_HOMES]


def __getattr__(name: str) -> object:
    """Import on first use, so that commands start quickly."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
