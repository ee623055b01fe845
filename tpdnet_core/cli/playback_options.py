"""The options that `predict`, `evaluate-bag` and `extract` share."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from tpdnet_core.inference.pipeline_config import PipelineConfig
from tpdnet_core.road.vehicle import Vehicle

if TYPE_CHECKING:
    from tpdnet_core.inference.detector import LaneDetector
    from tpdnet_core.recordings.playback import Setup


@dataclass(frozen=True)
class PlaybackOptions:
    """What to read, and what to run on it."""

    topic: str | None = None
    """A bag's image topic. Default: its only one."""
    camera_info_topic: str | None = None
    """Default: the one beside the image topic, or else the only one in the images' frame."""
    weights: str = "shipped"
    """A weights file, or 'shipped'."""
    device: str = "auto"
    """auto (CUDA where there is one, else cpu), cpu (OpenVINO), cuda, cuda:N or torch."""
    threads: int | None = None
    """CPU threads for the network. Default: the runtime's choice."""
    confidence: float | None = None
    """The threshold, from 0 to 1. Default: the one stored in the weights."""
    vehicle: Vehicle = field(default_factory=Vehicle)

    def detector(self, weights: str | None = None) -> "LaneDetector":
        from tpdnet_core.inference.detector import LaneDetector

        return LaneDetector.load(
            weights or self.weights, self.device, threads=self.threads, confidence=self.confidence
        )

    def setup(self, pipeline: PipelineConfig) -> "Setup":
        from tpdnet_core.recordings.playback import Setup

        return Setup(pipeline, self.vehicle)


def warn(warnings: Iterable[str]) -> None:
    """Print to standard error. Control characters, which a name in a bag may hold, are spelled out."""
    for warning in warnings:
        text = "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in warning)
        print(f"warning: {text}", file=sys.stderr)
