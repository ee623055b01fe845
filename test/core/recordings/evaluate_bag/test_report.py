import os
import shutil
import subprocess
from html.parser import HTMLParser

import pytest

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
        assert not {"href", "onerror"} & attributes.keys()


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
