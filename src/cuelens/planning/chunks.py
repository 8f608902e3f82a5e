"""Running a simulation in chunks, on this machine's cores or on a Dask cluster.

Each chunk has a seed of its own and a size that depends on the job alone, so the workers never change a result.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from cuelens import progress
from cuelens.errors import InputError, check_count, check_seed
from cuelens.inference.parallel import single_threaded

TRIALS = 400_000  # in a chunk
MOST_RUNS = 10_000_000


@dataclass(frozen=True)
class Workers:
    seed: int = 0
    jobs: int | None = None  # by default, all cores
    scheduler: str | None = None  # the address of a Dask scheduler

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.jobs not in (None, -1):
            check_count("jobs", self.jobs, 1, 4096)

    def run(
        self, activity: str, work: Callable[..., Any], cases: Sequence[tuple], runs: int, size: int
    ) -> Iterator[tuple[int, Any]]:
        """For each chunk, in order: the place of its case, and `work(*case, runs in the chunk, rng)`."""
        chunks = -(-runs // (size := max(size, 1)))
        calls = (
            joblib.delayed(_run_chunk)(
                work, case, min(size, runs - chunk * size), (self.seed, place, chunk), bool(self.scheduler)
            )
            for place, case in enumerate(cases)
            for chunk in range(chunks)
        )
        with ExitStack() as stack:
            stack.enter_context(threadpool_limits(1))  # the order of BLAS's sums depends on its number of threads
            if self.scheduler:
                stack.enter_context(_connect(self.scheduler))
            stack.enter_context(joblib.parallel_config("dask" if self.scheduler else "threading"))
            results = joblib.Parallel(-1 if self.scheduler else self.jobs or -1, batch_size=1, return_as="generator")(
                calls
            )
            for done, result in enumerate(results):
                progress.announce(activity, done + 1, chunks * len(cases))
                yield done // chunks, result

    def total(
        self, activity: str, work: Callable[..., Any], cases: Sequence[tuple], runs: int, size: int
    ) -> np.ndarray:
        """For each case, the sum of its chunks' arrays."""
        totals: list[Any] = [0] * len(cases)
        for place, counts in self.run(activity, work, cases, runs, size):
            totals[place] = totals[place] + counts
        return np.array(totals)


def _run_chunk(work: Callable[..., Any], case: tuple, runs: int, seed: tuple[int, ...], remote: bool) -> Any:
    if remote:
        threadpool_limits(1)
    with single_threaded():
        return work(*case, runs, np.random.default_rng(seed))


def _connect(address: str) -> Any:
    try:
        from distributed import Client

        return Client(address, timeout=10)
    except ImportError:
        raise InputError('A scheduler needs Dask. Install cuelens with its extra: pip install ".[cluster]".') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from None
