import json
from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core import LaneDetector
from tpdnet_core.data.formats import culane, curvelanes
from tpdnet_core.data.formats.labelme import write_labelme
from tpdnet_core.data.labels import DataFolder, open_labels
from tpdnet_core.errors import TpdnetError
from tpdnet_core.evaluation import dataset_run, predictions, scorers
from tpdnet_core.evaluation.dataset import evaluate
from tpdnet_core.evaluation.dataset_run import default_split, run_evaluation
from tpdnet_core.lane import Lane, LaneType
from tpdnet_core.media.images import write_image
from tpdnet_core.synthetic.dataset import render_random

YS = np.arange(580.0, 290, -10)
BLANK = np.zeros((590, 1640, 3), np.uint8)


def lane(slope, confidence=1.0, kind=LaneType.SOLID, rows=slice(None)):
    return Lane(np.column_stack([820 + slope * (YS - 250), YS])[rows], confidence, kind)


TRUE = [lane(-2.2), lane(-0.7), lane(0.8)]


class Scripted:
    """Finds two of the three lanes at its own threshold, the third at a lower one, and a false one."""

    confidence = 0.5

    def __call__(self, image):
        lanes = [lane(-2.2, 0.32), lane(-0.7, 0.9), lane(0.8, 0.8), lane(2.3, 0.6)]
        return [found for found in lanes if found.confidence >= self.confidence]


def own_labels(root, lanes):
    write_image(root / "0.jpg", BLANK)
    write_labelme(root / "0.json", "0.jpg", 1640, 590, lanes)
    return open_labels(root)


def benchmark(root, layout):
    """Two frames of the published split. Returns what the scorer takes as labels."""
    lines = [true.points for true in TRUE]
    folder = root / ("valid/images" if layout == "curvelanes" else "clips")
    for name in "ab":
        write_image(folder / f"{name}.jpg", BLANK)
    if layout == "culane":
        (root / "list/test_split").mkdir(parents=True)
        (root / "list/test.txt").write_text("/clips/a.jpg\n/clips/b.jpg\n")
        (root / "list/test_split/test0_normal.txt").write_text("clips/a.jpg\n")
        (root / "list/test_split/test7_cross.txt").write_text("/clips/b.jpg\n")
        culane.write_lines(folder / "a.lines.txt", lines)
        culane.write_lines(folder / "b.lines.txt", [])
        return root
    if layout == "curvelanes":
        for name in "ab":
            curvelanes.write_lines(root / f"valid/labels/{name}.lines.json", lines)
        return root
    record = {"lanes": [line[::-1, 0].tolist() for line in lines], "h_samples": YS[::-1].tolist()}
    rows = [json.dumps(record | {"raw_file": f"clips/{name}.jpg"}) for name in "ab"]
    (root / "test_label.json").write_text("\n".join(rows))
    return root / "test_label.json"


@pytest.mark.parametrize("layout", ["culane", "curvelanes", "tusimple"])
def test_the_submission_scores_as_the_run_did_and_the_sweep_as_separate_runs(tmp_path, layout):
    truth = benchmark(tmp_path / "data/unpacked", layout)
    folder, detector = DataFolder(tmp_path / "data"), Scripted()
    labels = folder.open(default_split(folder))
    result = run_evaluation(detector, labels, sweep=True, submission=tmp_path / "out")
    assert (result.scores.protocol, detector.confidence) == (layout, 0.5)
    assert result.scores.f1 == pytest.approx(4 / 9 if layout == "culane" else 2 / 3)

    files = tmp_path / ("out/predictions.json" if layout == "tusimple" else "out")
    rescored = getattr(scorers, f"score_{layout}")(truth, files)
    assert (rescored.counts, rescored.categories) == (result.scores.counts, result.scores.categories)
    assert rescored.topology.ordered_pairs == result.scores.topology.ordered_pairs > 0
    if layout == "culane":
        assert (rescored.categories["Normal"].f1, rescored.categories["Cross"].predicted) == (2 / 3, 3)
    for detector.confidence in (0.3, 0.7, 0.85):
        assert evaluate(detector, labels) == result.sweep[detector.confidence] != result.scores


