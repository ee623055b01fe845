"""What a run takes from its machine: a device that works, loader processes, and a heap that is kept."""

import ctypes
import logging
import os
import platform
import shutil
from datetime import timedelta
from typing import Literal

import cv2
import torch
from accelerate import Accelerator, InitProcessGroupKwargs
from torch.nn import functional as F

from tpdnet_core.errors import TpdnetError
from tpdnet_core.parallel import MAX_WORKERS

_VALIDATION_TIMEOUT = timedelta(hours=3)
"""How long the other processes wait while the first one validates."""
_BATCHES_PER_WORKER = 3
"""In shared memory at once: the two that a loader asks for ahead, and the one being handed over."""
_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4


def start_processes(device: Literal["auto", "cpu", "cuda"]) -> Accelerator:
    """Join the process group that torchrun describes, if any. `auto` takes a GPU only if it works."""
    on_gpu = device == "cuda" or (device == "auto" and torch.cuda.is_available())
    if on_gpu and (fault := gpu_fault(torch.device("cuda", int(os.environ.get("LOCAL_RANK", 0))))):
        if device == "cuda" or int(os.environ.get("WORLD_SIZE", 1)) > 1:  # The others would wait for ever.
            raise TpdnetError(f"device cuda: {fault}")
        logging.getLogger(__name__).warning("training on the CPU, because %s", fault)
        on_gpu = False
    _keep_heap()
    torch.backends.cudnn.benchmark = True
    group = InitProcessGroupKwargs(backend=None, timeout=_VALIDATION_TIMEOUT)
    return Accelerator(cpu=not on_gpu, kwargs_handlers=[group])


def gpu_fault(device: torch.device) -> str:
    """Why a convolution, a product and their gradient there are not the CPU's; empty if they are."""
    if not torch.cuda.is_available():
        return "torch sees no CUDA device"

    def gradient(on: torch.device) -> torch.Tensor:
        values = torch.randn(8, 8, 16, 16, generator=torch.Generator().manual_seed(0)).to(on).requires_grad_()
        planes = F.conv2d(values, values[..., :3, :3])
        return torch.autograd.grad((planes @ planes).square().mean(), values)[0].cpu()

    try:
        found = gradient(device)
    except Exception as error:  # A missing kernel, a full GPU and a bad index each have another type.
        return f"the GPU cannot run torch: {' '.join(str(error).split())}"
    expected = gradient(torch.device("cpu"))
    return "" if (found - expected).norm() <= 0.02 * expected.norm() else "the GPU computes wrong numbers"


def loader_workers(batch_bytes: int) -> int:
    """For one GPU: its process's share of the cores, as far as their batches fit in shared memory."""
    processes = int(os.environ.get("LOCAL_WORLD_SIZE", 1))
    fitting = shutil.disk_usage("/dev/shm").free // (processes * _BATCHES_PER_WORKER * batch_bytes)
    wanted = min(MAX_WORKERS, cv2.getNumberOfCPUs() // processes)
    if fitting < wanted:
        logging.getLogger(__name__).warning(
            "/dev/shm has room for %d of %d loader processes; in Docker, raise --shm-size", fitting, wanted
        )
    return min(wanted, fitting)


def _keep_heap() -> None:
    """glibc would map each step's large tensors anew, and page faults would take a quarter of the time."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, -1)
