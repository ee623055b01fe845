"""What the detector needs of whatever runs the network."""

from collections.abc import Sequence
from typing import Any, Protocol

from tpdnet_core.lane import FloatArray, Image


class Runtime(Protocol):
    """Runs the network."""

    description: str

    def resize(self, crop: Image) -> Any:
        """The network's input for a cropped frame, wherever this runtime keeps it."""

    def __call__(self, inputs: Sequence[Any]) -> FloatArray:
        """(B, M, 4 + N); see `Proposals.unpack`."""
