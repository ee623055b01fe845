"""Replaying a function's kernels as one CUDA graph. Launching them one by one takes longer than they run."""

import gc
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor

EAGER_CALLS = 3
"""Libraries and optimisers set themselves up in these, which they cannot do while being recorded."""
_POOL_STREAMS = 32
"""torch hands out this many streams in turn."""

_TURN = threading.RLock()
"""For the whole process: a second recording, or a wait for the device, spoils a recording under way."""
_ALIVE: "weakref.WeakSet[Graphed]" = weakref.WeakSet()


class _Recording(NamedTuple):
    graph: torch.cuda.CUDAGraph
    inputs: list[Tensor]
    output: Tensor


class Graphed:
    """A function of tensors, recorded for their shapes.

    Each call does the function's work on the GPU exactly once. Its Python runs only in the first few. Other
    shapes start afresh, after the recording has given its memory back.
    """

    def __init__(self, function: Callable[..., Tensor], device: torch.device) -> None:
        self._function, self._device = function, device
        self._shapes: list[torch.Size] = []
        self._calls = 0
        self._recording: _Recording | None = None
        with _TURN:
            self._stream: torch.cuda.Stream = self._unused_stream()
            _ALIVE.add(self)

    def __call__(self, *arguments: Any) -> Tensor:
        """The arguments are tensors, or named tuples of them, on any device."""
        tensors = list(_leaves(arguments))
        with _TURN, torch.cuda.device(self._device):
            if (shapes := [tensor.shape for tensor in tensors]) != self._shapes:
                torch.cuda.synchronize()
                self._shapes, self._calls, self._recording = shapes, 0, None
                torch.cuda.empty_cache()
            self._calls += 1
            if self._recording is None:
                copies = tuple(_copied(argument, self._device) for argument in arguments)
                if self._calls <= EAGER_CALLS:
                    return self._run(copies)
                self._recording = self._record(copies)
            graph, inputs, output = self._recording
            for recorded, tensor in zip(inputs, tensors, strict=True):
                recorded.copy_(tensor, non_blocking=True)
            graph.replay()
            return output.clone()

    def _unused_stream(self) -> torch.cuda.Stream:
        """Destroying a graph frees its stream's cuBLAS workspace, so no two may share a stream."""
        for _ in range(_POOL_STREAMS):
            stream = torch.cuda.Stream(self._device)
            if all(stream != other._stream for other in _ALIVE):
                return stream
        raise RuntimeError(f"all {_POOL_STREAMS} CUDA streams hold a graph")

    def _run(self, arguments: tuple[Any, ...]) -> Tensor:
        torch.cuda.synchronize()
        with torch.cuda.stream(self._stream):
            output = self._function(*arguments)
        torch.cuda.synchronize()
        return output

    def _record(self, arguments: tuple[Any, ...]) -> _Recording:
        gc.collect()  # Freeing an earlier graph during the recording would spoil it.
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self._stream, capture_error_mode="thread_local"):
            output = self._function(*arguments)
        return _Recording(graph, list(_leaves(arguments)), output)


def _leaves(value: Any) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    else:
        for part in value:
            yield from _leaves(part)


def _copied(value: Any, device: torch.device) -> Any:
    if isinstance(value, Tensor):
        return value.to(device, copy=True)
    return value._make(_copied(part, device) for part in value)
