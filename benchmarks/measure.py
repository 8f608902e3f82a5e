"""Clocks and tables. Memory is read from the operating system, on Linux or macOS."""

import os
import subprocess
import sys
import time
from pathlib import Path

import cuelens as cl

AMNESIA = Path(__file__).parents[2] / "shared" / "data" / "speekenbrink2008" / "trials.csv"
GROUPS = {"patients": {"rate": (0.11, 0.16)}, "controls": {"rate": (0.23, 0.20)}}


def study_of(people, trials=200, seed=11):
    sizes = (people * 9 // 25, people - people * 9 // 25)
    return cl.simulate(
        "delta", sizes, groups=GROUPS, scaling=(1.2, 0.5), trials=trials, missed=0.02, ratings=True, seed=seed
    )


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def race(*works, rounds=5):
    """The best time of each, taking turns so that all meet the same machine."""

    def rested(work):
        time.sleep(0.3)  # SciPy's BLAS threads go on spinning on a core for a while after a call
        return seconds(work)

    return [min(times) for times in zip(*([rested(work) for work in works] for _ in range(rounds)))]


def process(*arguments, **environment):
    """The seconds and the peak megabytes of a fresh Python."""
    began = time.perf_counter()
    # A child starts with its parent's peak, so a small process in between does the measuring.
    between = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True); "
    between += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    peak = subprocess.check_output(
        [sys.executable, "-S", "-c", between, sys.executable, *map(str, arguments)], env=os.environ | environment
    )
    return time.perf_counter() - began, int(peak) / (2**20 if sys.platform == "darwin" else 2**10)


def header(*names):
    row(*names)
    row(*["---"] * len(names))


def row(*cells):
    print(
        "| " + " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
