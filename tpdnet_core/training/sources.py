"""Which frames a run trains on, and which it validates on."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from tpdnet_core.data.census import take_census, understood
from tpdnet_core.data.duplicates import drop_near_duplicates
from tpdnet_core.data.hints import Hints
from tpdnet_core.data.labels import DataFolder, LabelSet
from tpdnet_core.data.layouts import PUBLISHED
from tpdnet_core.data.leaks import giving_away
from tpdnet_core.errors import TpdnetError


@dataclass(frozen=True)
class Sources:
    """No frame is on both sides, and no test split on either."""

    train: list[LabelSet]
    mix: list[float]
    """How often each training set is drawn from, relative to the others."""
    validation: list[LabelSet]
    folders: list[DataFolder]
    """Each once: those to train on, then the others."""
    report: str = ""
    """What was understood of each folder, and what was left out."""

    @classmethod
    def open(
        cls,
        data: Sequence[Path],
        mix: Sequence[float] = (),
        validate_on: Sequence[Path] = (),
        *,
        hints: Hints | None = None,
        drop_duplicates: bool = False,
        began_partial: Sequence[bool] | None = None,
    ) -> "Sources":
        """Open the folders, and read every label.

        Args:
            data: The training folders.
            mix: One weight for each. Empty: every frame is equally likely.
            validate_on: Empty: the training folders. A folder on both sides is split.
            hints: What the user said of the labels.
            drop_duplicates: Leave out training frames that look like the one before.
            began_partial: For a resumed run, whether each of its `folders` counted as partial.
        """
        if not data:
            raise TpdnetError("--data needs at least one folder")
        if mix and (len(mix) != len(data) or not all(0 < weight < float("inf") for weight in mix)):
            raise TpdnetError(f"--mix needs one positive weight for each of the {len(data)} data folders")
        trained, validated = ([path.resolve() for path in paths] for paths in (data, validate_on or data))
        folders = {path: _checked_folder(path, hints) for path in dict.fromkeys(trained + validated)}
        if began_partial is not None:
            _keep_partial(list(folders.values()), began_partial)

        def whole(path: Path) -> bool:
            return folders[path].val_is_carved and not (path in trained and path in validated)

        train = [folders[path].open("all" if whole(path) else "train") for path in trained]
        validation = [folders[path].open("all" if whole(path) else "val") for path in validated]
        _refuse_overlap(train, validation)
        report = []
        for path, folder in folders.items():
            census = take_census(*(labels for labels in train + validation if labels.root == path))
            report += [f"Data: {path} ({folder.layout})", understood(folder, census)]
        held_out = validation + [folder.frames("test") for folder in folders.values()]
        train = [_without_leaks(labels, held_out, report) for labels in train]
        if drop_duplicates:
            train = [drop_near_duplicates(labels) for labels in train]
        weights = list(mix) or [float(len(labels)) for labels in train]
        return cls(train, weights, validation, list(folders.values()), "\n".join(report))

    @property
    def frames(self) -> int:
        return sum(map(len, self.train))

    def adding(self, labels: LabelSet, share: float) -> "Sources":
        """With one more training set, which gets `share` of the draws."""
        return replace(
            self, train=[*self.train, labels], mix=[*self.mix, sum(self.mix) * share / (1 - share)]
        )

    def fingerprint(self) -> int:
        """Changes with the frames and their mix, but not when their folders move."""
        names = [(labels.partial, list(labels.names)) for labels in self.train + self.validation]
        return zlib.crc32(repr((self.mix, names)).encode())


def _checked_folder(path: Path, hints: Hints | None) -> DataFolder:
    folder = DataFolder(path, hints)
    if not folder.leave_out_unchecked():
        raise TpdnetError(
            f"{path}: every frame is model-labelled and unchecked, so a model would learn its own mistakes "
            "and be scored on them. Correct the frames, and untick model_labelled in LabelMe, or edit a line "
            "or add the tag 'checked' in CVAT. If the labels are right as they are, give --checked"
        )
    return folder


def _keep_partial(folders: Sequence[DataFolder], began_partial: Sequence[bool]) -> None:
    """Corrected labels may tip the guess. A run of 0.2.0 stored none, and took doubtful labels as full."""
    for number, folder in enumerate(folders):
        if folder.hints.partial is None and (began_partial or folder.doubt):
            folder.settle(any(began_partial[number : number + 1]), "as when the run began")


def _refuse_overlap(train: list[LabelSet], validation: list[LabelSet]) -> None:
    """One folder may lie inside another."""
    held_out = {f"{labels.root}/{name}" for labels in validation for name in labels.names}
    for path in (f"{labels.root}/{name}" for labels in train for name in labels.names):
        if path in held_out:
            raise TpdnetError(f"{path}: would be both trained on and validated on")


def _without_leaks(labels: LabelSet, held_out: Sequence[LabelSet], report: list[str]) -> LabelSet:
    """Where most frames are alike, as in a plain simulator, leaving them out would leave nothing to learn."""
    leaks = set() if labels.layout in PUBLISHED else giving_away(labels, held_out)
    if not leaks:
        return labels
    found = f"{len(leaks)} of the {len(labels)} training frames of {labels.root} are copies or other views"
    found += f" of held-out frames, such as {labels.names[min(leaks)]!r}"
    if 2 * len(leaks) > len(labels):
        report.append(f"Warning: {found}. The scores flatter the model; give another drive with --val.")
        return labels
    report.append(f"Left out: {found}.")
    return labels.subset(index for index in range(len(labels)) if index not in leaks)
