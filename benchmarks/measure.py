"""Clocks and Markdown tables. Memory is read from the operating system, on Linux or macOS."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

Work = Callable[[], object]

_REST_SECONDS = 0.3  # SciPy's BLAS threads go on spinning on a core for a while after a call
_MAXRSS_PER_MEGABYTE = 2**20 if sys.platform == "darwin" else 2**10  # macOS counts bytes, and Linux kilobytes
# A child starts with its parent's peak memory, so this small process in between does the measuring.
_REPORT_PEAK_OF_CHILD = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Cost(NamedTuple):
    seconds: float
    peak_megabytes: int


def seconds(work: Work) -> float:
    """How long one call takes, by the clock on the wall."""
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def race(*works: Work, rounds: int) -> list[float]:
    """The best time of each, taking turns so that all meet the same machine."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            time.sleep(_REST_SECONDS)
            best[index] = min(best[index], seconds(work))
    return best


def fresh_python(*arguments: object, **environment: str) -> Cost:
    """Run Python in a new process, with these arguments and these extra environment variables."""
    command = [sys.executable, "-S", "-c", _REPORT_PEAK_OF_CHILD, sys.executable, *map(str, arguments)]
    began = time.perf_counter()
    peak = subprocess.check_output(command, env=os.environ | environment)
    return Cost(time.perf_counter() - began, round(int(peak) / _MAXRSS_PER_MEGABYTE))


def print_header(*names: str) -> None:
    print_row(*names)
    print_row(*["---"] * len(names))


def print_row(*cells: object) -> None:
    """One row of a table, at once, since the next may take minutes. Floats get three significant digits."""
    texts = [f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells]
    print(f"| {' | '.join(texts)} |", flush=True)


def print_table(table: pd.DataFrame) -> None:
    print_header(*table.columns)
    for cells in table.round(3).itertuples(index=False):
        print_row(*cells)
    print()
