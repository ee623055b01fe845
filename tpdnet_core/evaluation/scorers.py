"""Scoring anyone's prediction files by a benchmark's rules."""

import logging
import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import Path

import numpy as np
from tqdm import tqdm

from tpdnet_core.data.formats import culane, curvelanes, tusimple
from tpdnet_core.data.formats.annotation import limit_lanes
from tpdnet_core.data.formats.reading import image_size
from tpdnet_core.data.formats.tree import Tree
from tpdnet_core.errors import TpdnetError
from tpdnet_core.evaluation.comparison import compare_masks, compare_rows
from tpdnet_core.evaluation.scores import Scores
from tpdnet_core.lane import Lane
from tpdnet_core.metrics.tusimple import FAILED_FRAME, MAX_RUN_TIME_MS
from tpdnet_core.parallel import on_all_cores

CHUNK_FRAMES = 100

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class _FilePair:
    """The files of one frame."""

    label: Path
    prediction: Path | None
    image: Path | None = None
    """CurveLanes needs its size."""
    categories: Sequence[str] = ()


def score_culane(
    labels: Path, predictions: Path, listing: Path | None = None, *, count_blank_lines: bool = False
) -> Scores:
    """Two folders of NAME.lines.txt. `listing` defaults to list/test.txt, or else to every label."""
    truth, found = Tree(labels), Tree(predictions)
    if listing is None and (official := truth.get("list/test.txt")):
        listing = labels / official
    names = [culane.label_name(name) for name in _listed(listing)] if listing else truth.ending(culane.SUFFIX)
    categories = culane.read_categories(labels / "list")
    if listing:
        categories |= culane.read_categories(listing.parent)
    pairs = []
    for name in names:
        label, prediction = truth.get(name), found.get(name)
        if not label:
            raise TpdnetError(f"{labels / name}: no such label file, though {listing} lists its image")
        path = predictions / prediction if prediction else None
        pairs.append(_FilePair(labels / label, path, categories=categories.get(name, ())))
    return _score_pairs("culane", pairs, labels, found, count_blank_lines)


def score_curvelanes(labels: Path, predictions: Path, listing: Path | None = None) -> Scores:
    """A split's folder (or its labels/), and a folder of NAME.lines.json. The images give the sizes."""
    if labels.resolve().name.lower() == "labels":
        labels = labels.resolve().parent
    truth = Tree(labels)
    if truth.ending(curvelanes.SUFFIX) and (labels / "valid").is_dir():
        truth = Tree(labels := labels / "valid")
    found = Tree(predictions)
    true_files, found_files = _by_stem(truth), _by_stem(found)
    pairs = []
    for stem in [Path(name).stem.lower() for name in _listed(listing)] if listing else true_files:
        if stem not in true_files:
            raise TpdnetError(f"{labels}: no {stem}{curvelanes.SUFFIX}, though {listing} lists its image")
        label = true_files[stem]
        image = truth.image_of(label, curvelanes.SUFFIX)
        if not image:
            raise TpdnetError(
                f"{labels / label}: its image is absent, and the protocol needs the image's size; "
                "--list picks the frames to score"
            )
        path = predictions / found_files[stem] if stem in found_files else None
        pairs.append(_FilePair(labels / label, path, labels / image))
    return _score_pairs("curvelanes", pairs, labels, found)


def score_tusimple(
    labels: Path, predictions: Path, listing: Path | None = None, *, time_limit: bool = False
) -> Scores:
    """Two files of records. `time_limit` fails each frame whose run_time is over 200 ms."""
    truth, found = _by_image(labels), _by_image(predictions)
    pairs = []
    for name in _listed(listing) if listing else truth:
        if name not in truth or name not in found:
            raise TpdnetError(f"{predictions if name in truth else labels}: has no record of {name}")
        pairs.append((truth[name], found[name]))
    score = partial(_score_records, labels, predictions, time_limit)
    return reduce(operator.add, on_all_cores(score, pairs, CHUNK_FRAMES))


