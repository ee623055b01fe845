"""What the detector needs of whatever runs the network."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from tpdnet_core.inference.proposals import Proposals
from tpdnet_core.lane import FloatArray, Image


class Runtime(Protocol):
    """Runs the network."""

    description: str

    def resize(self, crop: Image) -> Any:
        """The network's input for a cropped frame, wherever this runtime keeps it."""

    def __call__(self, inputs: Sequence[Any]) -> FloatArray:
        """A row for each of the M candidates of each input; see `Proposals.unpack`."""


def framings(runtime: Runtime, inputs: Sequence[Any]) -> FloatArray:
    """(B, 3), as a detailed model's `RoadFinder` gives them. A runtime may have a quicker way to them."""
    if quicker := getattr(runtime, "framings", None):
        return np.asarray(quicker(inputs))
    return np.array([details.framing[0] for *_, details in map(Proposals.unpack, runtime(inputs)) if details])
