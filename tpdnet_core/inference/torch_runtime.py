"""Inference through torch: on CUDA in half precision, or on the CPU as the reference."""

import numpy as np
import torch

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.network import Network
from tpdnet_core.inference.weights import Weights


class TorchRuntime:
    """Geometry stays in float32 on either device."""

    def __init__(self, weights: Weights, device: str, threads: int | None = None) -> None:
        self._device = torch.device(device)
        self._half = self._device.type == "cuda"
        if self._half and (self._device.index or 0) >= torch.cuda.device_count():
            raise TpdnetError(f"device {device}: torch sees {torch.cuda.device_count()} CUDA devices")
        if threads:
            torch.set_num_threads(threads)
        self._network = Network(weights).to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.description = "torch on the CPU, float32"
        if self._half:
            self.description = f"CUDA on {torch.cuda.get_device_name(self._device)}, float16"

    def __call__(self, images: np.ndarray) -> np.ndarray:
        with torch.inference_mode(), torch.autocast(self._device.type, torch.float16, enabled=self._half):
            return self._network(torch.from_numpy(images).to(self._device)).cpu().numpy()