def _score_records(
    labels: Path, predictions: Path, time_limit: bool, pair: tuple[tusimple.FrameRecord, tusimple.FrameRecord]
) -> Scores:
    true, predicted = pair
    ys = true.rows(labels)
    if predicted.h_samples and predicted.h_samples != true.h_samples:
        raise TpdnetError(f"{predictions}: {true.raw_file} has other h_samples than its label")
    comparison = compare_rows(true.xs(len(ys), labels), predicted.xs(len(ys), predictions), ys, tusimple.SIZE)
    if time_limit and predicted.run_time in (None, []):
        raise TpdnetError(f"{predictions}: {true.raw_file} has no run_time")
    late = time_limit and np.ravel(predicted.run_time or 0)[-1] > MAX_RUN_TIME_MS
    return Scores("tusimple", FAILED_FRAME) if late else comparison.scores()


def _listed(listing: Path) -> list[str]:
    names = culane.read_list(listing)
    if not names:
        raise TpdnetError(f"{listing}: lists no image")
    if len(set(names)) < len(names):
        logger.warning("%s: %d repeated entries are scored each time", listing, len(names) - len(set(names)))
    return names


def _by_image(path: Path) -> dict[str, tusimple.FrameRecord]:
    records: dict[str, tusimple.FrameRecord] = {}
    for record in tusimple.read_records(path):
        if records.setdefault(record.raw_file.replace("\\", "/").lstrip("/"), record) is not record:
            raise TpdnetError(f"{path}: has two records of {record.raw_file}")
    return records


def _by_stem(tree: Tree) -> dict[str, str]:
    files: dict[str, str] = {}
    for name in tree.ending(curvelanes.SUFFIX):
        stem = Path(name).name[: -len(curvelanes.SUFFIX)].lower()
        if files.setdefault(stem, name) != name:
            raise TpdnetError(f"{tree.root}: {files[stem]} and {name} are the same frame")
    return files


def _score_pairs(
    protocol: str, pairs: list[_FilePair], labels: Path, found: Tree, count_blank_lines: bool = False
) -> Scores:
    """A missing prediction file is a frame without lanes, as for the official scorers."""
    if not pairs:
        raise TpdnetError(f"{labels}: holds no label files")
    missing = [pair.label for pair in pairs if pair.prediction is None]
    if len(missing) == len(pairs):
        held = found.ending(culane.SUFFIX, curvelanes.SUFFIX)
        instead = f"; it has {held[0]}. Check the folder's level, and --list" if held else ""
        raise TpdnetError(
            f"{found.root}: has no file for any label, such as {missing[0].relative_to(labels)}{instead}"
        )
    if missing:
        logger.warning(
            "%d frames have no prediction file and count as empty, such as %s", len(missing), missing[0]
        )
    score = partial(_score_pair, protocol, count_blank_lines)
    scoring = on_all_cores(score, pairs, CHUNK_FRAMES)
    results = list(tqdm(scoring, total=len(pairs), unit="frame", leave=False, disable=None))
    if blank := [path for _, paths in results for path in paths]:
        logger.warning(
            "%d files have blank lines, such as %s. They were skipped; the official program counts each as a "
            "lane, as --count-blank-lines does",
            len(blank),
            blank[0],
        )
    return reduce(operator.add, (scores for scores, _ in results))


def _score_pair(protocol: str, count_blank_lines: bool, pair: _FilePair) -> tuple[Scores, list[Path]]:
    """Also returns the files whose blank lines were skipped."""
    sides, blank = [], []
    for path in (pair.label, pair.prediction):
        if path is None:
            lines = []
        elif protocol == "curvelanes":
            lines = curvelanes.read_lines(path)
        else:
            lines = culane.read_lines(path, keep_blank=True)
            if not count_blank_lines and not all(map(len, lines)):
                lines = [line for line in lines if len(line)]
                blank.append(path)
        limit_lanes(lines, path)
        if not all(np.isfinite(line).all() for line in lines):
            raise TpdnetError(f"{path}: a coordinate is not a finite number")
        sides.append([Lane(line) for line in lines])
    size = image_size(pair.image) if pair.image else culane.SIZE
    comparison = compare_masks(protocol, sides[0], sides[1], size)
    return replace(comparison, categories=pair.categories).scores(), blank