def test_batches_give_the_lanes_of_single_calls_and_shrink_for_large_frames(tmp_path, monkeypatch):
    for i in range(5):
        write_image(tmp_path / f"{i}.png", render_random(i, 320, 180 + 2 * i)[0])
        write_labelme(tmp_path / f"{i}.json", f"{i}.png", 320, 180 + 2 * i, [])
    labels, detector, batches = open_labels(tmp_path), LaneDetector.load(device="cpu", confidence=0.2), []
    singly = list(predictions.predict(lambda image: detector(image), labels))
    detect_batch = detector.detect_batch
    detector.detect_batch = lambda images: batches.append(len(images)) or detect_batch(images)
    monkeypatch.setattr(predictions, "BATCH_PIXELS", 320 * 180 * 2)
    batched = list(predictions.predict(detector, labels))
    assert batches == [2, 2, 1]
    assert [(found.index, found.size) for found in batched] == [(i, (320, 180 + 2 * i)) for i in range(5)]
    points = [[[lane.points.tolist() for lane in found.lanes] for found in run] for run in (singly, batched)]
    assert points[0] == points[1] and any(points[0])


def test_a_failed_frame_leaves_no_submission(tmp_path, monkeypatch):
    benchmark(tmp_path / "data", "culane")
    (tmp_path / "data/clips/b.jpg").write_bytes(b"")
    monkeypatch.setattr(dataset_run, "TIMED_FRAMES", 1)
    monkeypatch.setattr(predictions, "BATCH_FRAMES", 1)
    with pytest.raises(TpdnetError, match=r"b\.jpg"):
        run_evaluation(Scripted(), open_labels(tmp_path / "data", "test"), submission=tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["data"]


def test_a_benchmark_without_its_published_split_needs_a_choice(tmp_path):
    benchmark(tmp_path, "culane")
    (tmp_path / "list/test.txt").unlink()
    with pytest.raises(TpdnetError, match="--split"):
        default_split(DataFolder(tmp_path))


def test_partial_labels_excuse_outer_lines_only(tmp_path):
    labels = own_labels(tmp_path, TRUE[1:])
    outer, between, near_miss = lane(-2.2), lane(0), lane(0.92)
    scores = evaluate(lambda _: [outer, *TRUE[1:]], labels)
    assert (scores.f1, scores.ignored, scores.protocol) == (1, 1, "culane-scaled")
    assert evaluate(lambda _: [outer, *TRUE[1:]], replace(labels, partial=False)).f1 == 0.8
    assert evaluate(lambda _: [between, *TRUE[1:]], labels).f1 == 0.8
    assert evaluate(lambda _: [TRUE[1], near_miss], labels).f1 == 0.5


def test_a_label_that_starts_at_the_bonnet_matches_a_lane_that_runs_on(tmp_path):
    far_parts = [lane(slope, rows=slice(20, None)) for slope in (-2.2, -0.7, 0.8)]
    assert evaluate(lambda _: TRUE, own_labels(tmp_path / "far", far_parts)).f1 == 1
    assert evaluate(lambda _: far_parts, own_labels(tmp_path / "whole", TRUE)).f1 == 0


def test_types_and_topology_are_of_matched_lanes_in_true_order(tmp_path):
    labels = own_labels(tmp_path, [*TRUE[:2], lane(0.8, kind=LaneType.UNKNOWN)])
    crossing = Lane(np.array([[1600.0, 580], [100, 300]]))
    scores = evaluate(lambda _: [TRUE[2], crossing, lane(-0.7, kind=LaneType.DASHED), TRUE[0]], labels)
    assert (scores.typed_lanes, scores.type_accuracy) == (2, 0.5)
    assert (scores.topology.pairs, scores.topology.loa, scores.topology.lcr) == (2, 1, 0)
    assert evaluate(lambda _: [], labels).as_dict()["loa"] is None
    with pytest.raises(TpdnetError, match="h_samples"):
        evaluate(lambda _: [], labels, "tusimple")
