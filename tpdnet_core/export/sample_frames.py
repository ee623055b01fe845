"""Frames to calibrate, check and time a model on."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from tpdnet_core.lane import Image
from tpdnet_core.media.sources import open_frames
from tpdnet_core.synthetic.dataset import render_random


def sample_frames(sources: Sequence[Path], count: int, topic: str | None = None) -> list[Image]:
    """About `count` frames, spread over images, folders, videos or bags. Without any, rendered roads."""
    if not sources:
        return [render_random(seed, 640)[0] for seed in range(count)]
    share, images = -(-count // len(sources)), []
    for source in sources:
        with open_frames(source, topic) as frames:
            step = max(1, (frames.count or 0) // share)
            images += [frame.image for frame in islice(frames, 0, share * step, step)]
    return images
