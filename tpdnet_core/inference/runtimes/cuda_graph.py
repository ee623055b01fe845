"""Replaying a function's kernels as one CUDA graph. Launching them one by one takes longer than they run."""

import gc
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map

EAGER_CALLS = 3
"""Libraries and optimisers set themselves up in these, which they cannot do while being recorded."""


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class Graphed:
    """A function of tensors, recorded once for each set of their shapes.

    Each call does the function's work on the GPU exactly once. Its Python runs only in the first few.
    """

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self._function, self._device = function, device
        self._stream = torch.cuda.Stream(device)
        self._memory = torch.cuda.graph_pool_handle()
        self._calls: Counter[object] = Counter()
        self._recordings: dict[object, _Recording] = {}

    def __call__(self, *arguments: Any) -> Tensor:
        """The arguments are tensors, or tuples of them, on any device."""
        tensors = tree_leaves(arguments)
        shapes = tuple(tensor.shape for tensor in tensors)
        self._calls[shapes] += 1
        with torch.cuda.device(self._device):
            if shapes not in self._recordings:
                copies = tree_map(lambda tensor: tensor.to(self._device, copy=True), arguments)
                if self._calls[shapes] <= EAGER_CALLS:
                    return self._run(copies)
                self._recordings[shapes] = self._record(copies)
            graph, inputs, output = self._recordings[shapes]
            for recorded, tensor in zip(inputs, tensors, strict=True):
                recorded.copy_(tensor, non_blocking=True)
            graph.replay()
            return output.clone()

    def _run(self, arguments: tuple[Any, ...]) -> Tensor:
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            output = self._function(*arguments)
        torch.cuda.synchronize()
        return output

    def _record(self, arguments: tuple[Any, ...]) -> _Recording:
        gc.collect()  # Freeing an earlier graph during the recording would spoil it.
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, self._memory, self._stream, capture_error_mode="thread_local"):
            output = self._function(*arguments)
        return _Recording(graph, tree_leaves(arguments), output)
