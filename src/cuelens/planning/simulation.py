"""A made-up study whose truth is known."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from cuelens import limits
from cuelens.analyses.weight_paths import weight_paths
from cuelens.data.phases import with_phases
from cuelens.data.study import SIMULATED, Study
from cuelens.data.task import Task
from cuelens.data.tidy import ONE_GROUP, trial_columns
from cuelens.errors import check_count, check_number, check_seed
from cuelens.inference.simulate_trials import draw_trials
from cuelens.io.task_file import load_task
from cuelens.models.associative import FIXED_RATES
from cuelens.planning.agents import Agent, Behaviour, Model
from cuelens.planning.sizes import group_sizes, session_length
from cuelens.planning.traits import Spread

_MOST_MISSED = 0.99  # so that there are responses to analyse
_RATING_NOISE = 0.15  # an SD on scales from 0 to 1: ratings follow the use of a card, but loosely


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
    """Simulate a study.

    Args:
        model: A learner, a strategy, "switching" for people who change strategy at random, or a script of
            strategies by their first trial, such as {1: "singleton", 81: "perfect"}.
        participants: The size of every group, or of each.
        groups: Each group's own parameters, by the group's name. By default there is one group.
        task: A preset's name, a task file or a task.
        trials: The length of a session. By default, one pass through the deck.
        sessions: How many each person has. They start each afresh, with the same parameters.
        missed: The probability that a trial has no response.
        ratings: Whether people rate the cards after each block.
        seed: The same seed gives the same study.
        **parameters: For all groups, each a number or (mean, SD). Any other has its typical value.

    Returns:
        A study whose `truth` holds what generated each session.
    """
    task = load_task(task)
    rng = np.random.default_rng(check_seed(seed))
    agent = Agent.of(model, task)
    if groups is None:
        groups = {ONE_GROUP: {}}
    sizes = group_sizes(participants, groups)
    length = session_length(task, trials)
    n_sessions = sum(sizes) * check_count("sessions", sessions)
    check_count("The number of trials in the study", n_sessions * length, 1, limits.STUDY_TRIALS)
    group_traits = [agent.traits(spreads, parameters) for spreads in groups.values()]
    missed = check_number("missed", missed, 0, _MOST_MISSED)

    person_values = np.vstack([agent.draw(traits, size, rng) for traits, size in zip(group_traits, sizes)])
    values = person_values.repeat(sessions, axis=0)
    behaviour = agent.act(draw_trials(task, n_sessions, length, rng, missed), values, rng)

    people = _participant_table(list(groups), sizes)
    session_table = _session_table(people, sessions)
    phased = with_phases(task, _trial_table(agent, session_table, behaviour), behaviour.arrays)
    study = Study(
        task,
        phased.trials,
        people,
        account=(SIMULATED,),
        truth=_truth_table(agent, session_table, values, behaviour),
        _arrays=phased.arrays,
    )
    if ratings:
        return replace(study, ratings=_rate_cards(study, rng), _arrays=study.arrays)
    return study


def _participant_table(groups: list[str], sizes: list[int]) -> pd.DataFrame:
    """participant and group. The ids are padded with zeros, so that they sort in order."""
    n_people = sum(sizes)
    digits = len(str(n_people))
    ids = [f"sim{number:0{digits}}" for number in range(1, n_people + 1)]
    group_names = pd.Series([str(group) for group in groups])
    return pd.DataFrame({"participant": ids, "group": group_names.array.repeat(sizes)})


def _session_table(people: pd.DataFrame, sessions_each: int) -> pd.DataFrame:
    """participant, session and group."""
    table = people.loc[people.index.repeat(sessions_each)].reset_index(drop=True)
    table.insert(1, "session", np.tile(np.arange(1, sessions_each + 1), len(people)))
    return table


def _trial_table(agent: Agent, sessions: pd.DataFrame, behaviour: Behaviour) -> pd.DataFrame:
    """The tidy trials, with the true strategy of each where there is one."""
    lengths = behaviour.arrays.lengths
    columns = {
        "participant": sessions["participant"].array.repeat(lengths),
        "session": sessions["session"].array.repeat(lengths),
        **trial_columns(agent.task, behaviour.arrays),
        "group": sessions["group"].array.repeat(lengths),
    }
    if behaviour.strategy is not None:
        columns["true_strategy"] = pd.Series(agent.strategies.names).array.take(behaviour.strategy)
    return pd.DataFrame(columns, copy=False)


def _truth_table(agent: Agent, sessions: pd.DataFrame, values: np.ndarray, behaviour: Behaviour) -> pd.DataFrame:
    """Each session's model and parameters and, for a follower of strategies, how often they switched."""
    truth = sessions.assign(model=agent.name, **dict(zip(agent.parameters, values.T)))
    if behaviour.strategy is not None:
        arrays = behaviour.arrays
        changed = np.diff(behaviour.strategy, prepend=0) != 0
        truth["switches"] = arrays.sum_by_session(changed & (arrays.trial > 1))
    return truth


def _rate_cards(study: Study, rng: np.random.Generator) -> pd.DataFrame:
    """After each block, people report with noise what their own use of each card implies."""
    arrays = study.arrays
    block_length = study.task.block
    n_cards = len(study.task.cards)
    ends_session = arrays.trial == arrays.last_trials[arrays.session_of_row]
    rows = np.flatnonzero((arrays.trial % block_length == 0) | ends_session)
    utilization = weight_paths(study, FIXED_RATES["delta"], after=True)["utilization"][rows].ravel()

    def rating(honest_answer: np.ndarray) -> np.ndarray:
        return rng.normal(honest_answer, _RATING_NOISE).clip(0, 1).round(2)

    trial = arrays.trial[rows].astype(np.int64).repeat(n_cards)
    return study.table(
        arrays.session_of_row[rows].repeat(n_cards),
        block=(trial - 1) // block_length + 1,
        trial=trial,
        card=np.tile(np.arange(1, n_cards + 1), len(rows)),
        probability=rating(expit(utilization)),
        importance=rating(np.tanh(np.abs(utilization) / 2)),  # that probability's distance from ½, doubled
    )
