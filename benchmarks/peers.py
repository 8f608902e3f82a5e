"""cuelens against what a capable researcher would otherwise write, which is in `baselines`."""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
import pandas as pd

import cuelens as cl
from benchmarks import baselines
from benchmarks.baselines import delta_nll
from benchmarks.measure import Work, fresh_python, print_header, print_row, race
from benchmarks.studies import GROUP_SIZES, GROUPS
from cuelens.models.strategies import CONSISTENCY

FITTED_PEOPLE = 500
ROLLING_PEOPLE = 5
POWER_RUNS = 1000
SWITCHING_SESSIONS = 2000
READ_PEOPLE = 10_000
_SWITCH_RATE = 0.02
_MISSED_OPTIMUM = 0.01  # a search that ends this far above the best −log L has missed it


class Contest(NamedTuple):
    """One job, done both ways."""

    job: str
    peer: str
    ours: Work
    theirs: Work
    rounds: int = 6


def run() -> None:
    learners = cl.simulate("delta", FITTED_PEOPLE, rate=(0.2, 0.15), scaling=(1.2, 0.5), seed=21)
    with tempfile.TemporaryDirectory() as folder:
        large_file = Path(folder, "large.csv")
        file_size = _write_large_file(large_file)
        print_header("job", "peer", "cuelens, s", "peer, s", "times as fast")
        for contest in _contests(learners, large_file, file_size):
            ours, theirs = race(contest.ours, contest.theirs, rounds=contest.rounds)
            print_row(contest.job, contest.peer, ours, theirs, theirs / ours)
        print()
        _print_fresh_processes(large_file, file_size)
    _print_quality_of_fits(learners)


def _write_large_file(path: Path) -> str:
    """Write a tidy CSV file, and say how large it is."""
    trials = cl.simulate("delta", READ_PEOPLE, missed=0.02).trials
    trials.to_csv(path, index=False)
    return f"{len(trials) / 1e6:g} million rows"


def _contests(learners: cl.Study, large_file: Path, file_size: str) -> Iterator[Contest]:
    sessions = baselines.sessions_of(learners)
    yield Contest(
        f"fit rate and scaling, {FITTED_PEOPLE:,} people",
        "numba and L-BFGS-B, one start",
        lambda: cl.fit(learners, "delta", rate="individual", scaling="individual"),
        lambda: [baselines.fit_rate_and_scaling(session) for session in sessions],
    )
    yield Contest(
        _power_job(POWER_RUNS),
        "a numba and SciPy loop",
        lambda: cl.power(groups=GROUPS, sizes=[GROUP_SIZES], runs=POWER_RUNS),
        lambda: baselines.power(POWER_RUNS),
        rounds=2,  # the peer is slow
    )
    yield from _contests_on_switchers(cl.simulate("switching", SWITCHING_SESSIONS, seed=22))
    few = learners.select(learners.participants["participant"][:ROLLING_PEOPLE])
    yield Contest(
        f"rolling regression, {ROLLING_PEOPLE} people",
        "SciPy's BFGS",
        lambda: cl.rolling_regression(few),
        lambda: [baselines.rolling_regression(session) for session in sessions[:ROLLING_PEOPLE]],
    )
    yield Contest(
        f"read and validate {file_size}",
        "pandas.read_csv alone",
        lambda: cl.read(large_file),
        lambda: pd.read_csv(large_file),
    )


def _contests_on_switchers(study: cl.Study) -> Iterator[Contest]:
    arrays = study.arrays
    size = f"{arrays.n_sessions:,} sessions"
    chain = baselines.StrategyChain(_SWITCH_RATE)
    observations = (2 * arrays.pattern + arrays.response)[:, None]
    smoothing = Contest(
        f"find_switches, {size}",
        "hmmlearn's predict_proba",
        lambda: cl.find_switches(study, consistency=CONSISTENCY, switch_rate=_SWITCH_RATE).posterior,
        lambda: chain.predict_proba(observations, arrays.lengths),
    )
    np.testing.assert_allclose(smoothing.ours(), smoothing.theirs(), atol=1e-9)  # they do the same job
    yield smoothing

    by_session = (arrays.n_sessions, -1)
    yield Contest(
        f"classify, {size}",
        "NumPy",
        lambda: cl.classify(study).windows,
        lambda: baselines.window_strategies(arrays.pattern.reshape(by_session), arrays.response.reshape(by_session)),
    )
    yield Contest(
        f"score, {size}",
        "pandas",
        lambda: cl.score(study).blocks,
        lambda: baselines.block_scores(study.trials, arrays.probability),
    )


def _power_job(runs: int) -> str:
    return f"power, {runs:,} studies of {sum(GROUP_SIZES)}"


def _print_fresh_processes(large_file: Path, file_size: str) -> None:
    """Time and memory with the imports included. Ten times the runs should take no more memory."""
    calls = {
        _power_job(runs): f"power(groups={GROUPS}, sizes=[{GROUP_SIZES}], runs={runs})"
        for runs in (POWER_RUNS, 10 * POWER_RUNS)
    }
    calls[f"read {file_size}"] = f"read({str(large_file)!r})"
    print_header("in a fresh process", "seconds", "peak MB")
    for job, call in calls.items():
        print_row(job, *fresh_python("-c", f"import cuelens; cuelens.{call}"))


def _print_quality_of_fits(learners: cl.Study) -> None:
    """Speed is of no use if the optimum is missed: compare everyone's fit with a dense grid's, and the peer's."""
    sessions = baselines.sessions_of(learners)
    # Squaring makes the grid densest at small values, where the likelihood changes fastest.
    rates = baselines.MAX_RATE * np.linspace(0, 1, 100) ** 2
    scalings = baselines.MAX_SCALING * np.linspace(0, 1, 80) ** 2
    grid = np.array(list(product(rates, scalings)))

    ours = cl.fit(learners, scaling="individual").estimates["nll"].to_numpy()
    on_grid = np.array([_lowest_nll(grid, *session) for session in sessions])
    theirs = np.array([baselines.fit_rate_and_scaling(session).fun for session in sessions])
    print(
        f"\nWorst fit less a dense grid's: {(ours - on_grid).max():.5f}. "
        f"The peer misses the optimum for {np.mean(theirs > ours + _MISSED_OPTIMUM):.0%} of people."
    )


@numba.njit
def _lowest_nll(grid: np.ndarray, cards: np.ndarray, outcomes: np.ndarray, responses: np.ndarray) -> float:
    return min([delta_nll(values, cards, outcomes, responses) for values in grid])
