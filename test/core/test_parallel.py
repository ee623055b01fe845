import gc
import os
import signal
import subprocess
import sys

import pytest

from tpdnet_core import TpdnetError, parallel
from tpdnet_core.media.images import read_image


@pytest.fixture(autouse=True)
def two_workers(monkeypatch):
    monkeypatch.setattr(parallel, "worker_count", lambda: 2)


def test_processes_keep_the_order_and_pass_errors_on():
    assert list(parallel.on_all_cores(str, range(23), 2)) == list(map(str, range(23)))
    assert list(parallel.on_all_cores(str, [], 2)) == []
    with pytest.raises(TpdnetError, match=r"absent\.jpg"):
        list(parallel.on_all_cores(read_image, ["absent.jpg"] * 2, 1))


def test_a_killed_worker_is_an_error():
    with pytest.raises(TpdnetError, match="worker process was killed"):
        list(parallel.on_all_cores(signal.raise_signal, [signal.SIGKILL] * 2, 1))


def test_workers_leave_the_parents_garbage_alone(tmp_path):
    class Cycle:
        def __del__(self):
            (tmp_path / str(os.getpid())).touch()

    gc.disable()
    try:
        garbage = Cycle()
        garbage.itself = garbage
        del garbage
        list(parallel.on_all_cores(gc.collect, [2, 2], 1))
    finally:
        gc.enable()
    gc.collect()
    assert [path.name for path in tmp_path.iterdir()] == [str(os.getpid())]


def test_one_chunk_stays_in_this_process():
    assert list(parallel.on_all_cores(os.readlink, ["/proc/self"], 1)) == [str(os.getpid())]
    assert str(os.getpid()) not in parallel.on_all_cores(os.readlink, ["/proc/self"] * 2, 1)


def test_workers_end_when_their_parent_is_killed():
    program = """
import os, signal
from tpdnet_core import parallel
parallel.worker_count = lambda: 2
for _ in parallel.on_all_cores(str, range(99), 1):
    os.kill(os.getpid(), signal.SIGKILL)
"""
    # The workers hold the pipe, so this returns only once they are gone.
    ended = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert ended.returncode == -signal.SIGKILL
