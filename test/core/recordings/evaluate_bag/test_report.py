import os
import shutil
import subprocess
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from tpdnet_core.inference.pipeline import LanePipeline
from tpdnet_core.media.overlay import draw_lanes
from tpdnet_core.recordings.evaluate_bag.run import Job, evaluate_bag
from tpdnet_core.synthetic.bag import IMAGE_TOPIC

TOPIC = "/cam</dd><script>document.title='ran'</script>{{ 7 * 7 }}&amp;\"'"
NAME = "<img src=x onerror=\"document.title='ran'\"> Straße"


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture
def report(rewrite, model, tmp_path):
    def change(topic, index, message):
        if topic != IMAGE_TOPIC:
            return topic
        message.header.frame_id = NAME
        message.encoding = NAME if index == 2 else message.encoding
        return TOPIC

    evaluate_bag(Job(rewrite(change, NAME)), model(name=NAME), tmp_path / "out", model(name=TOPIC))
    return tmp_path / "out" / "report.html"


def assert_names_are_text_and_nothing_is_loaded(page):
    assert page.texts.count(f"Lanes in {NAME}") == 2  # The title and the heading.
    assert (page.texts.count(TOPIC), page.texts.count(NAME)) == (2, 1)
    tags = [tag for tag, _ in page.tags]
    assert (tags.count("script"), tags.count("img")) == (0, 12)
    assert tags.count("svg") >= 4
    for _, attributes in page.tags:
        assert attributes.get("src", "data:").startswith("data:")
        assert attributes.get("href", "#").startswith("#") and "onerror" not in attributes


def test_names_stay_text(report):
    assert_names_are_text_and_nothing_is_loaded(Page(report.read_text(encoding="utf-8")))


def test_names_stay_text_in_a_browser(report, tmp_path):
    if not (browser := shutil.which("chromium")):
        pytest.skip("chromium is not installed")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom", report.as_uri()]
    shown = subprocess.run(command, capture_output=True, check=True, encoding="utf-8", timeout=120)
    assert_names_are_text_and_nothing_is_loaded(Page(shown.stdout))


def test_a_stretch_without_lanes_comes_first_with_its_picture_beside_the_baseline(bag, model, tmp_path):
    blind = model(lambda index, lanes: [] if index >= 8 else lanes)
    evaluate_bag(Job(bag), blind, tmp_path / "out", model())
    markup = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    top = markup[: markup.index("Offset to the lane")]
    words = " ".join(" ".join(Page(top).texts).split())
    assert "Do not rely on" in words and "Baseline: 100 %" in words and " to 19 no ego lane: " in words
    (link,) = (attributes["href"] for tag, attributes in Page(top).tags if tag == "a")
    assert f'id="{link[1:]}"' in markup
    for title in ("Offset to the lane", "Lane width", "Heading of the lane", "Camera pitch"):
        plot = markup[markup.index(title) :].partition("</figure>")[0]
        assert 'class="baseline" d="M' in plot and 'class="interval" d="M' in plot


@pytest.mark.parametrize(
    ("change", "has_timelines"),
    [
        (lambda text: "\ufeff" + text.replace("\n", "\r\n") + "\r\n", True),
        (lambda text: "".join(text.splitlines(keepends=True)[:-1]), False),
        (lambda text: text.replace(",", ";"), False),
        (lambda text: text.replace("\n3,", "\nthree,"), False),
    ],
    ids=["saved by Windows", "another recording", "another table", "damaged"],
)
def test_an_earlier_table_gives_the_baselines_timelines_if_it_fits(
    kept, bag, model, tmp_path, change, has_timelines
):
    summary, table = kept
    (tmp_path / "frames.csv").write_text(change(table), encoding="utf-8", newline="")
    done = evaluate_bag(Job(bag, baseline_table=tmp_path / "frames.csv"), model(), tmp_path / "out", summary)
    assert (
        'class="baseline"' in (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    ) == has_timelines
    assert any("timelines are left out" in each for each in done.warnings) != has_timelines


@pytest.fixture(scope="module")
def kept(bag, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("kept")
    return evaluate_bag(Job(bag), model(), folder), (folder / "frames.csv").read_text()


def test_the_filled_lane_lies_between_the_true_lines_although_the_stated_pitch_is_off(drive, truth):
    frame = truth[0]
    pipeline = LanePipeline(lambda image, horizon_px: frame.lanes)
    pipeline.set_camera(drive.camera)
    pipeline.set_mounting(replace(drive.mounting, pitch_rad=drive.mounting.pitch_rad + 0.03))
    *_, result = (pipeline.process(each.image, each.stamp_s) for each in truth)
    row = round(0.75 * result.height)
    filled = np.flatnonzero(draw_lanes(0 * frame.image, [], road=result.road)[row, :, 1])
    ego = [lane.points[::-1] for lane in result.lanes if abs(lane.position) == 1]
    assert filled[[0, -1]] == pytest.approx([np.interp(row, line[:, 1], line[:, 0]) for line in ego], abs=4)
