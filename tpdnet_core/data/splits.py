"""Drives, and a validation split that holds no neighbour, copy or other view of a training frame."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from tpdnet_core.data.formats.annotation import Entry
from tpdnet_core.media.images import natural_order

VAL_SHARE = 0.1
MIN_MEAN_DRIVE_FRAMES = 4
_ROBOFLOW_TAIL = re.compile(r"_[a-zA-Z]+\.rf\.\w+$")
_COUNTER_WORD = re.compile(r"(?:frame|image|img|extra)$", re.IGNORECASE)
_CAMERA = r"(?:cam(?:era)?[_-]?)?(?:left|right|cent(?:er|re)|front|rear|wide|narrow|tele)"
_NUMBERED_CAMERA = r"cam(?:era)?(?:[_-]?(?:\d\d?|[a-z]))?|image_0\d(?=/)"
_COPY = r"aug(?:mented)?(?:[_-]?\d\d?)?|[hv]?flip(?:ped)?|mirror(?:ed)?|copy|orig(?:inal)?"
_VIEW_WORD = re.compile(
    rf"(?<![^\W_])(?:{_CAMERA}|{_NUMBERED_CAMERA}|{_COPY})(?![^\W_])[_\-. ]*", re.IGNORECASE
)
_REMARK = re.compile(
    r"(?<=\d{3})[_\-. ]+\(?(?!frame|image|img|extra)[a-z][a-z_\-. ]*\d{0,2}\)?$", re.IGNORECASE
)
"""What follows the frame number, as in 0042_dark2."""
_STAMP = re.compile(r"(?<![^\W_])1\d{9}(?=\d{0,9}(?![^\W_]))")
"""The whole seconds of a Unix time."""


def split_entries(entries: Sequence[Entry]) -> tuple[list[str], dict[str, list[int]], bool]:
    """Each frame's drive; the indices of each split; and whether val had to be carved from train."""
    drives, indices = [""] * len(entries), dict[str, list[int]]()
    for part in ("train", "val", "test"):
        own = indices[part] = [i for i, entry in enumerate(entries) if entry.part == part]
        for i, drive in zip(own, drives_of([entries[i].image for i in own]), strict=True):
            drives[i] = drive
    train, is_carved = indices["train"], not indices["val"]
    indices["all"] = train + indices["val"]
    if is_carved:
        carved = carve_validation([entries[i].image for i in train], [drives[i] for i in train])
        indices["val"] = [i for n, i in enumerate(train) if n in carved]
        indices["train"] = [i for n, i in enumerate(train) if n not in carved]
    return drives, indices, is_carved


def moment_of(name: str) -> str:
    """An image's path without its suffix, and without what names a camera or an augmented copy."""
    folder, slash, file = name.rpartition("/")
    stem = file.rpartition(".")[0]
    if ".rf." in stem:
        stem = _ROBOFLOW_TAIL.sub("", stem)
    return _plain_folder(folder + slash) + _REMARK.sub("", _VIEW_WORD.sub("", stem)).rstrip("_-. ()")


def drives_of(names: Sequence[str]) -> list[str]:
    """Per image, its moment without the frame number; where that leaves tiny drives, a folder above it."""
    moments = [moment_of(name) for name in names]
    drives = [_without_number(moment) for moment in moments]
    while len(set(drives)) * MIN_MEAN_DRIVE_FRAMES > len(drives) and any(drives):
        drives = [drive.rpartition("/")[0] for drive in drives]
    drives = [drive.rstrip("/") or "." for drive in drives]
    together = _filmed_together(time_spans(moments, drives))
    return [together.get(drive, drive) for drive in drives]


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
        indices |= _end_of(
            {i: names[i] for i, drive in enumerate(drives) if drive == largest}, wanted - count
        )
    return indices


def shared_drives(train: Iterable[str], held_out: Iterable[str]) -> list[str]:
    """Drives with frames on both sides, as after an export that deals frames out at random.

    A drive that is only a folder such as train/images says nothing.
    """
    one, other = ({drive.rpartition("/")[2] for drive in drives} for drives in (train, held_out))
    return sorted((one & other) - {"images", "."})


def _end_of(names: dict[int, str], count: int) -> set[int]:
    """The last frames of a drive, with every other view and copy of them."""
    moments = {i: moment_of(name) for i, name in names.items()}
    stems = {i: _without_number(moment) for i, moment in moments.items()}
    # Where a stem has only a few frames, its number counts copies, as in 0042_1.
    copies = len(set(stems.values())) * MIN_MEAN_DRIVE_FRAMES > len(names) > len(set(stems.values())) > 2
    keys = {i: seconds_of(moment) or (stems[i] if copies else moment) for i, moment in moments.items()}
    last = sorted(
        names, key=lambda i: (seconds_of(moments[i]) or 0, natural_order(moments[i] + "/" + names[i]))
    )[-count:]
    held = {keys[i] for i in last}
    whole = {i for i in names if keys[i] in held}
    return whole if len(whole) < len(names) else set(last)


def time_spans(names: Sequence[str], drives: Sequence[str]) -> dict[str, tuple[int, int]]:
    """The first and the last second of each drive whose names hold time stamps."""
    spans: dict[str, tuple[int, int]] = {}
    for name, drive in zip(names, drives, strict=True):
        if seconds := seconds_of(name):
            first, last = spans.get(drive, (seconds, seconds))
            spans[drive] = min(first, seconds), max(last, seconds)
    return spans


def _filmed_together(spans: dict[str, tuple[int, int]]) -> dict[str, str]:
    """For drives whose times overlap, as those of two cameras do: the first of them."""
    together, leader, end = {}, "", 0
    for drive, (first, last) in sorted(spans.items(), key=lambda span: span[::-1]):
        leader = leader if first <= end else drive
        together[drive], end = leader, max(end, last)
    return together


def seconds_of(moment: str) -> int | None:
    """The Unix time in a file's name."""
    found = _STAMP.search(moment, moment.rfind("/") + 1)
    return int(found[0]) if found else None


@lru_cache(maxsize=256)
def _plain_folder(folder: str) -> str:
    steps = (step.rstrip("_-. ") for step in _VIEW_WORD.sub("", folder).split("/"))
    return "".join(f"{step}/" for step in steps if step)


def _without_number(stem: str) -> str:
    return _COUNTER_WORD.sub("", stem.rstrip("0123456789").rstrip("_-. ")).rstrip("_-. ")
