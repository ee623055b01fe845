"""From labelled frames to training batches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import cv2
import numpy as np
import torch

from tpdnet_core.config import Config
from tpdnet_core.data.labels import LabelSet
from tpdnet_core.errors import TpdnetError
from tpdnet_core.geometry import ROWS
from tpdnet_core.inference.preprocess import View, is_grey
from tpdnet_core.lane import Image, LaneColour, LaneType
from tpdnet_core.losses.truth import Truth
from tpdnet_core.media.images import read_image
from tpdnet_core.model.priors import Lines
from tpdnet_core.training.augment import Augmented, augment
from tpdnet_core.training.schedule import Schedule
from tpdnet_core.training.targets import Target, encode

_MASK_STRIDE = 8
_MASK_OVERSAMPLING = 4


@dataclass(frozen=True, eq=False)
class Example:
    """One augmented frame, at the input size."""

    image: Image
    targets: list[Target]
    partial: bool
    name: str
    edges_labelled: bool = False
    framing: tuple[float, ...] = (0, 0, 0)
    framing_known: tuple[bool, ...] = (False, False, False)


class Batch(NamedTuple):
    images: torch.Tensor
    truth: Truth
    names: list[str]


class TrainingBatches(torch.utils.data.Dataset[Batch | TpdnetError]):
    """One process's share of each step's batch. Item n depends on n and the config alone."""

    def __init__(
        self,
        sources: Sequence[LabelSet],
        weights: Sequence[float],
        config: Config,
        rank: int = 0,
        processes: int = 1,
        slots: int = 1,
    ) -> None:
        """Each image's lanes are padded to a multiple of `slots`."""
        size = config.train.batch_size
        if size % processes:
            raise TpdnetError(f"train.batch_size: {size} cannot be shared evenly among {processes} processes")
        self._sources, self._config, self._slots = sources, config, slots
        self._schedule = Schedule([len(source) for source in sources], weights, config.train.seed)
        self._share = range(rank * size // processes, (rank + 1) * size // processes)

    def __getitem__(self, step: int) -> Batch | TpdnetError:
        """An error is returned, as one raised in a loader's worker would arrive wrapped in a traceback."""
        first = step * self._config.train.batch_size
        try:
            return collate([self._example(first + i) for i in self._share], self._slots)
        except TpdnetError as error:
            return error

    def _example(self, draw: int) -> Example:
        config, model = self._config, self._config.model
        source, index = self._schedule[draw]
        sample = self._sources[source][index]
        rng = np.random.default_rng([config.train.seed, draw])
        frame = augment(read_image(sample.image_path), sample, config, rng)
        lanes = [lane for lane in frame.lanes if model.detailed or lane.type != LaneType.EDGE]
        if is_grey(frame.image):
            lanes = [replace(lane, colour=LaneColour.UNKNOWN) for lane in lanes]
        targets = encode(lanes, frame.view, model.aspect, frame.hidden)
        name = str(sample.image_path)
        return Example(
            frame.image, targets, sample.partial, name, sample.edges_labelled, *_unit_framing(frame)
        )


def _unit_framing(frame: Augmented) -> tuple[tuple[float, ...], tuple[bool, ...]]:
    """As `RoadFinder` gives it, and which parts are known. The network cannot see past the view's bottom."""
    if frame.framing is None:
        return (0, 0, 0), (False, False, False)
    ahead_px, horizon_px, near_px = frame.framing
    (x, horizon), (_, near) = frame.view.to_unit(np.array([(ahead_px, horizon_px), (0, near_px)])).tolist()
    return (x, horizon, max(near, 0)), (True, True, frame.near_is_known)


def collate(examples: Sequence[Example], slots: int = 1) -> Batch:
    """Stack examples, padding their lanes to a multiple of `slots`."""
    fullest = max(1, *(len(example.targets) for example in examples))
    most = slots * math.ceil(fullest / slots)

    def padded(name: str, dtype: type, *shape: int) -> torch.Tensor:
        values: np.ndarray = np.zeros((len(examples), most, *shape), dtype)
        for b, example in enumerate(examples):
            for g, target in enumerate(example.targets):
                values[b, g] = getattr(target, name)
        return torch.from_numpy(values)

    masks, known = zip(*map(_masks, examples), strict=True)
    truth = Truth(
        lines=Lines(*(padded(name, np.float32) for name in Lines._fields)),
        xs=padded("xs", np.float32, ROWS),
        labelled=padded("labelled", bool, ROWS),
        slant=padded("slant", np.float32, ROWS),
        types=padded("type", np.int64),
        partial=torch.tensor([example.partial for example in examples]),
        mask=torch.from_numpy(np.stack(masks)),
        mask_known=torch.from_numpy(np.stack(known)),
        yellow=padded("yellow", np.float32),
        double=padded("double", np.float32),
        seen=padded("seen", np.float32, ROWS),
        edges_labelled=torch.tensor([example.edges_labelled for example in examples]),
        framing=torch.tensor([example.framing for example in examples], dtype=torch.float32),
        framing_known=torch.tensor([example.framing_known for example in examples]),
    )
    images = torch.from_numpy(np.stack([example.image for example in examples]))
    return Batch(images, truth, [example.name for example in examples])


def _masks(example: Example) -> tuple[np.ndarray, np.ndarray]:
    """The lane mask, and where it is known: everywhere, or on and between partial labels."""
    height, width = (side // _MASK_STRIDE for side in example.image.shape[:2])
    view = View(width * _MASK_OVERSAMPLING, height * _MASK_OVERSAMPLING)
    lines = [
        np.round(
            view.to_pixels(np.column_stack([target.xs, np.linspace(0, 1, ROWS)])[target.labelled])
        ).astype(np.int32)
        for target in example.targets
        if target.type != LaneType.EDGE
    ]
    canvas = np.zeros(view.size[::-1], np.uint8)
    cv2.polylines(canvas, lines, False, (255,), _MASK_OVERSAMPLING - 1)
    mask = cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA).astype(np.float32) / 255
    if not example.partial:
        return mask, np.ones_like(mask, bool)
    if lines:
        cv2.fillPoly(canvas, [np.vstack([lines[0], lines[-1][::-1]])], (255,))
    return mask, cv2.resize(canvas, (width, height), interpolation=cv2.INTER_AREA) > 0
