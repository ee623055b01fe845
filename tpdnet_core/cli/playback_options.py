"""The options that `predict`, `evaluate-bag`, `calibrate` and `extract` share."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tpdnet_core.cli.camera_options import CameraOptions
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
    fps: float | None = None
    """Take a folder's images as a sequence at this rate, and track them. Default: each stands alone."""
    camera: CameraOptions = field(default_factory=CameraOptions)
    vehicle: Vehicle = field(default_factory=Vehicle)

    def setup(self, pipeline: PipelineConfig) -> "Setup":
        from tpdnet_core.recordings.playback import Setup

        camera = self.camera
        return Setup(
            pipeline, camera.mounted(self.vehicle), camera.intrinsics(), camera.odometry_topic, self.fps
        )


def warn(warnings: Iterable[str]) -> None:
    """Print to standard error. Control characters, which a name in a bag may hold, are spelled out."""
    for warning in warnings:
        print(f"warning: {printable(warning)}", file=sys.stderr)
