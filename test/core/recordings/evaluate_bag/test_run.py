import csv
import json
import shutil
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from tpdnet_core import Lane, TpdnetError
from tpdnet_core.inference.pipeline import LanePipeline
from tpdnet_core.media.bag.reader import Bag, stamp_ns
from tpdnet_core.media.bag.writer import write_bag
from tpdnet_core.media.sources import open_frames
from tpdnet_core.messages.builder import DEFINITIONS, OUTPUTS, read_lanes
from tpdnet_core.recordings.evaluate_bag.run import Job, Model, evaluate_bag
from tpdnet_core.recordings.evaluate_bag.summary import Limit, Summary
from tpdnet_core.recordings.playback import Setup
from tpdnet_core.road.vehicle import Vehicle
from tpdnet_core.synthetic.bag import CAMERA_INFO_TOPIC, IMAGE_TOPIC, LABEL_TOPIC, START_NS

UNTRACKED = Setup().untracked()


def table(folder):
    with (folder / "frames.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_true_lanes_score_perfectly_and_in_metres(bag, model, truth, tmp_path):
    summary = evaluate_bag(Job(bag, label_topic="labels"), model(), tmp_path / "out")
    expected = {"f1": 1, "matched_loa": 1, "matched_lcr": 0, "labelled_frames": 20, "unmatched_labels": 0}
    expected |= {"ego_availability": 1, "road_availability": 1, "flicker": 0, "id_switches": 0, "frames": 20}
    assert {name: summary.metrics[name] for name in expected} == expected
    assert summary.metrics["width_mean_m"] == pytest.approx(truth[0].road.ego.width_m, abs=0.1)
    assert summary.warnings == []
    assert Summary.read(tmp_path / "out") == summary
    offsets_m = [float(row["offset_m"]) for row in table(tmp_path / "out")]
    np.testing.assert_allclose(offsets_m, [frame.road.ego.offset_m for frame in truth], atol=0.1)


def test_known_faults_give_the_known_score_beside_the_baseline(bag, model, truth, tmp_path):
    stray = Lane(np.array([[5.0, 100.0], [5.0, 50.0], [5.0, 10.0]]), 0.6)
    faulty = model(lambda index, lanes: {4: [], 9: [stray, *lanes]}.get(index, lanes), "faulty")
    limits = [Limit.parse(text, "at least") for text in ("f1=baseline", "recall=0.9", "fps=0")]
    job = Job(bag, setup=UNTRACKED, label_topic=LABEL_TOPIC, limits=limits)
    summary = evaluate_bag(job, faulty, tmp_path / "out", model())
    labelled, missed = sum(len(frame.lanes) for frame in truth), len(truth[4].lanes)
    assert summary.metrics["recall"] == pytest.approx(1 - missed / labelled)
    assert summary.metrics["precision"] == pytest.approx((labelled - missed) / (labelled - missed + 1))
    assert summary.metrics["ego_availability"] == 19 / 20
    assert (summary.baseline.metrics["f1"], summary.baseline.differences) == (1, [])
    assert [(check.metric, check.passed) for check in summary.checks] == [("f1", False), ("recall", True)]
    assert [check.metric for check in summary.timing.checks] == ["fps"]
    assert Summary.read(tmp_path / "out" / "baseline").weights == "oracle"
    page = (tmp_path / "out" / "report.html").read_text()
    assert page.index("Frame 4, at 0.4 s</b>:\nlabelled lanes missed") < page.index(
        "Frame 9, at 0.9 s</b>:\nfalse lanes: 1"
    )


def test_two_runs_differ_in_timing_alone(bag, model, tmp_path):
    texts = []
    for name in ("first", "second"):
        evaluate_bag(Job(bag, label_topic=LABEL_TOPIC), model(), tmp_path / name)
        texts.append(json.loads((tmp_path / name / "summary.json").read_text()))
    assert texts[0].pop("timing") != texts[1].pop("timing")
    assert texts[0] == texts[1]


def test_the_bag_of_results_holds_the_pipelines_lanes(bag, model, drive, truth, tmp_path):
    evaluate_bag(Job(bag, video=True, lanes_bag=True), model(), tmp_path / "out")
    assert open_frames(tmp_path / "out" / "overlay.mp4").count == 20
    results = Bag(tmp_path / "out" / "lanes", DEFINITIONS)
    assert results.topics == {f"/lane_detector/{name}": (kind, 20) for name, kind in OUTPUTS.items()}
    pipeline = LanePipeline(model().detect)
    pipeline.set_camera(drive.camera)
    pipeline.set_mounting(drive.mounting)
    for frame, message in zip(truth, results.messages("/lane_detector/lanes"), strict=True):
        assert stamp_ns(message.header) == START_NS + round(frame.stamp_s * 1e9)
        expected = pipeline.process(frame.image, frame.stamp_s).lanes
        for lane, other in zip(read_lanes(message), expected, strict=True):
            assert lane.track_id == other.track_id
            np.testing.assert_allclose(lane.points, other.points, atol=0.01)


def test_bad_frames_and_stamps_are_counted(rewrite, model, tmp_path):
    def change(topic, index, message):
        if topic == IMAGE_TOPIC and index == 3:
            message.data = message.data[:99]
        if topic == IMAGE_TOPIC and index in (6, 7):
            message.header.stamp.sec = message.header.stamp.nanosec = 0
        if topic in (IMAGE_TOPIC, LABEL_TOPIC) and index >= 15:
            message.header.stamp.sec -= 1  # So stamps repeat, as in a recording of a looping bag.
        return topic

    summary = evaluate_bag(Job(rewrite(change), label_topic=LABEL_TOPIC), model(), tmp_path / "out")
    expected = {"frames": 19, "bad_frames": 1, "zero_stamps": 2, "backward_stamps": 1, "unmatched_labels": 1}
    assert {name: summary.metrics[name] for name in expected} == expected
    assert (summary.metrics["f1"], summary.metrics["id_switches"], len(summary.warnings)) == (1, 0, 4)
    bad = table(tmp_path / "out")[3]
    assert bad["lanes"] == ""
    assert "data has 99 bytes" in bad["error"]


def test_a_truncated_bag_gives_its_readable_part(bag, model, tmp_path):
    file = shutil.copytree(bag, tmp_path / "cut") / "drive.mcap"
    file.write_bytes(file.read_bytes()[: file.stat().st_size * 21 // 40])
    summary = evaluate_bag(Job(file.parent, label_topic=LABEL_TOPIC), model(), tmp_path / "out")
    expected = {"frames": 10, "lost_frames": 10, "bag_problems": 1, "f1": 1, "road_availability": 1}
    assert {name: summary.metrics[name] for name in expected} == expected
    assert "drive.mcap: truncated" in summary.warnings[0]


def test_the_mounting_comes_from_tf_or_from_options_or_its_lack_is_explained(rewrite, model, truth, tmp_path):
    on_tf = rewrite(lambda topic, *_: topic.removesuffix("_static"), "on_tf")
    assert evaluate_bag(Job(on_tf), model(), tmp_path / "a").metrics["road_availability"] == 1
    without = rewrite(lambda topic, *_: None if topic == "/tf_static" else topic)
    summary = evaluate_bag(Job(without), model(), tmp_path / "b")
    assert summary.metrics["width_mean_m"] is None
    assert "no chain of static transforms joins 'base_link'" in summary.warnings[0]
    setup = Setup(vehicle=Vehicle(camera_height_m=1.45, camera_pitch_deg=3))
    summary = evaluate_bag(Job(without, setup=setup), model(), tmp_path / "c")
    assert summary.metrics["width_mean_m"] == pytest.approx(truth[0].road.ego.width_m, abs=0.1)


def test_labels_on_another_image_size_are_scaled(rewrite, model, tmp_path):
    def change(topic, index, message):
        if topic == LABEL_TOPIC:
            message.width, message.height = 2 * message.width, 2 * message.height
            for point in (point for lane in message.lanes for point in lane.points):
                point.x, point.y = 2 * point.x + 0.5, 2 * point.y + 0.5
        return topic

    job = Job(rewrite(change), label_topic=LABEL_TOPIC)
    assert evaluate_bag(job, model(), tmp_path / "out").metrics["f1"] == 1


def test_outer_lanes_are_false_unless_the_labels_are_partial(rewrite, model, tmp_path):
    def keep_ego(topic, index, message):
        if topic == LABEL_TOPIC:
            message.lanes = [lane for lane in message.lanes if abs(lane.position) == 1]
        return topic

    job = Job(rewrite(keep_ego), label_topic=LABEL_TOPIC)
    assert evaluate_bag(job, model(), tmp_path / "a").metrics["precision"] == 0.5
    assert evaluate_bag(replace(job, partial=True), model(), tmp_path / "b").metrics["precision"] == 1


def shift_labels(topic, index, message):
    if topic == LABEL_TOPIC:
        message.header.stamp.nanosec += 2_000_000
    return topic


def make_depth(topic, index, message):
    if topic == IMAGE_TOPIC:
        message.encoding = "32FC1"
    return topic


@pytest.mark.parametrize(
    ("change", "fields", "cause"),
    [
        (shift_labels, {"label_topic": LABEL_TOPIC}, "none of the 20 labels"),
        (make_depth, {}, "no frame can be decoded.*depth"),
        (lambda topic, *_: topic != IMAGE_TOPIC and topic, {}, "(?s)no Image or Compressed.*camera_info"),
        (None, {"label_topic": CAMERA_INFO_TOPIC}, "(?s)no LaneArray messages.*'/labels'"),
        (None, {"limits": [Limit("f1", "at least", 0.5)]}, "needs --labels"),
        (None, {"limits": [Limit("loa", "at least", None)]}, "needs --compare"),
        (None, {"setup": Setup(vehicle=Vehicle(camera_pitch_deg=3))}, "camera_pitch_deg has no effect"),
    ],
)
def test_an_error_names_its_cause_and_leaves_nothing(bag, rewrite, model, tmp_path, change, fields, cause):
    job = Job(rewrite(change) if change else bag, video=True, lanes_bag=True, **fields)
    with pytest.raises(TpdnetError, match=cause):
        evaluate_bag(job, model(), tmp_path / "results" / "out")
    assert not list((tmp_path / "results").glob("*"))


def test_a_failing_detector_is_an_error_and_nothing_is_overwritten(bag, model, tmp_path):
    def fail(index, lanes):
        if index == 5:
            raise RuntimeError("out of memory")
        return lanes

    with pytest.raises(TpdnetError, match="failed on frame 5: out of memory"):
        evaluate_bag(Job(bag), model(fail), tmp_path / "out")
    assert not list(tmp_path.iterdir())
    with pytest.raises(TpdnetError, match="already exists"):
        evaluate_bag(Job(bag), model(), bag)


def test_a_longer_bag_takes_no_more_memory(bag, tmp_path):
    source = Bag(bag, DEFINITIONS)
    first = {topic: next(source.messages(topic)) for topic in (IMAGE_TOPIC, LABEL_TOPIC)}
    model = Model(lambda image, horizon_px: [], "blind", "nothing", 0.5)
    peaks = []
    for run, frames in enumerate((2, 15, 150)):  # The first run fills caches.
        with write_bag(tmp_path / f"bag{run}", DEFINITIONS) as target:
            for at_ns in range(START_NS, START_NS + frames * 10**8, 10**8):
                for topic, message in first.items():
                    target.write(topic, replace(message, header=target.header(at_ns, "camera")), at_ns)
        tracemalloc.start()
        evaluate_bag(Job(tmp_path / f"bag{run}", label_topic=LABEL_TOPIC), model, tmp_path / f"out{run}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 8 * first[IMAGE_TOPIC].data.nbytes
