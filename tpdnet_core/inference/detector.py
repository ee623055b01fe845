"""The public entry point: an image in, lanes out."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from tpdnet_core.config import DetectorConfig
from tpdnet_core.errors import TpdnetError, about
from tpdnet_core.framing import Framing
from tpdnet_core.inference.carry_on import carried_on
from tpdnet_core.inference.decode import decode
from tpdnet_core.inference.nearer_stripe import on_nearer_stripe
from tpdnet_core.inference.preprocess import View, is_grey
from tpdnet_core.inference.proposals import Proposals
from tpdnet_core.inference.runtimes.loading import load_runtime
from tpdnet_core.inference.runtimes.runtime import Runtime, framings
from tpdnet_core.lane import FloatArray, Image, Lane, LaneColour
from tpdnet_core.model.weights import Weights


@dataclass(frozen=True, eq=False)
class Sighting:
    """What one look at an image showed."""

    lanes: list[Lane]
    view: View
    framing: Framing | None
    """Where the road is, by this look. None from weights that do not tell."""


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

        The horizon's row, where it is known, guides the first look.
        """
        return self.detect_batch([image], horizon_px)[0]

    def detect_batch(self, images: Sequence[Image], horizon_px: float | None = None) -> list[list[Lane]]:
        """The lanes of each image. On a GPU the images go through the network together."""
        return [sighting.lanes for sighting in self.search(images, horizon_px)]

    def search(self, images: Sequence[Image], horizon_px: float | None = None) -> list[Sighting]:
        """Look at each image afresh: at all of it and then, if the weights find the road, at that."""
        views = [View.of(_checked(image), self.config.crop, horizon_px) for image in images]
        if self.config.finds_road:
            firsts = zip(
                images, views, self._run(partial(framings, self._runtime), images, views), strict=True
            )
            views = [View.on_road(image, _framing(first, view)) for image, view, first in firsts]
        return self.look(images, views)

    def look(self, images: Sequence[Image], views: Sequence[View]) -> list[Sighting]:
        """One pass of the network over this view of each image."""
        config, sightings = self.config, []
        for image, view, packed in zip(images, views, self._run(self._runtime, images, views), strict=True):
            proposals = Proposals.unpack(packed)
            lanes = decode(proposals, view, config.decode, config.model.aspect)
            framing = _framing(proposals.details.framing[0], view) if proposals.details else None
            if framing:
                lanes = [on_nearer_stripe(lane, image, framing) if lane.double else lane for lane in lanes]
            if config.finds_road:
                lanes = [carried_on(lane, image.shape[1], image.shape[0]) for lane in lanes]
            if proposals.details and is_grey(image):
                lanes = [replace(lane, colour=LaneColour.UNKNOWN) for lane in lanes]
            sightings.append(Sighting(lanes, view, framing))
        return sightings

    def _run(
        self, network: Callable[[Sequence[Any]], FloatArray], images: Sequence[Image], views: Sequence[View]
    ) -> list[FloatArray]:
        if len(images) == 0:
            return []
        crops = [view.crop(_checked(image)) for image, view in zip(images, views, strict=True)]
        with self._turn:
            outputs = network([self._runtime.resize(crop) for crop in crops])
        if not np.isfinite(outputs).all():
            raise TpdnetError("the network's output is not finite")
        return list(outputs)


def _framing(in_units: FloatArray, view: View) -> Framing:
    x, horizon, near = in_units.tolist()
    (ahead_px, horizon_px), (_, near_px) = view.to_pixels(np.array([(x, horizon), (x, near)])).tolist()
    return Framing(ahead_px, horizon_px, near_px)


def _checked(image: object) -> Image:
    if not isinstance(image, np.ndarray):
        raise TpdnetError(f"expected an image as a numpy array, got {type(image).__name__}")
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] != 3 or image.size == 0:
        raise TpdnetError(f"expected a uint8 BGR image of shape (H, W, 3), got {image.dtype} {image.shape}")
    return image
