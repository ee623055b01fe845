"""Which frames a run trains on, and which it validates on."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tpdnet_core.data.duplicates import drop_near_duplicates
from tpdnet_core.data.hints import Hints
from tpdnet_core.data.labels import DataFolder, LabelSet
from tpdnet_core.errors import TpdnetError


@dataclass(frozen=True)
class Sources:
    """No frame is on both sides, and no test split on either."""

    train: list[LabelSet]
    mix: list[float]
    """How often each training set is drawn from, relative to the others."""
    validation: list[LabelSet]

    @classmethod
    def open(
        cls,
        data: Sequence[Path],
        mix: Sequence[float] = (),
        validate_on: Sequence[Path] = (),
        *,
        hints: Hints | None = None,
        drop_duplicates: bool = False,
    ) -> "Sources":
        """Open the folders.

        Args:
            data: The training folders.
            mix: One weight for each. Empty: every frame is equally likely.
            validate_on: Empty: the training folders. A folder on both sides is split.
            hints: What the user said of the labels.
            drop_duplicates: Leave out training frames that look like the one before.
        """
        if not data:
            raise TpdnetError("--data needs at least one folder")
        if mix and (len(mix) != len(data) or not all(0 < weight < float("inf") for weight in mix)):
            raise TpdnetError(f"--mix needs one positive weight for each of the {len(data)} data folders")
        trained, validated = ([path.resolve() for path in paths] for paths in (data, validate_on or data))
        folders = {path: DataFolder(path, hints) for path in dict.fromkeys(trained + validated)}

        def whole(path: Path) -> bool:
            return folders[path].val_is_carved and not (path in trained and path in validated)

        train = [folders[path].open("all" if whole(path) else "train") for path in trained]
        validation = [folders[path].open("all" if whole(path) else "val") for path in validated]
        _refuse_overlap(train, validation)
        if drop_duplicates:
            train = [drop_near_duplicates(labels) for labels in train]
        return cls(train, list(mix) or [float(len(labels)) for labels in train], validation)

    @property
    def frames(self) -> int:
        return sum(map(len, self.train))

    def fingerprint(self) -> int:
        """Changes with the frames and their mix, but not when their folders move."""
        names = [(labels.partial, list(labels.names)) for labels in self.train + self.validation]
        return zlib.crc32(repr((self.mix, names)).encode())


def _refuse_overlap(train: list[LabelSet], validation: list[LabelSet]) -> None:
    """One folder may lie inside another."""
    held_out = {f"{labels.root}/{name}" for labels in validation for name in labels.names}
    for path in (f"{labels.root}/{name}" for labels in train for name in labels.names):
        if path in held_out:
            raise TpdnetError(f"{path}: would be both trained on and validated on")
