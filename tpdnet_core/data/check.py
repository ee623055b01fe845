"""Reading every frame of a data folder, to find what is wrong with it before training does."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

from tqdm import tqdm

from tpdnet_core.data.census import Census, count_frame, understood
from tpdnet_core.data.labels import DataFolder, LabelSet
from tpdnet_core.data.problem import Outcome, Problem
from tpdnet_core.data.sample import Sample
from tpdnet_core.errors import TpdnetError
from tpdnet_core.media.images import read_image
from tpdnet_core.parallel import on_all_cores
from tpdnet_core.terminal import printable

CHUNK_FRAMES = 32


@dataclass
class Findings:
    """Of all splits."""

    readable: LabelSet
    """The frames without an error."""
    problems: list[Problem]
    sizes: Counter[tuple[int, int]] = field(default_factory=Counter)
    lane_counts: Counter[int] = field(default_factory=Counter)
    census: Census = field(default_factory=Census)
    suspects: list[int] = field(default_factory=list)
    """Indices into `readable` of the frames that were repaired or lost a line."""


def check(folder: DataFolder) -> Findings:
    """Read each label and decode each image."""
    frames = folder.frames("all", "test")
    findings = Findings(
        frames, list(dict.fromkeys(entry.problem for entry in folder.unusable if entry.problem))
    )
    readable: list[int] = []
    reading = on_all_cores(partial(_read, frames), range(len(frames)), CHUNK_FRAMES)
    for index, read in enumerate(tqdm(reading, total=len(frames), unit="frame", leave=False, disable=None)):
        if isinstance(read, Problem):
            findings.problems.append(read)
            continue
        sample, problems, census, size = read
        findings.census.add(census)
        if census.unclear:
            continue
        if problems:
            findings.suspects.append(len(readable))
        readable.append(index)
        findings.problems += dict.fromkeys(problems)
        findings.sizes[size] += 1
        findings.lane_counts[len(sample.lanes)] += 1
    findings.problems += [
        Problem("error", cause) for cause in (findings.census.unclear, folder.doubt) if cause
    ]
    findings.readable = frames.subset(readable)
    return findings


def _read(frames: LabelSet, index: int) -> tuple[Sample, list[Problem], Census, tuple[int, int]] | Problem:
    """A frame, its problems, its census, and its width and height; or the error that it gives."""
    try:
        sample, problems, census = count_frame(frames, index)
        height, width = read_image(sample.image_path).shape[:2]
    except TpdnetError as error:
        return Problem("error", str(error).removeprefix(f"{frames.root}/"))
    return sample, problems, census, (width, height)


def describe(folder: DataFolder, findings: Findings) -> str:
    """Each problem with its file, the worst last so that they stay on the screen; then a summary."""
    carved = " (carved from train by drive)" if folder.val_is_carved else ""
    sizes = f"{folder.size('train')} train, {folder.size('val')} val{carved}, {folder.size('test')} test"
    unchecked = 0 if folder.hints.checked else findings.census.model_labelled
    outcomes = Counter(problem.outcome for problem in findings.problems)
    worst_last = sorted(findings.problems, key=lambda problem: -get_args(Outcome).index(problem.outcome))
    summary = {
        "Layout": folder.layout,
        "Frames": sizes,
        "Drives": len(set(findings.readable.drives)),
        "Image sizes": ", ".join(f"{w}x{h} ({n})" for (w, h), n in findings.sizes.most_common(8)),
        "Lanes per frame": ", ".join(f"{lanes} ({n})" for lanes, n in sorted(findings.lane_counts.items())),
        "Model-labelled": unchecked and f"{unchecked} frames, not yet checked",
        "Problems": ", ".join(f"{outcome} ({n})" for outcome, n in outcomes.items()) or "none",
    }
    lines = [printable(f"{problem.outcome}: {problem}") for problem in worst_last]
    rows = [f"{name + ':':17}{value}" for name, value in summary.items() if value]
    rows += ["Understood:", understood(folder, findings.census)]
    return "\n".join([*lines, "", *rows] if lines else rows)
