"""`tpdnet benchmark`."""

from pathlib import Path
from typing import Literal

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Image

_FRAMES = 16


def main(
    weights: Path | None = None,
    frames: Path | None = None,
    topic: str | None = None,
    size: tuple[int, int] = (1280, 720),
    baselines: bool = True,
    threads: int | None = None,
    seconds: float = 3.0,
    device: Literal["cpu", "cuda"] | None = None,
) -> None:
    """Time each step in each runtime that is present, and check each runtime's lanes against torch's.

    Args:
        weights: Default: the shipped ones.
        frames: An image, a folder, a video or a bag. Default: rendered roads.
        topic: The bag's image topic, where it has several.
        size: Width and height that the frames are resized to first.
        baselines: Also time the paper's ResNet-18 network, with and without TPR.
        threads: CPU threads for the network. Default: the runtime's choice.
        seconds: How long to time the network, and the whole call, in each runtime.
        device: Only this device's runtimes. Default: the CPU's, and CUDA's where there is a GPU.
    """
    import cv2

    from tpdnet_core.benchmark.run import Benchmark, Device
    from tpdnet_core.export.sample_frames import sample_frames
    from tpdnet_core.inference.runtimes.loading import has_cuda
    from tpdnet_core.model.weights import Weights

    if not all(64 <= side <= 8192 for side in size):
        raise TpdnetError(f"--size takes sides of 64 to 8192, not {size[0]} {size[1]}")
    model = Weights.read(weights)
    images: list[Image] = [
        np.asarray(cv2.resize(image, size))
        for image in sample_frames([frames] if frames else [], _FRAMES, topic)
    ]
    devices: list[Device] = [device] if device else ["cpu", "cuda"] if has_cuda() else ["cpu"]
    for line in Benchmark(images, devices, threads, seconds).report(model, baselines):
        print(line, flush=True)
