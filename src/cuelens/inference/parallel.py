"""Sharing a kernel's work between cores. Kernels release the GIL, so threads suffice and nothing forks."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext, suppress
from functools import cache
from itertools import pairwise

from joblib import cpu_count

_WORTH_A_THREAD = 200_000  # steps of about a nanosecond
_LONGEST_PIECE = 200_000_000  # so that Ctrl+C is answered soon
_PIECES = 6  # for each thread, so that one that starts late holds nobody up
_local = threading.local()
_cores = cache(cpu_count)


def parallel_for(work: Callable[[int, int], object], jobs: int, steps: float) -> None:
    """Call `work(first, stop)` on ranges that cover `jobs` independent jobs, which take `steps` in all."""
    threads = 1 if getattr(_local, "alone", False) else max(1, min(_cores(), jobs, int(steps // _WORTH_A_THREAD)))
    pieces = max(1, min(jobs, max(_PIECES * threads * (threads > 1), int(steps // _LONGEST_PIECE))))
    waiting = deque(pairwise(jobs * piece // pieces for piece in range(pieces + 1)))

    def take_pieces() -> None:
        with single_threaded() if threads > 1 else nullcontext():
            try:
                for piece in iter(lambda: _next(waiting), None):
                    work(*piece)
            finally:
                waiting.clear()  # after an error or Ctrl+C, the others stop too

    helpers = [_pool(os.getpid()).submit(take_pieces) for _ in range(threads - 1)]
    take_pieces()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def _next(waiting: deque[tuple[int, int]]) -> tuple[int, int] | None:
    with suppress(IndexError):
        return waiting.popleft()
    return None


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, as threads do not survive a caller's fork."""
    return ThreadPoolExecutor(_cores())


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's work on this thread, because the caller is already sharing out the cores."""
    before, _local.alone = getattr(_local, "alone", False), True
    try:
        yield
    finally:
        _local.alone = before
