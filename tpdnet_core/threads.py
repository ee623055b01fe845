"""Working ahead of a consumer, in order and in bounded memory. OpenCV and the runtimes release the GIL."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import count, islice
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
WORKERS = min(4, os.cpu_count() or 1)


def in_order(tasks: Iterator[Future[Result]], ahead: int) -> Generator[Result, None, None]:
    """The results of `tasks`, which submits one each time it is advanced. `ahead` are under way at once."""
    pending = deque(islice(tasks, ahead))
    while pending:
        result = pending.popleft().result()
        pending.extend(islice(tasks, 1))
        yield result


def prefetched(items: Iterable[Item], ahead: int = 2) -> Generator[Item, None, None]:
    """The same items, none of them None, made on another thread while the caller works on earlier ones."""
    iterator = iter(items)
    with ThreadPoolExecutor(1, thread_name_prefix="prefetch") as pool:
        for item in in_order((pool.submit(next, iterator, None) for _ in count()), ahead):
            if item is None:
                return
            yield item


def in_parallel(function: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    """`map`, on WORKERS items at a time. `Executor.map` would take all the items at once."""
    with ThreadPoolExecutor(WORKERS, thread_name_prefix="parallel") as pool:
        yield from in_order((pool.submit(function, item) for item in items), WORKERS)
