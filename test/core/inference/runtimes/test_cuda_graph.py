"""The bookkeeping around CUDA graphs, with stand-ins for the driver's streams and recordings."""

import itertools
import threading
import weakref
from contextlib import contextmanager, nullcontext

import pytest
import torch

from tpdnet_core.inference.runtimes import cuda_graph
from tpdnet_core.inference.runtimes.cuda_graph import EAGER_CALLS, Graphed

CPU = torch.device("cpu")


class FakeGraph:
    def replay(self):
        pass


@pytest.fixture
def graphs(monkeypatch):
    """The recordings that are alive."""
    alive, streams = weakref.WeakSet(), itertools.cycle(range(32))

    @contextmanager
    def record(graph, **_):
        alive.add(graph)
        yield

    monkeypatch.setattr(cuda_graph, "_ALIVE", weakref.WeakSet())
    monkeypatch.setattr(torch.cuda, "Stream", lambda _: next(streams))
    monkeypatch.setattr(torch.cuda, "CUDAGraph", FakeGraph)
    monkeypatch.setattr(torch.cuda, "graph", record)
    for name in ("device", "stream", "synchronize"):
        monkeypatch.setattr(torch.cuda, name, nullcontext)
    return alive


def test_a_long_lived_graph_never_shares_its_stream(graphs):
    training = Graphed(abs, CPU)
    assert training._stream not in [Graphed(abs, CPU)._stream for _ in range(70)]


def test_a_new_shape_frees_the_recording_before_it_runs(graphs):
    held = []
    graphed = Graphed(lambda tensor: held.append(len(graphs)) or tensor, CPU)
    for size in [2] * 9 + [3]:
        graphed(torch.zeros(size))
    assert held == [0] * EAGER_CALLS + [1, 0]


def test_another_thread_cannot_enter_while_one_runs_or_records(graphs):
    other, events = Graphed(lambda tensor: events.append("other") or tensor, CPU), []
    thread = threading.Thread(target=other, args=[torch.zeros(1)])

    def work(tensor):
        thread.start()
        thread.join(0.2)
        events.append("first")
        return tensor

    Graphed(work, CPU)(torch.zeros(1))
    thread.join()
    assert events == ["first", "other"]
