"""A thread that always works on the newest item."""

import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")
_MAX_PAUSE_S = 0.02


class NewestWorker(Generic[Item]):
    """One item is at work and at most one waits, so the delay never exceeds two items' work."""

    def __init__(self, work: Callable[[Item], None]) -> None:
        """`work` must not raise."""
        self._work = work
        self._changed = threading.Condition()
        self._waiting: Item | None = None
        self._closed = self._busy = False
        self._offered_s = time.monotonic()
        self._thread = threading.Thread(target=self._run, name="lane_worker")
        self._thread.start()

    def offer(self, item: Item) -> bool:
        """Hand an item over. True where it displaced one that was still waiting.

        Only one thread runs Python at a time. So the caller stands back until a worker that was idle is done,
        but for no more than half the time since the last offer, nor than _MAX_PAUSE_S.
        """
        with self._changed:
            now_s, was_idle = time.monotonic(), self._is_idle()
            gap_s, self._offered_s = now_s - self._offered_s, now_s
            displaced, self._waiting = self._waiting is not None, item
            self._changed.notify()
            if was_idle:
                self._changed.wait_for(self._is_idle, min(gap_s / 2, _MAX_PAUSE_S))
        return displaced

    def close(self) -> None:
        """Finish the item at work, and forget the one that waits."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _is_idle(self) -> bool:
        return not self._busy and self._waiting is None

    def _run(self) -> None:
        while (item := self._take()) is not None:
            self._work(item)

    def _take(self) -> Item | None:
        with self._changed:
            self._busy = False
            self._changed.notify()
            self._changed.wait_for(lambda: self._closed or self._waiting is not None)
            item, self._waiting, self._busy = self._waiting, None, True
            return None if self._closed else item
