"""How often each design's test rejects a null hypothesis that is true. It should be 5% of the time.

The people here learn by the delta rule, but also lapse and favour a key, which no fitted model knows of.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import cuelens as cl
from benchmarks.measure import print_header, print_row
from cuelens.analyses.compared import Measured
from cuelens.analyses.effect import Effect
from cuelens.data.task import Task

STUDIES = 2000  # a rate of 5% then has a standard error of 0.5
_BATCH = 100  # studies that are scored and fitted as one, and then tested one by one
_PRACTICE = 1.6  # how many times faster people learn in a second session
_REVERSAL = """
based_on = "weather"
[[phases]]
name = "learning"
trials = 100
[[phases]]
name = "reversal"
reverse = true
"""

Edit = Callable[[pd.DataFrame, np.random.Generator], pd.DataFrame]


class Null(NamedTuple):
    """A design in which some effects do not exist."""

    name: str
    cells: list[dict[str, object]]  # each has a number of `people`, and their columns
    terms: tuple[str, ...] = ("group",)  # those that have no effect
    measures: tuple[str, ...] = ("score", "rate")
    between: tuple[str, ...] = ("group",)
    within: tuple[str, ...] = ()
    traits: Edit | None = None  # changes the people's usual traits
    trials: int = 200
    watched: int = 0  # trials before a test, which the patients only observe
    reverses: bool = False
    batch: int = _BATCH


def run() -> None:
    print(f"Percent of {STUDIES:,} studies with p < .05.\n")
    print_header("design", "measure", "effect", "rejected")
    for seed, null in enumerate(NULLS):
        rates = pd.DataFrame(_outcomes(null, np.random.default_rng(seed)), columns=["measure", "effect", "rejected"])
        for (measure, effect), rejected in rates.groupby(["measure", "effect"], sort=False)["rejected"]:
            print_row(null.name, measure, effect, f"{100 * rejected.mean():.1f}")


def _outcomes(null: Null, rng: np.random.Generator) -> Iterator[tuple[str, str, bool]]:
    task = _task(null)
    testers = None
    for _ in range(STUDIES // null.batch):
        study = _simulate(null, task, null.batch, rng)
        measured = _measure(null, study)
        if null.batch == 1:
            testers = [each.tester for each in measured]
        elif testers is None:  # every study has the same layout
            testers = [each.tester for each in _measure(null, _simulate(null, task, 1, rng))]
        for each, tester in zip(measured, testers):
            for values in each.values.reshape(null.batch, -1):
                for name, effect in _answers(null, each._replace(values=values, tester=tester)).items():
                    yield each.name, name, effect.test.is_reliable


def _answers(null: Null, measured: Measured) -> dict[str, Effect]:
    """The last word on each null effect, which is the adjusted one if there is one."""
    effects = [effect for effect in measured.compare() if effect.stated and effect.term in null.terms]
    return {effect.contrast_text: effect for effect in effects if effect.test.was_run}


def _measure(null: Null, study: cl.Study) -> list[Measured]:
    """Each measure, in the last phase that has it."""
    measured = list(cl.score(study, between=null.between, within=null.within).measured)
    if "rate" in null.measures:
        measured += cl.fit(study, between=null.between, within=null.within).measured
    return list({each.name: each for each in measured if each.name in null.measures}.values())


def _task(null: Null) -> Task:
    if not null.reverses:
        return cl.load_task("weather")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "reversal.toml")
        path.write_text(_REVERSAL, encoding="utf-8")
        return cl.load_task(path)


def _simulate(null: Null, task: Task, n_studies: int, rng: np.random.Generator) -> cl.Study:
    """Several studies of one design, end to end."""
    cells = pd.DataFrame(null.cells)
    people = cells.loc[np.tile(cells.index.repeat(cells.pop("people")), n_studies)].reset_index(drop=True)
    people = people.assign(
        participant=people.index.astype(str),
        rate=0.15 * rng.lognormal(0, 0.5, len(people)),
        lapses=rng.uniform(0, 0.2, len(people)),
        bias=rng.normal(0, 0.2, len(people)),
    )
    if null.traits:
        people = null.traits(people, rng)
    sessions = people.explode("med", ignore_index=True) if "med" in people else people.copy()
    sessions["session"] = sessions.groupby("participant").cumcount() + 1
    sessions["rate"] *= _PRACTICE ** (sessions["session"] - 1)

    trials = _play(null, task, sessions, rng)
    if null.watched:
        watching = trials["trial"] <= null.watched
        trials["outcome"] = trials["outcome"].where(watching)
        trials["response"] = trials["response"].mask(watching & (trials["group"] == "patient"))
    return cl.Study(task, trials, people.filter(["participant", "group", "stress", "age"]))


def _play(null: Null, task: Task, sessions: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    shape = (len(sessions), null.trials)
    pattern = rng.choice(len(task.patterns), shape, p=task.frequencies / task.trials)
    rain = rng.random(shape) < task.probabilities[pattern]
    if null.reverses:
        rain[:, task.phases[0].trials :] ^= True
    rate, lapses, bias = sessions[["rate", "lapses", "bias"]].to_numpy().T
    weights = np.zeros((len(sessions), len(task.cards)))
    says_rain = np.empty(shape, bool)
    for trial in range(null.trials):
        cards = task.patterns[pattern[:, trial]]
        log_odds = (weights * cards).sum(axis=1)
        says_rain[:, trial] = rng.random(len(sessions)) < lapses / 2 + (1 - lapses) * expit(log_odds + bias)
        if not null.watched or trial < null.watched:
            weights += (rate * (rain[:, trial] - expit(log_odds)))[:, None] * cards

    keys = sessions.filter(["participant", "session", "group", "med"])
    trials = keys.loc[keys.index.repeat(null.trials)].reset_index(drop=True)
    trials["trial"] = np.tile(np.arange(1, null.trials + 1), len(sessions))
    trials[task.card_columns] = task.patterns[pattern.ravel()]
    outcomes = pd.Series(task.outcomes).array
    return trials.assign(outcome=outcomes[rain.ravel().astype(int)], response=outcomes[says_rain.ravel().astype(int)])


def _patients_lapse_unevenly(people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The score is linear in the lapses, so the groups' means stay equal."""
    reach = np.where(people["group"] == "patient", 0.45, 0.05)
    return people.assign(rate=0.3, lapses=0.45 + reach * rng.uniform(-1, 1, len(people)))


