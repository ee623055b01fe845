"""Inference through eager torch in float32: the reference for the other runtimes."""

from collections.abc import Sequence

import numpy as np
import torch

from tpdnet_core.inference.preprocess import to_input
from tpdnet_core.inference.runtimes.network import Network
from tpdnet_core.lane import FloatArray, Image
from tpdnet_core.model.weights import Weights


class TorchRuntime:
    """On the CPU, or on a GPU whose graph was refused."""

    def __init__(self, weights: Weights, device: str = "cpu") -> None:
        self._device, self._size = torch.device(device), weights.config.model.size
        self._network = Network(weights).to(self._device)
        place = "the CPU" if self._device.type == "cpu" else torch.cuda.get_device_name(self._device)
        self.description = f"torch on {place}, float32"

    def resize(self, crop: Image) -> Image:
        return to_input(crop, self._size)

    def __call__(self, inputs: Sequence[Image]) -> FloatArray:
        return self._network(torch.from_numpy(np.stack(inputs)).to(self._device)).cpu().numpy()
