"""Drives, and a validation split that holds no neighbour of a training frame."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from tpdnet_core.media.images import natural_order

VAL_SHARE = 0.1
MIN_MEAN_DRIVE_FRAMES = 4
_ROBOFLOW_TAIL = re.compile(r"_[a-zA-Z]+\.rf\.\w+$")
_COUNTER_WORD = re.compile(r"(?:frame|image|img|extra)$", re.IGNORECASE)


def drives_of(names: Sequence[str]) -> list[str]:
    """Per image, its path without the frame number; where that leaves tiny drives, a folder above it."""
    drives = [_without_number(name) for name in names]
    while len(set(drives)) * MIN_MEAN_DRIVE_FRAMES > len(drives) and any(drives):
        drives = [drive.rpartition("/")[0] for drive in drives]
    return [drive.rstrip("/") or "." for drive in drives]


def carve_validation(names: Sequence[str], drives: Sequence[str]) -> set[int]:
    """Indices of about a tenth of the frames: the smallest drives, or else the end of one drive."""
    if len(names) < 2:
        return set()
    wanted = max(1, round(VAL_SHARE * len(names)))
    sizes = Counter(drives)
    chosen, count = set(), 0
    for drive in sorted(sizes, key=lambda drive: (sizes[drive], drive)):
        if count + sizes[drive] / 2 > wanted or count + sizes[drive] > 1.5 * wanted:
            break
        chosen.add(drive)
        count += sizes[drive]
    indices = {i for i, drive in enumerate(drives) if drive in chosen}
    if count < wanted / 2:
        largest = sizes.most_common(1)[0][0]
        frames = sorted(
            (i for i, drive in enumerate(drives) if drive == largest), key=lambda i: natural_order(names[i])
        )
        indices.update(frames[count - wanted :])
    return indices


def shared_drives(train: Iterable[str], held_out: Iterable[str]) -> list[str]:
    """Drives with frames on both sides, as after an export that deals frames out at random.

    A drive that is only a folder such as train/images says nothing.
    """
    one, other = ({drive.rpartition("/")[2] for drive in drives} for drives in (train, held_out))
    return sorted((one & other) - {"images", "."})


def _without_number(name: str) -> str:
    stem = name.rpartition(".")[0]
    if ".rf." in stem:
        stem = _ROBOFLOW_TAIL.sub("", stem)
    return _COUNTER_WORD.sub("", stem.rstrip("0123456789").rstrip("_-. ")).rstrip("_-. ")
