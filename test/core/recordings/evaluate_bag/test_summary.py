import json
from pathlib import Path

import numpy as np
import pytest

from tpdnet_core import TpdnetError, __version__
from tpdnet_core.recordings.evaluate_bag.run import Job, evaluate_bag
from tpdnet_core.recordings.evaluate_bag.summary import Limit, Summary
from tpdnet_core.recordings.evaluate_bag.table import rows
from tpdnet_core.recordings.evaluate_bag.timeline import BINS, Timeline

VERSION_1 = Path(__file__).with_name("summary_v1.json")
"""Users keep these as baselines. Never write it anew: a new format gets a new version and a new file."""


def test_a_kept_summary_is_still_a_baseline_for_every_metric(bag, model, tmp_path):
    kept = Summary.read(VERSION_1)
    summary = evaluate_bag(Job(bag, label_topic="/labels"), model(), tmp_path / "out", kept)
    assert kept.values.keys() <= summary.values.keys()
    assert json.loads(VERSION_1.read_text()).keys() <= summary.model_dump().keys()
    verdicts = {row.name: row.verdict for row in rows(summary)}
    assert [verdicts[name] for name in ("f1", "flicker", "lanes_per_frame")] == ["better", "better", ""]
    assert {verdicts[name] for name in summary.timing.metrics} == {""}
    assert "tracking is True, but was False" in summary.baseline.chosen_differences
    assert f"release is '{__version__}', but was '0.2.0 or earlier'" in summary.baseline.chosen_differences
    assert not [each for each in summary.all_warnings if "tracking is" in each or "release" in each]
    assert "unlike in the baseline, bag is 'other', but was 'drive'" in (
        summary.model_copy(update={"bag": "other"}).compared_with(summary).all_warnings
    )
    assert not [each for each in summary.baseline.differences if each.startswith("use_odometry ")]


def test_a_summary_saved_by_windows_is_the_same(tmp_path):
    (tmp_path / "summary.json").write_text(VERSION_1.read_text(), "utf-8-sig", newline="\r\n")
    assert Summary.read(tmp_path) == Summary.read(VERSION_1)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "format_version is 2"),
        (lambda text: text.replace('"id_switches": 0', '"id_switches": NaN'), "id_switches"),
        (lambda text: text.replace('"timing"', '"other"'), "timing: Field required"),
        (lambda text: text[:99], "line"),
        (lambda text: "[]", "format_version is None"),
    ],
)
def test_what_is_no_summary_is_named(tmp_path, spoil, cause):
    (tmp_path / "old.json").write_text(spoil(VERSION_1.read_text()))
    with pytest.raises(TpdnetError, match=rf"old\.json: .*{cause}"):
        Summary.read(tmp_path / "old.json")


@pytest.mark.parametrize(
    ("text", "bound", "passed"),
    [
        ("frames=20", "at least", True),
        (" Frames = 20 ", "at most", True),
        ("frames=21", "at least", False),
        ("frames=19", "at most", False),
        ("width_std_m=9", "at most", False),  # Undefined in that run.
    ],
)
def test_limits(text, bound, passed):
    assert Limit.parse(text, bound).check(Summary.read(VERSION_1)).passed is passed


@pytest.mark.parametrize("text", ["f1", "f1=", "f1=0,9", "f1=nan", "f1>=0.9", "jiter_px=1"])
def test_a_malformed_limit_is_refused(text):
    with pytest.raises(TpdnetError, match="=NUMBER"):
        Limit.parse(text, "at least")


def test_a_timeline_keeps_a_single_dip_and_its_gaps():
    timeline = Timeline(10 * BINS)
    for index in range(10 * BINS):
        timeline.add(index, np.nan if 100 <= index < 200 else 0 if index == 777 else 4)
    bottom, top = timeline.extent()
    line = timeline.paths(bottom, top)["mean"]
    assert (bottom, top, line.count("M"), np.argmin(timeline.low)) == (0, 4, 2, 77)
