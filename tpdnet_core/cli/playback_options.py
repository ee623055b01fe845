"""The options that `predict`, `evaluate-bag` and `extract` share."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tpdnet_core.cli.network_options import NetworkOptions
from tpdnet_core.inference.pipeline_config import PipelineConfig
from tpdnet_core.road.vehicle import Vehicle
from tpdnet_core.terminal import printable

if TYPE_CHECKING:
    from tpdnet_core.recordings.playback import Setup


@dataclass(frozen=True)
class PlaybackOptions(NetworkOptions):
    """What to read, and what to run on it."""

    topic: str | None = None
    """A bag's image topic. Default: its only one."""
    camera_info_topic: str | None = None
    """Default: the one beside the image topic, or else the only one in the images' frame."""
    vehicle: Vehicle = field(default_factory=Vehicle)

    def setup(self, pipeline: PipelineConfig) -> "Setup":
        from tpdnet_core.recordings.playback import Setup

        return Setup(pipeline, self.vehicle)


def warn(warnings: Iterable[str]) -> None:
    """Print to standard error. Control characters, which a name in a bag may hold, are spelled out."""
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
