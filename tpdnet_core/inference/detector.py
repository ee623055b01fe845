"""The public entry point: an image in, lanes out."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from tpdnet_core.config import DetectorConfig
from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.inference.decode import Proposals, decode
from tpdnet_core.inference.preprocess import View
from tpdnet_core.inference.runtimes.loading import load_runtime
from tpdnet_core.inference.runtimes.runtime import Runtime
from tpdnet_core.lane import Image, Lane
from tpdnet_core.model.weights import Weights


class LaneDetector:
    """Finds lanes in single frames. Calls from several threads take turns in the network."""

    def __init__(self, config: DetectorConfig, runtime: Runtime) -> None:
        self.config = config
        self._runtime = runtime
        self._turn = threading.Lock()

    @classmethod
    def load(
        cls,
        weights: Path | str | Weights | None = None,
        device: str = "auto",
        *,
        threads: int | None = None,
        confidence: float | None = None,
    ) -> "LaneDetector":
        """Load weights, check that the runtime computes them correctly, and warm the network up.

        Args:
            weights: A weights file. None: the shipped ones.
            device: `auto` (CUDA where it works, else `cpu`), `cpu` (OpenVINO), `cuda`, `cuda:N`,
                or `torch` (torch on the CPU, the reference).
            threads: CPU threads for the network. None: the runtime's choice.
            confidence: The threshold. None: the one stored in the weights.
        """
        weights = weights if isinstance(weights, Weights) else Weights.read(weights)
        detector = cls(weights.config, load_runtime(weights, device.lower(), threads))
        if confidence is not None:
            detector.confidence = confidence
        with about(weights.source):
            detector(np.zeros((64, 64, 3), np.uint8))
        return detector

    @property
    def runtime(self) -> str:
        """What runs the network, in words, and why any faster runtime does not."""
        return self._runtime.description

    @property
    def confidence(self) -> float:
        """Lanes less confident than this are dropped."""
        return self.config.decode.confidence

    @confidence.setter
    def confidence(self, threshold: float) -> None:
        if not 0 <= threshold <= 1:
            raise TpdnetError(f"confidence must be between 0 and 1, not {threshold}")
        self.config = replace(self.config, decode=replace(self.config.decode, confidence=threshold))

    def __call__(self, image: Image, horizon_px: float | None = None) -> list[Lane]:
        """The lanes of a uint8 BGR image of any size, left to right.

        Given the horizon's row, the sky is cropped, which leaves more resolution for the road.
        """
        return self.detect_batch([image], horizon_px)[0]

    def detect_batch(self, images: Sequence[Image], horizon_px: float | None = None) -> list[list[Lane]]:
        """The lanes of each image. On a GPU the images go through the network together."""
        if len(images) == 0:
            return []
        config = self.config
        for image in images:
            _check(image)
        views = [View.of(image, config.crop, horizon_px) for image in images]
        with self._turn:
            crops = (image[view.top_px :] for image, view in zip(images, views, strict=True))
            outputs = self._runtime([self._runtime.resize(crop) for crop in crops])
        return [
            decode(Proposals.unpack(packed), view, config.decode, config.model.aspect)
            for packed, view in zip(outputs, views, strict=True)
        ]


def _check(image: object) -> None:
    if not isinstance(image, np.ndarray):
        raise TpdnetError(f"expected an image as a numpy array, got {type(image).__name__}")
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or image.size == 0:
        raise TpdnetError(f"expected a uint8 BGR image of shape (H, W, 3), got {image.dtype} {image.shape}")
