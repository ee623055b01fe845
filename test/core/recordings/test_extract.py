import json
from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.data.labels import open_labels
from tpdnet_core.geometry import xs_at
from tpdnet_core.media.sources import open_frames
from tpdnet_core.recordings.evaluate_bag.run import Job, evaluate_bag
from tpdnet_core.recordings.extract import Candidate, extract, pick
from tpdnet_core.recordings.playback import Setup
from tpdnet_core.synthetic.bag import IMAGE_TOPIC, START_NS


def run(bag, model, out, count, label_format="labelme"):
    return extract(open_frames(bag), model.detect, 0.5, Setup(), out, count, label_format)


def frame_of(sample):
    return (int(sample.image_path.stem.rpartition("_")[2]) - START_NS) // 10**8


@pytest.mark.parametrize("label_format", ["labelme", "cvat"])
def test_extracted_frames_go_straight_into_training_and_evaluation(bag, model, truth, tmp_path, label_format):
    assert run(bag, model(), tmp_path / "frames", 5, label_format) == (5, [])
    samples = list(open_labels(tmp_path / "frames"))
    assert [sample.model_labelled for sample in samples] == [True] * 5
    for sample in samples:
        for lane, true in zip(sample.lanes, truth[frame_of(sample)].lanes, strict=True):
            assert len(lane.points) < len(true.points)
            assert lane.type == true.type
            assert np.nanmedian(np.abs(xs_at(lane.points, true.points[:, 1]) - true.points[:, 0])) < 2
    summary = evaluate_bag(Job(bag, label_folder=tmp_path / "frames"), model(), tmp_path / "out")
    assert [summary.metrics[name] for name in ("f1", "labelled_frames", "unmatched_labels")] == [1, 5, 0]
    assert summary.warnings == ["scored frames that are still marked as model-labelled: 5"]
    with pytest.raises(TpdnetError, match="already exists"):
        run(bag, model(), tmp_path / "frames", 5)


def test_unsure_and_inconsistent_frames_come_first(bag, model, truth, tmp_path):
    def spoil(index, lanes):
        if index == 6:
            return [replace(lanes[0], confidence=0.45), *lanes[1:]]
        if index == 13:
            across = np.array([lanes[1].points[0], lanes[1].points[-1] + (150, 0)])
            return [lanes[0], replace(lanes[1], points=across), *lanes[2:]]
        return lanes

    run(bag, model(spoil), tmp_path / "frames", 2)
    unsure, crossed = open_labels(tmp_path / "frames")
    assert (frame_of(unsure), frame_of(crossed)) == (6, 13)
    assert len(unsure.lanes) == len(truth[6].lanes) - 1
    assert (
        "lanes cross" in json.loads(crossed.image_path.with_suffix(".json").read_text())["tpdnet"]["doubts"]
    )


def test_a_standing_vehicle_gives_one_frame(rewrite, model, truth, tmp_path):
    rng = np.random.default_rng(0)

    def stand(topic, index, message):
        if topic == IMAGE_TOPIC:
            still = truth[0].image.ravel()
            message.data = np.clip(still + rng.normal(0, 4, still.size), 0, 255).astype(np.uint8)
        return topic

    written, warnings = run(rewrite(stand), model(), tmp_path / "frames", 8)
    assert written == len(list((tmp_path / "frames").glob("*.jpg"))) == 1
    assert "only 1 frames differ" in warnings[0]


def test_each_kind_of_scenery_is_picked_and_no_stamp_twice():
    levels = [10, 13, 16, 19, 120, 123, 126, 240]
    candidates = [
        Candidate(at, at, np.full((4, 4), level, np.uint8), [], {}) for at, level in enumerate(levels)
    ]
    assert [each.thumbnail[0, 0] // 100 for each in pick(candidates, 3)] == [0, 1, 2]
    assert len(pick([replace(each, stamp_ns=7) for each in candidates], 3)) == 1


def test_labels_of_another_picture_with_the_same_stamp_match_nothing(bag, rewrite, model, tmp_path):
    def darken(topic, index, message):
        if topic == IMAGE_TOPIC:
            message.data = message.data // 2
        return topic

    run(rewrite(darken), model(), tmp_path / "frames" / "other", 3)
    run(bag, model(), tmp_path / "frames" / "own", 2)
    summary = evaluate_bag(Job(bag, label_folder=tmp_path / "frames"), model(), tmp_path / "out")
    assert (summary.metrics["labelled_frames"], summary.metrics["unmatched_labels"]) == (2, 3)
