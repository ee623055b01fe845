"""Working ahead of a consumer, in order and in bounded memory. OpenCV and the runtimes release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
WORKERS = min(4, os.cpu_count() or 1)


def prefetched(items: Iterable[Item], ahead: int = 2) -> Generator[Item, None, None]:
    """The same items, none of them None, made on another thread while the caller works on earlier ones."""
    iterator = iter(items)
    with ThreadPoolExecutor(1, thread_name_prefix="prefetch") as pool:
        pending = deque(pool.submit(next, iterator, None) for _ in range(ahead))
        while (item := pending.popleft().result()) is not None:
            pending.append(pool.submit(next, iterator, None))
            yield item


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """`map`, on WORKERS items at a time. `Executor.map` would take all the items at once."""
    pending: deque[Future[Result]] = deque()
    with ThreadPoolExecutor(WORKERS, thread_name_prefix="parallel") as pool:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) == WORKERS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
