import threading

import pytest

from tpdnet_core import TpdnetError
from tpdnet_core.threads import WORKERS, in_parallel, prefetched


def test_prefetching_works_ahead_but_not_far_and_passes_errors_on():
    made, third_made = [], threading.Event()

    def items():
        for item in range(9):
            made.append(item)
            if item == 2:
                third_made.set()
            yield item
        raise TpdnetError("the end")

    stream = prefetched(items(), ahead=2)
    assert next(stream) == 0
    assert third_made.wait(30)
    assert made == [0, 1, 2]
    assert [next(stream) for _ in range(8)] == list(range(1, 9))
    with pytest.raises(TpdnetError, match="the end"):
        next(stream)


def test_parallel_work_overlaps_keeps_its_order_and_takes_few_items_ahead():
    together, items = threading.Barrier(WORKERS, timeout=30), iter(range(5 * WORKERS))

    def square(item):
        if item < WORKERS:
            together.wait()
        return item * item

    squares = in_parallel(square, items)
    assert [next(squares) for _ in range(3)] == [0, 1, 4]
    assert next(items) == WORKERS + 3
