"""Choosing the runtime: the fastest one that starts, and reproduces the weights' reference result."""

import ctypes
import io
import logging
import re
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.inference.runtimes.cache import cached
from tpdnet_core.inference.runtimes.reference import PROBE, Reference
from tpdnet_core.inference.runtimes.runtime import Runtime
from tpdnet_core.model.weights import Weights

_LOG = logging.getLogger(__name__)
_GET_TORCH = "install torch, as with the 'gpu' extra: pip install torch"
_MAX_CAUSE_LETTERS = 200

Choice = tuple[str, Callable[[], Runtime]]
"""A runtime's name, and a function that starts it."""


def load_runtime(weights: Weights, device: str, threads: int | None) -> Runtime:
    """`device` and `threads` are those of `LaneDetector.load`. Raises TpdnetError if no runtime passes."""
    if threads is not None and threads < 1:
        raise TpdnetError(f"threads must be at least 1, not {threads}")
    if not re.fullmatch(r"auto|cpu|torch|cuda(:\d+)?", device):
        raise TpdnetError(f"device {device!r}: expected auto, cpu, cuda, cuda:N or torch")
    _need_torch(weights, device)
    notes: list[str] = []
    reference = Reference.stored(weights.graph)
    for name, start in _choices(weights, device, threads, notes):
        try:
            runtime = start()
            if device != "torch":
                reference = reference or _computed_reference(weights, threads, notes)
            fault = reference.fault(runtime) if reference else ""
        except TpdnetError:  # A fault of the weights, which no other runtime would mend.
            raise
        except Exception as error:  # A missing kernel or a full GPU has another type in each library.
            fault = f"it failed: {' '.join(str(error).split())[-_MAX_CAUSE_LETTERS:] or type(error).__name__}"
        if not fault:
            if notes:
                runtime.description += f" ({'; '.join(notes)})"
                _LOG.warning("running with %s", runtime.description)
            return runtime
        notes.append(f"{name} was refused, as {fault}")
        runtime = None  # type: ignore[assignment]  # Frees its memory for the next one.
    raise TpdnetError(f"{weights.source}: cannot run on device {device}: {'; '.join(notes)}")


def has_cuda() -> bool:
    """Whether torch sees a GPU."""
    return _has_nvidia_driver() and not _why_no_cuda()


def _choices(weights: Weights, device: str, threads: int | None, notes: list[str]) -> Iterator[Choice]:
    """Fastest first. A library is imported only when its turn comes."""
    if device == "auto" and _has_nvidia_driver():
        if reason := _why_no_cuda():
            notes.append(reason)
        else:
            yield from _torch_choices(weights, "cuda", threads)
    if device in ("auto", "cpu"):
        from tpdnet_core.inference.runtimes import openvino_runtime as openvino

        if openvino.is_int8(weights):
            yield "OpenVINO in int8", partial(openvino.load, weights, threads, int8=True)
        yield "OpenVINO in float32", partial(openvino.load, weights, threads, int8=False)
        if not find_spec("torch"):
            return
    yield from _torch_choices(weights, device if device.startswith("cuda") else "torch", threads)


def _torch_choices(weights: Weights, device: str, threads: int | None) -> Iterator[Choice]:
    import torch

    from tpdnet_core.inference.runtimes.cuda_runtime import CudaRuntime
    from tpdnet_core.inference.runtimes.torch_runtime import TorchRuntime

    if threads:
        torch.set_num_threads(threads)
    if device == "torch":
        yield "torch on the CPU", partial(TorchRuntime, weights)
        return
    if int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
        raise TpdnetError(f"device {device}: torch sees {torch.cuda.device_count()} CUDA devices")
    yield "the CUDA graph", partial(CudaRuntime, weights, device)
    torch.cuda.empty_cache()
    yield "eager CUDA", partial(TorchRuntime, weights, device)


def _computed_reference(weights: Weights, threads: int | None, notes: list[str]) -> Reference:
    """For weights that carry none: torch's answer, or without torch that of their graph in float32."""
    if not find_spec("torch"):
        from tpdnet_core.inference.runtimes import openvino_runtime as openvino

        notes.append("the weights carry no reference result, so float32 is unchecked: export them again")
        return Reference.of([openvino.load(weights, threads, int8=False)])

    def torch_answers() -> bytes:
        from tpdnet_core.inference.runtimes.torch_runtime import TorchRuntime

        np.save(content := io.BytesIO(), Reference.of([TorchRuntime(weights)]).answers)
        return content.getvalue()

    jpeg = np.fromfile(PROBE, np.uint8)
    # Weights with a graph are meant to start without the seconds that importing torch takes.
    content = cached([jpeg, *weights.graph.values()], torch_answers) if weights.graph else torch_answers()
    return Reference(jpeg, np.load(io.BytesIO(content)))


def _need_torch(weights: Weights, device: str) -> None:
    if find_spec("torch"):
        return
    if device not in ("auto", "cpu"):
        raise TpdnetError(f"device {device}: torch is missing; {_GET_TORCH}")
    if not weights.graph:
        raise TpdnetError(
            f"{weights.source}: these weights hold no OpenVINO graph, and torch is missing. Where they were "
            f"trained, run: tpdnet export exported.safetensors --weights {shlex.quote(weights.source)}"
        )


def _has_nvidia_driver() -> bool:
    """Asked before torch, whose import costs seconds and hundreds of megabytes."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _why_no_cuda() -> str:
    if not find_spec("torch"):
        return f"there is an NVIDIA driver, but no torch; to use the GPU, {_GET_TORCH}"
    import torch

    if torch.cuda.is_available():
        return ""
    return f"there is an NVIDIA driver, but torch {torch.__version__} sees no GPU"
