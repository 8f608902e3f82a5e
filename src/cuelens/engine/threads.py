"""Sharing a kernel's work between cores. Kernels release the GIL, so threads suffice and nothing forks."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise

from joblib import cpu_count

_WORTH_A_THREAD = 200_000  # steps of about a nanosecond
_LONGEST_PIECE = 200_000_000  # so that Ctrl+C is answered soon
_local = threading.local()
_cores = cache(cpu_count)


def share(work: Callable[[int, int], object], jobs: int, steps: float) -> None:
    """Call `work(first, stop)` on ranges that cover `jobs` independent jobs, which take `steps` in all."""
    threads = 1 if getattr(_local, "alone", False) else max(1, min(_cores(), jobs, int(steps // _WORTH_A_THREAD)))
    pieces = max(1, min(jobs, threads * (1 + int(steps // _LONGEST_PIECE))))
    ranges = list(pairwise(jobs * piece // pieces for piece in range(pieces + 1)))
    if threads == 1:
        for first, stop in ranges:
            work(first, stop)
        return
    with ThreadPoolExecutor(threads - 1) as pool:
        for batch in range(0, pieces, threads):
            mine, *others = ranges[batch : batch + threads]
            started = [pool.submit(alone()(work), *other) for other in others]
            alone()(work)(*mine)
            for future in started:
                future.result()


@contextmanager
def alone() -> Iterator[None]:
    """Keep this thread's work on this thread, because the caller is already sharing out the cores."""
    before, _local.alone = getattr(_local, "alone", False), True
    try:
        yield
    finally:
        _local.alone = before
