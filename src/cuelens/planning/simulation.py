"""A made-up study whose truth is known."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from cuelens import limits
from cuelens.analyses.lens import weight_paths
from cuelens.data.study import SIMULATED, Study
from cuelens.data.task import Task
from cuelens.data.tidy import ONE_GROUP, trial_columns
from cuelens.errors import InputError, check_count, check_number, check_seed
from cuelens.inference.simulate_trials import draw_trials
from cuelens.io.task_file import load_task
from cuelens.models.associative import FIXED_RATES
from cuelens.planning.agents import Agent, Model, Spread

_RATING_NOISE = 0.15


def simulate(
    model: Model = "delta",
    participants: int | Sequence[int] = 30,
    *,
    groups: Mapping[str, Mapping[str, Spread]] | None = None,
    task: Task | str | Path = "weather",
    trials: int | None = None,
    sessions: int = 1,
    missed: float = 0.0,
    ratings: bool = False,
    seed: int = 0,
    **parameters: Spread,
) -> Study:
    """Simulate a learner, a strategy, "switching" at random, or a script such as {1: "singleton", 81: "perfect"}.

    A parameter is a number or (mean, SD); `groups` gives each group its own. `participants` is the size of every group,
    or of each. `missed` is the share of trials without a response. `study.truth` holds what generated each session.
    """
    deck, rng = load_task(task), np.random.default_rng(check_seed(seed))
    agent, groups = Agent.of(model, deck), {ONE_GROUP: {}} if groups is None else groups
    sizes = group_sizes(participants, groups)
    people, length = sum(sizes), session_length(deck, trials)
    check_count(
        "The number of trials in the study", people * check_count("sessions", sessions) * length, 1, limits.STUDY_TRIALS
    )
    traits = [agent.traits(own, parameters) for own in groups.values()]
    values = np.vstack([agent.draw(own, size, rng) for own, size in zip(traits, sizes)]).repeat(sessions, axis=0)
    arrays, path = agent.act(
        draw_trials(deck, len(values), length, rng, check_number("missed", missed, 0, 0.99)), values, rng
    )

    ids = [f"sim{number:0{len(str(people))}}" for number in range(1, people + 1)]
    listed = pd.DataFrame({"participant": ids, "group": pd.Series(list(map(str, groups))).array.repeat(sizes)})
    truth = listed.loc[listed.index.repeat(sessions)].reset_index(drop=True)
    truth.insert(1, "session", np.tile(np.arange(1, sessions + 1), people))
    columns = {name: truth[name].array.repeat(length) for name in truth}
    group = {"group": columns.pop("group")}
    truth = truth.assign(model=agent.name, **dict(zip(agent.ranges, values.T)))
    if path is not None:
        group["true_strategy"] = pd.Series(agent.strategies.names).array.take(path)
        truth["switches"] = arrays.sum_by_session((np.diff(path, prepend=0) != 0) & (arrays.trial > 1))
    table = pd.DataFrame(columns | trial_columns(deck, arrays) | group, copy=False)
    study = Study(deck, table, listed, account=(SIMULATED,), truth=truth, _arrays=arrays)
    return replace(study, ratings=rate_cards(study, rng), _arrays=arrays) if ratings else study


def group_sizes(participants: int | Sequence[int], groups: Mapping, fewest: int = 1) -> list[int]:
    if not isinstance(groups, Mapping) or not groups:
        raise InputError('groups must name each group and its parameters, as in {"patients": {"rate": (0.1, 0.1)}}.')
    sizes = list(participants) if isinstance(participants, Sequence | np.ndarray) else [participants] * len(groups)
    if len(sizes) != len(groups):
        raise InputError(f"Give one size for all groups or one for each of the {len(groups)}, not {participants!r}.")
    return [check_count("The number of participants", size, fewest, limits.STUDY_TRIALS) for size in sizes]


def session_length(task: Task, trials: int | None) -> int:
    return task.trials if trials is None else check_count("trials", trials, 1, limits.SESSION_TRIALS)


def rate_cards(study: Study, rng: np.random.Generator) -> pd.DataFrame:
    """After each block, people report with noise what their own use of each card implies."""
    arrays, cards = study.arrays, len(study.task.cards)
    rows = np.flatnonzero(
        (arrays.trial % study.task.block == 0) | (arrays.trial == arrays.last_trials[arrays.session_of_row])
    )
    use = weight_paths(study, FIXED_RATES["delta"], after=True)["utilization"][rows].ravel()
    trial = arrays.trial[rows].astype(np.int64).repeat(cards)
    honest = {"probability": expit(use), "importance": np.tanh(np.abs(use) / 2)}
    return study.table(
        arrays.session_of_row[rows].repeat(cards),
        block=(trial - 1) // study.task.block + 1,
        trial=trial,
        card=np.tile(np.arange(1, cards + 1), len(rows)),
        **{scale: rng.normal(values, _RATING_NOISE).clip(0, 1).round(2) for scale, values in honest.items()},
    )
