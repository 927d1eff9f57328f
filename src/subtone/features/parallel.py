"""Work side by side, with results in order and in flat memory."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from itertools import islice
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")


def chunked(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yield lists of ``size`` items. No items give one empty list, and so a table its header."""
    remaining = iter(items)
    yield list(islice(remaining, size))
    while chunk := list(islice(remaining, size)):
        yield chunk


def in_order(futures: Iterable[Future[T]], *, ahead: int) -> Iterator[T]:
    """Yield results, drawing on the lazy ``futures`` only ``ahead`` of the one awaited."""
    pending: deque[Future[T]] = deque()
    for future in futures:
        pending.append(future)
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


@contextmanager
def thread_pool(workers: int) -> Iterator[ThreadPoolExecutor]:
    """Yield a pool that drops its queue on leaving. The heavy calls all release the GIL."""
    pool = ThreadPoolExecutor(workers, thread_name_prefix="subtone")
    try:
        with _single_threaded_blas:
            yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class _SingleThreadedBlas:
    """Stops BLAS's threads from competing with ours, until the last of our pools has closed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._users:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


_controller = cache(ThreadpoolController)
_single_threaded_blas = _SingleThreadedBlas()
