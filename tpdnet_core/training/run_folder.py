"""The files of one training run."""

import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import yaml

from tpdnet_core.config import Config
from tpdnet_core.config_files import checked, plain
from tpdnet_core.errors import TpdnetError
from tpdnet_core.files import atomic_path
from tpdnet_core.model.weights import read_tensors
from tpdnet_core.training.state import Progress, TrainingState

CHECKPOINT = "checkpoint.safetensors"

logger = logging.getLogger(__name__)


def stored_config(checkpoint: Path) -> Config:
    return checked(Config, read_tensors(checkpoint, "checkpoint")[1].get("config"), checkpoint)


def stored_partial(checkpoint: Path) -> list[bool]:
    """Whether each folder's labels counted as partial. Empty for a run of 0.2.0."""
    return checked(list[bool], read_tensors(checkpoint, "checkpoint")[1].get("partial", []), checkpoint)


class RunFolder:
    """`data_fingerprint` identifies the frames, so that a run never resumes on others."""

    def __init__(self, path: Path, data_fingerprint: int, partial: Sequence[bool] = ()) -> None:
        self.path = path
        self.best = path / "best.safetensors"
        self.last = path / "last.safetensors"
        self.checkpoint = path / CHECKPOINT
        self.roads = path / "rendered_roads"
        self._data_fingerprint, self._partial = data_fingerprint, list(partial)

    def begin(self, state: TrainingState) -> None:
        self.save(state)
        with atomic_path(self.path / "config.yaml", replace=True) as scratch:
            scratch.write_text(yaml.safe_dump(plain(state.config), sort_keys=False))

    def save(self, state: TrainingState) -> None:
        """Write the checkpoint and, once there has been a step, the last weights."""
        if state.progress.step:
            state.weights().write(self.last)
        header = {
            "config": plain(state.config),
            "progress": asdict(state.progress),
            "data": self._data_fingerprint,
            "partial": self._partial,
        }
        state.write(self.checkpoint, header)

    def resume(self, state: TrainingState) -> None:
        tensors, header = read_tensors(self.checkpoint, "checkpoint")
        then, now = plain(checked(Config, header.get("config"), self.checkpoint)), plain(state.config)
        changes = [
            f"{section}.{key} was {value} and is now {now[section][key]}"
            for section, values in then.items()
            for key, value in values.items()
            if value != now[section][key]
        ]
        other_frames = header.get("data") != self._data_fingerprint
        if other_frames and "partial" in header:
            changes.append("the frames or their mix differ, or --partial does")
        if changes:
            raise TpdnetError(f"{self.checkpoint}: resume with the run's own command: {'; '.join(changes)}")
        state.restore(tensors, checked(Progress, header.get("progress"), self.checkpoint), self.checkpoint)
        if other_frames:
            logger.warning(
                "%s: these are not the frames with which 0.2.0 began the run. The folders have changed, or "
                "are now read or split differently, so validation may hold frames that it trained on",
                self.checkpoint,
            )
