"""Sharing a kernel's work between cores. Kernels release the GIL, so threads suffice and nothing forks."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import pairwise

from joblib import cpu_count

# Work is counted in steps of about a nanosecond.
_SHORTEST_PIECE = 500_000  # a shorter one would not repay handing it to a thread
_LONGEST_PIECE = 200_000_000  # Ctrl+C is answered only between pieces
_BALANCING_PIECE = 20_000_000  # long work is cut this fine, so that a slow piece holds nobody up

_n_cores = cache(cpu_count)


class _ThreadState(threading.local):
    single_threaded = False


_this_thread = _ThreadState()


def parallel_for(work: Callable[[int, int], object], jobs: int, steps: float) -> None:
    """Do independent jobs on all cores, if they are worth it.

    Args:
        work: `work(first, stop)` does the jobs in that range, and stores their results itself.
        jobs: The number of jobs.
        steps: Roughly how many nanoseconds they take in all, on one core.
    """
    n_threads = 1 if _this_thread.single_threaded else _n_cores()
    n_pieces = _count_pieces(jobs, steps, n_threads)
    edges = [jobs * piece // n_pieces for piece in range(n_pieces + 1)]
    if n_threads == 1 or n_pieces == 1:
        for first, stop in pairwise(edges):
            work(first, stop)
    elif n_pieces <= n_threads:
        # Waking a thread takes a good part of so short a job, so this one does a piece while the others start.
        others = _pool(os.getpid()).map(work, edges[1:-1], edges[2:])
        with single_threaded():
            work(edges[0], edges[1])
        list(others)
    else:
        # After an error or Ctrl+C, `map` cancels the pieces that have not begun.
        list(_pool(os.getpid()).map(work, edges[:-1], edges[1:]))


@contextmanager
def single_threaded() -> Iterator[None]:
    """Keep this thread's work on this thread, because the caller is already sharing out the cores."""
    before = _this_thread.single_threaded
    _this_thread.single_threaded = True
    try:
        yield
    finally:
        _this_thread.single_threaded = before


def _count_pieces(jobs: int, steps: float, n_threads: int) -> int:
    """Enough pieces to keep the threads busy and to answer Ctrl+C soon."""
    n_pieces = steps // _LONGEST_PIECE
    if n_threads > 1:
        worth_sharing = min(steps // _SHORTEST_PIECE, n_threads)
        n_pieces = max(worth_sharing, steps // (_BALANCING_PIECE * n_threads) * n_threads)
    return int(max(1, min(n_pieces, jobs)))


@cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """A pool for each process, since threads do not survive a caller's fork."""
    return ThreadPoolExecutor(_n_cores(), initializer=_stay_single_threaded)


def _stay_single_threaded() -> None:
    """If the pool's threads handed work to the pool, they could all end up waiting for each other."""
    _this_thread.single_threaded = True
