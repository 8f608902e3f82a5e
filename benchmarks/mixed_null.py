"""How often the mixed logistic regression finds an effect in simulated studies that have none."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit

import cuelens as cl
from benchmarks.measure import print_header, print_row
from benchmarks.studies import GROUP_SIZES
from cuelens.stats.inference import ALPHA

RUNS = 600
_ORDERS = (12, 4)  # how many people are off the drug first, and how many on it
_LEARNERS = {"rate": (0.2, 0.15), "scaling": (1.2, 0.5)}
_SPREADS = {"a": 0.8, "b": 0.4}  # the SD of people's level, and of their slope, in the smaller and the larger group


def run() -> None:
    print_header("studies", "term", "cuelens, %", "Wald's z, %", "se with between-person df, %")
    groups = ["group", "group:time"]
    drug = ["drug", "drug:time"]
    _print_rates("9 and 16 delta learners", _two_groups, groups)
    _print_rates("the same, tiring", lambda seed: _tiring(_two_groups(seed), seed), groups)
    _print_rates("the same, 20 trials", partial(_two_groups, trials=20), groups)
    _print_rates("the 9 are twice as spread as the 16", _unequal_spreads, groups)
    _print_rates("crossover, orders 12 to 4, with practice", _crossover, drug, within="drug")
    _print_rates("the same, tiring", lambda seed: _tiring(_crossover(seed), seed), drug, within="drug")


def _print_rates(name: str, simulate: Callable[[int], cl.Study], terms: list[str], within: str | None = None) -> None:
    results = [cl.mixed_model(simulate(seed), within=within) for seed in range(RUNS)]
    coefficients = pd.concat([result.coefficients for result in results])
    df = results[0].fits["people"].item() - 2  # two groups, or two orders
    for term in terms:
        rows = coefficients[coefficients["term"] == term]
        z = (rows["estimate"] / rows["se"]).abs()
        p_values = [rows["p"], 2 * stats.norm.sf(z), 2 * stats.t.sf(z, df)]
        print_row(name, term, *(f"{100 * np.mean(p < ALPHA):.1f}" for p in p_values))


def _two_groups(seed: int, trials: int = 200) -> cl.Study:
    return cl.simulate("delta", GROUP_SIZES, groups={"a": _LEARNERS, "b": _LEARNERS}, trials=trials, seed=seed)


def _crossover(seed: int) -> cl.Study:
    """Each person's second session goes on from where their first left off."""
    length = 100
    trials = cl.simulate("delta", sum(_ORDERS), groups={"all": _LEARNERS}, trials=2 * length, seed=seed).trials
    period, trial = np.divmod(trials["trial"] - 1, length)
    starts_on = pd.factorize(trials["participant"])[0] >= _ORDERS[0]
    drug = np.where(starts_on == (period == 0), "on", "off")
    people = trials[["participant", "group"]].drop_duplicates()
    return cl.Study(cl.load_task("weather"), trials.assign(session=period + 1, trial=trial + 1, drug=drug), people)


def _tiring(study: cl.Study, seed: int) -> cl.Study:
    """In each session, guessing grows with the square of the time, up to a share that is drawn from 0 to 1."""
    rng = np.random.default_rng([seed, 1])
    arrays = study.arrays
    lapse = rng.random(arrays.n_sessions)[arrays.session_of_row] * (arrays.trial / arrays.trial.max()) ** 2
    guesses = rng.integers(2, size=len(lapse))
    return _answering(study, np.where(rng.random(len(lapse)) < lapse, guesses, arrays.response))


def _unequal_spreads(seed: int) -> cl.Study:
    rng = np.random.default_rng([seed, 2])
    study = _two_groups(seed)
    arrays = study.arrays
    spread = study.sessions["group"].map(_SPREADS).to_numpy(float)
    level, slope = rng.normal(0.8, spread, (2, len(spread)))[:, arrays.session_of_row]
    optimal = rng.random(len(level)) < expit(level + slope * (arrays.trial / arrays.trial.max() - 0.5))
    return _answering(study, optimal == (arrays.probability > 0.5))


def _answering(study: cl.Study, responses: np.ndarray) -> cl.Study:
    return replace(study, trials=study.trials.assign(response=np.array(study.task.outcomes)[responses.astype(int)]))
