"""`tpdnet benchmark`."""

from pathlib import Path

import numpy as np
from tyro.conf import OmitArgPrefixes

from tpdnet_core.cli.network_options import NetworkOptions
from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Image

_FRAMES = 16


def main(
    network: OmitArgPrefixes[NetworkOptions],
    frames: Path | None = None,
    topic: str | None = None,
    size: tuple[int, int] = (1280, 720),
    baselines: bool = True,
    seconds: float = 3.0,
) -> None:
    """Time each step in each runtime that is present, and check each runtime's lanes against torch's.

    Args:
        network: With `auto`, the runtimes of the CPU are timed, and those of CUDA where there is a GPU.
        frames: An image, a folder, a video or a bag. Default: rendered roads.
        topic: The bag's image topic, where it has several.
        size: Width and height that the frames are resized to first.
        baselines: Also time the paper's ResNet-18 network, with and without TPR.
        seconds: How long to time the network, and the whole call, in each runtime.
    """
    import cv2

    from tpdnet_core.benchmark.run import Benchmark
    from tpdnet_core.export.sample_frames import sample_frames
    from tpdnet_core.inference.runtimes.loading import has_cuda
    from tpdnet_core.model.weights import Weights

    if not all(64 <= side <= 8192 for side in size):
        raise TpdnetError(f"--size takes sides of 64 to 8192, not {size[0]} {size[1]}")
    network.detector()  # Refuses a bad option before any timing.
    model, device = Weights.read(network.weights), network.device.lower()
    images: list[Image] = [
        np.asarray(cv2.resize(image, size))
        for image in sample_frames([frames] if frames else [], _FRAMES, topic)
    ]
    devices = [device] if device != "auto" else ["cpu", "cuda"] if has_cuda() else ["cpu"]
    benchmark = Benchmark(images, devices, network.threads, seconds, network.confidence)
    for line in benchmark.report(model, baselines):
        print(line, flush=True)
