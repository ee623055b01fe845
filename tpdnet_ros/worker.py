"""A thread that always works on the newest item."""

import threading
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class NewestWorker(Generic[Item]):
    """One item is at work and at most one waits, so the delay never exceeds two items' work."""

    def __init__(self, work: Callable[[Item], None]) -> None:
        """`work` must not raise."""
        self._work = work
        self._changed = threading.Condition()
        self._waiting: Item | None = None
        self._closed = self._busy = False
        self._thread = threading.Thread(target=self._run, name="lane_worker")
        self._thread.start()

    def offer(self, item: Item) -> bool:
        """Hand an item over. True where it displaced one that was still waiting."""
        with self._changed:
            displaced, self._waiting = self._waiting is not None, item
            self._changed.notify()
            # Only one thread runs Python at a time: let an idle worker go first.
            self._changed.wait_for(lambda: self._busy or self._waiting is None or self._closed)
        return displaced

    def close(self) -> None:
        """Finish the item at work, and forget the one that waits."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while (item := self._take()) is not None:
            self._work(item)

    def _take(self) -> Item | None:
        with self._changed:
            self._busy = False
            self._changed.wait_for(lambda: self._closed or self._waiting is not None)
            item, self._waiting, self._busy = self._waiting, None, True
            self._changed.notify()
            return None if self._closed else item
