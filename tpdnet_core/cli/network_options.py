"""The options of every command that runs the network."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tpdnet_core.inference.detector import LaneDetector


@dataclass(frozen=True)
class NetworkOptions:
    """Which network to run, and where."""

    weights: str = "shipped"
    """A weights file, or 'shipped'."""
    device: str = "auto"
    """auto (CUDA where it works, else cpu), cpu (OpenVINO), cuda, cuda:N or torch."""
    threads: int | None = None
    """CPU threads for the network. Default: the runtime's choice."""
    confidence: float | None = None
    """The threshold, from 0 to 1. Default: the one stored in the weights."""

    def detector(self, weights: str | None = None) -> "LaneDetector":
        from tpdnet_core.inference.detector import LaneDetector

        return LaneDetector.load(
            weights or self.weights, self.device, threads=self.threads, confidence=self.confidence
        )
