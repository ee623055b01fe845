"""Frames to calibrate, check and time a model on."""

import logging
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.lane import Image
from tpdnet_core.media.bag.reader import is_bag
from tpdnet_core.media.frame import BadFrame, Frame
from tpdnet_core.media.sources import open_frames
from tpdnet_core.synthetic.dataset import render_random

logger = logging.getLogger(__name__)


def sample_frames(sources: Sequence[Path], count: int, topic: str | None = None) -> list[Image]:
    """About `count` frames, spread over images, folders, videos or bags. Without any, rendered roads.

    `topic` is for the bags among them. A bad frame is skipped, with a warning.
    """
    bags = [source for source in sources if source.exists() and is_bag(source)]
    if topic and not bags:
        raise TpdnetError(f"--topic {topic}: none of --frames is a bag")
    if not sources:
        return [render_random(seed, 640)[0] for seed in range(count)]
    share = -(-count // len(sources))
    return [
        image for source in sources for image in _spread(source, topic if source in bags else None, share)
    ]


def _spread(source: Path, topic: str | None, count: int) -> list[Image]:
    with open_frames(source, topic) as frames:
        total = frames.count or sum(1 for _ in frames.read())
        chosen = set(np.linspace(0, total - 1, min(count, total)).round().astype(int).tolist())
        found = list(islice(frames.select(chosen), len(chosen)))
    errors = [frame.error for frame in found if isinstance(frame, BadFrame)]
    if len(errors) == len(found):
        raise TpdnetError(f"{source}: no frame could be read" + "".join(f": {error}" for error in errors[:1]))
    if errors:
        logger.warning("%s: %d bad frames are skipped, such as %s", source, len(errors), errors[0])
    return [frame.image for frame in found if isinstance(frame, Frame)]
