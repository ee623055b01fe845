"""Rendered roads of all kinds, which a fine-tune keeps seeing so that it does not forget them."""

import math
from pathlib import Path

from tpdnet_core.config import TrainConfig
from tpdnet_core.data.labels import LabelSet, open_labels
from tpdnet_core.files import atomic_folder
from tpdnet_core.synthetic.output import write_dataset

MAX_FRAMES = 400
TRAINED_PER_HELD_OUT = 8
WIDTH_PX = 640
SEED = 7_000_000
"""Far from those that people give to `tpdnet synth`."""


def render_roads(folder: Path, config: TrainConfig, steps: int) -> None:
    """As many as the run will draw, unless an earlier start left them there."""
    if not folder.exists():
        frames = min(MAX_FRAMES, math.ceil(config.rehearsal * config.batch_size * steps))
        with atomic_folder(folder) as scratch:
            write_dataset(scratch / "train", frames, SEED, WIDTH_PX, None)
            write_dataset(scratch / "val", math.ceil(frames / TRAINED_PER_HELD_OUT), SEED + 1, WIDTH_PX, None)


def open_roads(folder: Path) -> tuple[LabelSet, LabelSet]:
    """Those to train on, and those that show what was forgotten."""
    return open_labels(folder, "train", partial=False), open_labels(folder, "val", partial=False)