def _patients_learn_unevenly(people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """The groups' median rates stay equal."""
    return people.assign(rate=0.15 * rng.lognormal(0, np.where(people["group"] == "patient", 1.0, 0.3)))


def _stress_slows(people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    return people.assign(rate=people["rate"] * np.where(people["stress"] == "yes", 0.6, 1))


def _age_slows(people: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    age = rng.normal(np.where(people["group"] == "patient", 70, 58), 8)
    return people.assign(age=age, rate=people["rate"] * np.exp(-0.06 * (age - 62)))


_GROUPS: list[dict[str, object]] = [{"people": 9, "group": "patient"}, {"people": 16, "group": "control"}]
_FACTORIAL: list[dict[str, object]] = [
    {"people": 5, "group": "patient", "stress": "yes"},
    {"people": 8, "group": "patient", "stress": "no"},
    {"people": 11, "group": "control", "stress": "yes"},
    {"people": 8, "group": "control", "stress": "no"},
]
_CROSSOVER: list[dict[str, object]] = [
    {"people": 12, "group": "patient", "med": ["off", "on"]},
    {"people": 4, "group": "patient", "med": ["on", "off"]},
]
_CONTROLS: dict[str, object] = {"people": 16, "group": "control"}
NULLS = [
    Null("9 and 16", _GROUPS),
    Null("9 and 16, unequal SDs", _GROUPS, measures=("score",), traits=_patients_lapse_unevenly),
    Null("9 and 16, unequal SDs", _GROUPS, measures=("rate",), traits=_patients_learn_unevenly),
    Null("2 × 2", _FACTORIAL, ("group", "group:stress"), between=("group", "stress"), traits=_stress_slows),
    # Whether to adjust is decided from each study's own data.
    Null("age alone matters", _GROUPS, traits=_age_slows, batch=1),
    Null("crossover, 12 to 4", _CROSSOVER, ("med",), within=("med",)),
    Null("and controls once", [*_CROSSOVER, _CONTROLS | {"med": [None]}], ("med", "group"), within=("med",)),
    Null("and controls twice", [*_CROSSOVER, _CONTROLS | {"med": [None, None]}], ("med", "group"), within=("med",)),
    Null("paired associates", _GROUPS, trials=150, watched=100),
    Null("reversal", _GROUPS, measures=("score", "reversal_cost", "perseverative_errors", "rate"), reverses=True),
]
