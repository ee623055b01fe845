"""Inference through torch: on CUDA in half precision, or on the CPU as the reference."""

import numpy as np
import torch

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.network import Network, example_input
from tpdnet_core.inference.weights import Weights


class TorchRuntime:
    """Eager torch. With `half`, geometry still stays in float32."""

    def __init__(self, weights: Weights, device: str = "cpu", half: bool = False) -> None:
        self._device, self._half = torch.device(device), half
        self._network = Network(weights).to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        place = "the CPU" if self._device.type == "cpu" else torch.cuda.get_device_name(self._device)
        self.description = f"torch on {place}, {'float16' if half else 'float32'}"

    def __call__(self, images: np.ndarray) -> np.ndarray:
        return self._run(torch.from_numpy(images).to(self._device)).cpu().numpy()

    def _run(self, images: torch.Tensor) -> torch.Tensor:
        precision = torch.autocast(self._device.type, torch.float16, enabled=self._half, cache_enabled=False)
        with torch.no_grad(), precision:
            return self._network(images)


class CudaRuntime(TorchRuntime):
    """A single frame is one pinned upload, one CUDA graph and one small copy back. Batches run eagerly."""

    def __init__(self, weights: Weights, device: str) -> None:
        if (torch.device(device).index or 0) >= torch.cuda.device_count():
            raise TpdnetError(f"device {device}: torch sees {torch.cuda.device_count()} CUDA devices")
        super().__init__(weights, device, half=True)
        self.description = f"CUDA on {torch.cuda.get_device_name(self._device)}, float16"
        self._pinned = example_input(weights).pin_memory()
        self._input = self._pinned.to(self._device)
        self._graph = torch.cuda.CUDAGraph()
        with torch.cuda.device(self._device):
            stream = torch.cuda.Stream()
            with torch.cuda.stream(stream):  # cuDNN and cuBLAS set themselves up outside the capture
                for _ in range(3):
                    self._run(self._input)
            with torch.cuda.graph(self._graph, stream=stream, capture_error_mode="thread_local"):
                self._output = self._run(self._input)

    def __call__(self, images: np.ndarray) -> np.ndarray:
        if len(images) > 1:
            return super().__call__(images)
        self._pinned.numpy()[...] = images
        with torch.cuda.device(self._device):
            self._input.copy_(self._pinned, non_blocking=True)
            self._graph.replay()
            return self._output.cpu().numpy()
