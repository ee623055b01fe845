"""Inference on an NVIDIA GPU: a pinned upload, resizing, one CUDA graph and one small copy back."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from tpdnet_core.inference.preprocess import oversampling
from tpdnet_core.inference.runtimes.cuda_graph import EAGER_CALLS, Graphed
from tpdnet_core.inference.runtimes.network import Network, example_input
from tpdnet_core.inference.runtimes.reference import same_lanes
from tpdnet_core.lane import FloatArray, Image
from tpdnet_core.model.weights import Weights

_BATCH = 8


class CudaRuntime:
    """Features are float16, and geometry is float32."""

    def __init__(self, weights: Weights, device: str) -> None:
        self._device, self._size = (
            torch.device("cuda", torch.device(device).index or 0),
            weights.config.model.size,
        )
        self.description = f"CUDA graph on {torch.cuda.get_device_name(self._device)}, float16"
        self._network = Network(weights, half=True).to(self._device)
        self._single = self._recorded(example_input(weights).to(self._device))
        self._batched: Graphed | None = None
        self._tried_batches = False

    def resize(self, crop: Image) -> Tensor:
        pinned = torch.empty(crop.shape, dtype=torch.uint8, pin_memory=True)
        np.copyto(pinned.numpy(), crop)
        return resized(pinned.to(self._device, non_blocking=True), self._size)

    def __call__(self, inputs: Sequence[Tensor]) -> FloatArray:
        """Whole batches go through together, and the rest one by one."""
        if len(inputs) >= _BATCH and not self._tried_batches:
            self._tried_batches = True
            self._batched = self._checked_batches(torch.cat([*inputs[:_BATCH]]))
        whole = len(inputs) - len(inputs) % _BATCH if self._batched else 0
        batches = [torch.cat([*inputs[i : i + _BATCH]]) for i in range(0, whole, _BATCH)]
        outputs = [
            *(map(self._batched, batches) if self._batched else ()),
            *map(self._single, inputs[whole:]),
        ]
        return (outputs[0] if len(outputs) == 1 else torch.cat(outputs)).cpu().numpy()

    def _checked_batches(self, batch: Tensor) -> Graphed | None:
        """A second graph, unless the GPU has no room for it or it disagrees with the first."""
        try:
            graph = self._recorded(batch)
        except torch.OutOfMemoryError:
            return None
        together, alone = graph(batch)[-1], self._single(batch[-1:])[0]
        return graph if same_lanes(together.cpu().numpy(), alone.cpu().numpy()) else None

    def _recorded(self, example: Tensor) -> Graphed:
        graph = Graphed(self._network, self._device)
        for _ in range(EAGER_CALLS + 1):
            graph(example)
        return graph


def resized(crop: Tensor, size: tuple[int, int]) -> Tensor:
    """`to_input` on any device: (h, w, 3) uint8 to (1, H, W, 3) uint8, with `size` (W, H)."""
    scale = oversampling((crop.shape[1], crop.shape[0]), size)
    planes = crop[None].permute(0, 3, 1, 2).to(torch.float32, memory_format=torch.contiguous_format)
    fine = F.interpolate(planes, (scale * size[1], scale * size[0]), mode="bilinear")
    image = F.avg_pool2d(fine, scale).round_().permute(0, 2, 3, 1)
    return image.to(torch.uint8, memory_format=torch.contiguous_format)
