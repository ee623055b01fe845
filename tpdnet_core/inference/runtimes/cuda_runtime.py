"""Inference on an NVIDIA GPU: a pinned upload, resizing, one CUDA graph and one small copy back."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.preprocess import oversampling
from tpdnet_core.inference.runtimes.cuda_graph import EAGER_CALLS, Graphed
from tpdnet_core.inference.runtimes.network import Network, example_input, traced
from tpdnet_core.lane import FloatArray, Image
from tpdnet_core.model.weights import Weights

_BATCH = 8


class CudaRuntime:
    """Features are float16, and geometry is float32."""

    def __init__(self, weights: Weights, device: str) -> None:
        index = torch.device(device).index or 0
        if index >= torch.cuda.device_count():
            raise TpdnetError(f"device {device}: torch sees {torch.cuda.device_count()} CUDA devices")
        self._device, self._size = torch.device("cuda", index), weights.config.model.size
        self.description = f"CUDA on {torch.cuda.get_device_name(self._device)}, float16"
        self._network = Network(weights, half=True).to(self._device)
        self._example = example_input(weights).to(self._device)
        self._graphs = {1: self._graph(1)}

    def resize(self, crop: Image) -> Tensor:
        pinned = torch.empty(crop.shape, dtype=torch.uint8, pin_memory=True)
        np.copyto(pinned.numpy(), crop)
        return resized(pinned.to(self._device, non_blocking=True), self._size)

    def __call__(self, inputs: Sequence[Tensor]) -> FloatArray:
        """Whole batches go through together, and the rest one by one."""
        batched = len(inputs) - len(inputs) % _BATCH
        if batched and _BATCH not in self._graphs:
            self._graphs[_BATCH] = self._graph(_BATCH)
        batches = [
            *(torch.cat([*inputs[i : i + _BATCH]]) for i in range(0, batched, _BATCH)),
            *inputs[batched:],
        ]
        return np.concatenate([self._graphs[len(batch)](batch).cpu().numpy() for batch in batches])

    def _graph(self, batch: int) -> Graphed:
        example = self._example.repeat(batch, 1, 1, 1)
        graph = Graphed(frozen(self._network, example), self._device)
        with torch.jit.optimized_execution(False):  # TorchScript would compile kernels of its own, with NVRTC
            for _ in range(EAGER_CALLS + 1):
                graph(example)
        return graph


def frozen(network: Network, example: Tensor) -> torch.jit.ScriptModule:
    """With the batch norms and stage 1's geometry folded into constants."""
    return torch.jit.freeze(traced(network, example))


def resized(crop: Tensor, size: tuple[int, int]) -> Tensor:
    """`to_input` on any device: (h, w, 3) uint8 to (1, H, W, 3) uint8, with `size` (W, H)."""
    scale = oversampling((crop.shape[1], crop.shape[0]), size)
    planes = crop[None].permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
    fine = F.interpolate(planes, (scale * size[1], scale * size[0]), mode="bilinear")
    image = F.avg_pool2d(fine, scale).round_().permute(0, 2, 3, 1)
    return image.to(torch.uint8, memory_format=torch.contiguous_format)
