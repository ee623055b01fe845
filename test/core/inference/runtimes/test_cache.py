import pytest

from tpdnet_core.inference.runtimes.cache import MAX_ENTRIES, cached


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    return tmp_path / "tpdnet"


def test_a_result_is_computed_once_for_each_key(folder):
    assert cached([b"a", b"b"], lambda: b"first") == cached([b"a", b"b"], lambda: b"second") == b"first"
    assert cached([b"ab"], lambda: b"other") == b"other"


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: b"", lambda data: data[:-1] + b"?"])
def test_a_damaged_entry_is_computed_again(folder, damage):
    cached([b"key"], lambda: b"first")
    (entry,) = folder.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert cached([b"key"], lambda: b"second") == b"second"


def test_it_stays_small(folder):
    for number in range(MAX_ENTRIES + 3):
        cached([bytes([number])], lambda: b"result")
    assert len(list(folder.iterdir())) == MAX_ENTRIES


def test_a_folder_that_cannot_be_written_costs_only_time(folder):
    folder.write_text("a file in its place")
    assert cached([b"key"], lambda: b"result") == b"result"
