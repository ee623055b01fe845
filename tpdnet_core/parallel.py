"""`map` on processes: results in order, and only a few of them ahead of the caller."""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from typing import Any, TypeVar

import cv2
import numpy as np

from tpdnet_core.errors import TpdnetError
from tpdnet_core.threads import in_order

MAX_WORKERS = 16

Item = TypeVar("Item")
Result = TypeVar("Result")

_work: Callable[[Any], Any]
"""Set in each worker process."""


def worker_count() -> int:
    """The cores that this process may use, within its affinity and its container's quota."""
    return min(cv2.getNumberOfCPUs(), MAX_WORKERS)


def on_all_cores(work: Callable[[Item], Result], items: Sequence[Item], chunk: int) -> Iterator[Result]:
    """Each process gets the picklable `work` once, and `chunk` items at a time. One chunk needs none."""
    starts = range(0, len(items), chunk)
    workers = min(worker_count(), len(starts))
    if workers <= 1:
        yield from map(work, items)
        return
    pool = ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(work,))
    tasks = (_submit(pool, items[start : start + chunk]) for start in starts)
    try:
        for results in in_order(tasks, 2 * workers):
            yield from results
    except BrokenExecutor:
        raise TpdnetError(
            "a worker process was killed; if memory is short, give this command fewer cores"
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _submit(pool: ProcessPoolExecutor, items: Sequence[Any]) -> Future[list[Any]]:
    # A task may fork the workers. They must never collect this process's garbage: the destructor of an
    # OpenVINO model, for one, waits for threads that a fork does not have.
    gc.freeze()
    try:
        return pool.submit(_work_on, items)
    finally:
        gc.unfreeze()


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which lets the chunk end.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    cv2.setNumThreads(0)
    # Freeing one large block makes glibc keep its heap, where it would map each frame's arrays anew.
    np.empty(31 << 20, np.uint8)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A pool's workers would otherwise wait for ever after their parent is killed."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _work_on(items: Sequence[Any]) -> list[Any]:
    return [_work(item) for item in items]
