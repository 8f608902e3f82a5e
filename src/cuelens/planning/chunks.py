"""Running a simulation in chunks, on this machine's cores or on a Dask cluster.

Each chunk has a seed of its own and a size that depends on the job alone, so the workers never change a result.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import groupby
from operator import add, itemgetter
from typing import TypeVar

import joblib
import numpy as np
from threadpoolctl import threadpool_limits

from cuelens import progress
from cuelens.errors import InputError, check_count, check_seed
from cuelens.inference.parallel import single_threaded

# About how many trials a chunk holds: enough to outweigh its overhead, in a few tens of megabytes.
# Chunks are seeded one by one, so another size gives other random numbers.
TRIALS = 400_000
MOST_RUNS = 10_000_000
_MOST_JOBS = 4096
_ALL_CORES = -1  # as joblib has it
_SECONDS_TO_CONNECT = 10

Output = TypeVar("Output")
Simulation = Callable[[int, np.random.Generator], Output]  # does that many runs; it must be fit to pickle


@dataclass(frozen=True)
class Workers:
    """Where simulations run, and their seed.

    Attributes:
        seed: With the place of a simulation and of a chunk, it seeds that chunk.
        jobs: How many of this machine's cores to use. By default, all.
        scheduler: The address of a Dask scheduler, to use its cluster in place of this machine.
    """

    seed: int = 0
    jobs: int | None = None
    scheduler: str | None = None

    def __post_init__(self) -> None:
        check_seed(self.seed)
        if self.jobs not in (None, _ALL_CORES):
            check_count("jobs", self.jobs, 1, _MOST_JOBS)

    def run(
        self, activity: str, simulations: Sequence[Simulation[Output]], runs: int, chunk_size: int
    ) -> Iterator[tuple[int, Output]]:
        """Do the runs of each simulation, a chunk at a time.

        Args:
            activity: What the progress display calls the work.
            simulations: Functions of a number of runs and a random generator.
            runs: How many runs of each.
            chunk_size: The most runs in one call. Below 1, it counts as 1.

        Yields:
            For each chunk, in order: its simulation's place in `simulations`, and what that returned.
        """
        chunk_size = max(chunk_size, 1)
        starts = range(0, runs, chunk_size)
        calls = (
            joblib.delayed(_run_chunk)(
                simulation,
                runs=min(chunk_size, runs - start),
                seed=(self.seed, index, chunk),
                remote=bool(self.scheduler),
            )
            for index, simulation in enumerate(simulations)
            for chunk, start in enumerate(starts)
        )
        # The order of BLAS's sums depends on its number of threads.
        with threadpool_limits(1), self._backend():
            outputs = joblib.Parallel(batch_size=1, return_as="generator")(calls)
            for done, output in enumerate(outputs):
                progress.announce(activity, done + 1, len(starts) * len(simulations))
                yield done // len(starts), output

    def total(
        self, activity: str, simulations: Sequence[Simulation[Output]], runs: int, chunk_size: int
    ) -> list[Output]:
        """As `run`, for simulations that return counts (an array or a Counter): each one's sum over its chunks."""
        by_simulation = groupby(self.run(activity, simulations, runs, chunk_size), key=itemgetter(0))
        return [reduce(add, (counts for _, counts in chunks)) for _, chunks in by_simulation]

    @contextmanager
    def _backend(self) -> Iterator[None]:
        """Send joblib's work to the cluster, or to threads: the kernels release the GIL."""
        if self.scheduler:
            with _connect(self.scheduler), joblib.parallel_config("dask", n_jobs=_ALL_CORES):
                yield
        else:
            with joblib.parallel_config("threading", n_jobs=self.jobs or _ALL_CORES):
                yield


def _run_chunk(simulation: Simulation[Output], runs: int, seed: tuple[int, ...], remote: bool) -> Output:
    if remote:
        threadpool_limits(1)  # the caller's limit does not reach another process
    with single_threaded():
        return simulation(runs, np.random.default_rng(seed))


def _connect(address: str) -> AbstractContextManager[object]:
    """A client of the Dask scheduler at this address."""
    try:
        from distributed import Client

        return Client(address, timeout=_SECONDS_TO_CONNECT)
    except ImportError:
        raise InputError('A scheduler needs Dask. Install cuelens with its extra: pip install ".[cluster]".') from None
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address} ({error}). Check the address.") from None
