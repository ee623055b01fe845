import resource
import signal
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.files import atomic_folder, atomic_path
from tpdnet_core.media.images import write_image
from tpdnet_core.media.video import CODECS, VideoWriter

NOISE = np.random.default_rng(0).integers(0, 256, (6, 48, 64, 3), dtype=np.uint8)


@contextmanager
def disk_full_after(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_names_the_result_and_leaves_nothing(tmp_path):
    with pytest.raises(OSError) as full, disk_full_after(100), atomic_folder(tmp_path / "out") as scratch:
        write_image(scratch / "a.png", NOISE[0])
    assert full.value.filename == str(tmp_path / "out")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", CODECS)
def test_a_video_that_lacks_its_end_does_not_appear(tmp_path, suffix):
    def film(name):
        with VideoWriter(tmp_path / f"{name}{suffix}", 25) as video:
            for image in NOISE:
                video.write(image)
        return video.path

    whole = film("whole")
    for missing in (1, 30, 200, 1000, whole.stat().st_size // 2):
        with pytest.raises(OSError, match="cut"), disk_full_after(whole.stat().st_size - missing):
            film("cut")
        assert list(tmp_path.iterdir()) == [whole]


def test_nor_does_one_whose_disk_was_full_for_a_while(tmp_path):
    with pytest.raises(OSError, match=r"a\.avi"), VideoWriter(tmp_path / "a.avi", 25) as video:
        video.write(NOISE[0])
        with disk_full_after(100):
            for image in np.tile(NOISE, (100, 1, 1, 1)):
                video.write(image)
    assert not list(tmp_path.iterdir())


def test_an_empty_working_folder_is_filled_in_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    here = type(tmp_path)(".")
    with atomic_folder(here) as scratch:
        write_image(scratch / "a.png", NOISE[0])
    assert [path.name for path in here.iterdir()] == ["a.png"]


def test_a_file_that_appears_meanwhile_stays_and_so_does_the_result(tmp_path):
    with (
        pytest.raises(TpdnetError, match=r"result is .*a-2\.txt"),
        atomic_path(tmp_path / "a.txt") as scratch,
    ):
        scratch.write_text("ours")
        (tmp_path / "a.txt").write_text("theirs")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        "a.txt": "theirs",
        "a-2.txt": "ours",
    }


@pytest.mark.parametrize("was_there", [False, True])
def test_nor_is_one_in_a_folder_of_results_overwritten_or_mixed_in(tmp_path, was_there):
    out = tmp_path / "out"
    if was_there:
        out.mkdir()
    with pytest.raises(TpdnetError, match="out-2"), atomic_folder(out) as scratch:
        scratch.mkdir()
        out.mkdir(exist_ok=True)
        for path in (scratch / "a", scratch / "b", out / "b"):
            path.write_text("theirs" if path.parent == out else "ours")
    found = {
        (path.parent.name, path.name, path.read_text()) for path in tmp_path.rglob("*") if path.is_file()
    }
    assert found == {("out", "b", "theirs"), ("out-2", "a", "ours"), ("out-2", "b", "ours")}


@pytest.mark.parametrize("writing", [atomic_path, atomic_folder])
def test_a_running_writer_is_respected_and_a_killed_one_cleared_away(tmp_path, writing):
    out = tmp_path if writing is atomic_folder else tmp_path / "a"
    code = f"""
import pathlib, sys, tpdnet_core.files
with tpdnet_core.files.{writing.__name__}(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    input("begun\\n")
"""
    with subprocess.Popen([sys.executable, "-c", code, out], stdin=-1, stdout=-1) as other:
        other.stdout.readline()
        with pytest.raises(TpdnetError, match="another run"), writing(out):
            pass
        other.send_signal(signal.SIGKILL)
    with writing(out) as scratch:
        if writing is atomic_folder:
            scratch.mkdir()
            scratch /= "a"
        scratch.write_text("whole")
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a", "whole")]
