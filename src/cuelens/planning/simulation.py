"""A made-up study whose truth is known."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from cuelens import limits
from cuelens.analyses.weight_paths import weight_paths
from cuelens.data.factors import Columns
from cuelens.data.study import SIMULATED, Study
from cuelens.data.task import Task
from cuelens.data.tidy import KEYS, trial_columns
from cuelens.errors import check_count, check_number, check_seed
from cuelens.io.task_file import load_task
from cuelens.models.associative import FIXED_RATES
from cuelens.planning.agents import Agent, Behaviour, Model
from cuelens.planning.cohort import RT, Cohort, Covariates, Practice, Simulated
from cuelens.planning.protocol import Described, Orders, Protocol, Sessions
from cuelens.planning.sizes import group_sizes, session_lengths
from cuelens.planning.traits import Spread

_MOST_MISSED = 0.99  # so that there are responses to analyse
_RATING_NOISE = 0.15  # an SD on scales from 0 to 1: ratings follow the use of a card, but loosely
_LOG_RT_SD = 0.3  # from trial to trial: 19 in 20 reaction times lie between 0.55 and 1.8 times the median


def simulate(
    model: Model = "delta",
    participants: int | Sequence[int] = 30,
    *,
    groups: Described | None = None,
    between: Columns = None,
    conditions: Described | None = None,
    within: Columns = None,
    orders: Orders | None = None,
    practice: Practice | None = None,
    retest: float | None = None,
    covariates: Covariates | None = None,
    task: Task | str | Path = "weather",
    trials: int | None = None,
    sessions: int | None = None,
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
        groups: Each group's own parameters, by the group's name. By default there is one group. A group can also
            have its own "conditions", "orders", "practice" and "sessions", and a "mode": "observe" or "feedback".
        between: The columns that the groups' names fill. With ["stress", "load"], a name reads "calm, high".
        conditions: Each condition's own parameters, or its "mode", by its name. Each takes a session.
        within: The columns that the conditions' names fill. By default, "condition".
        orders: The share of each order, as in {"off then on": 3, "on then off": 1}. By default they are balanced.
        practice: What each further session adds to a parameter's mean, as in {"rate": 0.05}.
        retest: The correlation of a person's parameter between sessions. By default it is 0.7 with conditions or
            practice, and otherwise 1.
        covariates: Each one's correlation with the parameters that it drives, as in {"age": {"rate": -0.5}}. Its
            mean and SD are given as a parameter's are.
        task: A preset's name, a task file or a task. Its phases and its `carry_over` are followed.
        trials: The length of a session. By default, that of its phases, or one pass through the deck.
        sessions: How many each person has. By default, as many as the conditions or the task's phases need.
        missed: The probability that a trial has no response.
        ratings: Whether people rate the cards after each block.
        seed: The same seed gives the same study.
        **parameters: For all groups, each a number or (mean, SD). Any other has its typical value. `rt`, a
            person's median in milliseconds, adds reaction times.

    Returns:
        A study whose `truth` holds what generated each session.
    """
    task = load_task(task)
    rng = np.random.default_rng(check_seed(seed))
    agent = Agent.of(model, task)
    protocol = Protocol.of(task, groups, between, conditions, within, orders, sessions)
    sizes = group_sizes(participants, len(protocol.groups))
    lengths = session_lengths(task, trials, protocol.n_periods)
    check_count("The number of trials in the study", protocol.count_trials(sizes, lengths), 1, limits.STUDY_TRIALS)
    cohort = Cohort.of(agent, protocol, parameters, practice, covariates, retest)
    missed = check_number("missed", missed, 0, _MOST_MISSED)

    planned = protocol.sessions(sizes)
    study = as_study(cohort, planned, cohort.simulate(planned, lengths, rng, missed))
    if cohort.has_reaction_times:
        study = replace(study, trials=_with_reaction_times(study, rng), _arrays=study.arrays)
    if ratings:
        study = replace(study, ratings=_rate_cards(study, rng), _arrays=study.arrays)
    return study


def as_study(cohort: Cohort, sessions: Sessions, simulated: Simulated) -> Study:
    """Put what `Cohort.simulate` drew for these sessions into tables."""
    protocol = cohort.protocol
    people = _people_columns(protocol, sessions)
    session_columns = {
        "participant": people["participant"].take(sessions.person),
        "session": sessions.period + 1,
        "group": people["group"].take(sessions.person),
        **protocol.condition_columns(sessions.cell),
    }
    return Study(
        protocol.task,
        _trial_table(cohort.agent, session_columns, simulated.behaviour),
        pd.DataFrame(people | simulated.covariates),
        account=(SIMULATED,),
        truth=_truth_table(cohort.agent, session_columns, simulated),
        _arrays=simulated.behaviour.arrays,
    )


def _people_columns(protocol: Protocol, sessions: Sessions) -> dict[str, Any]:
    """participant, group and the between factors. The ids are padded with zeros, so that they sort in order."""
    first_cells = sessions.cell[sessions.period == 0]
    digits = len(str(len(first_cells)))
    ids = pd.Series([f"sim{number:0{digits}}" for number in range(1, len(first_cells) + 1)])
    return {"participant": ids.array, **protocol.group_columns(first_cells)}


def _trial_table(agent: Agent, session_columns: dict[str, Any], behaviour: Behaviour) -> pd.DataFrame:
    """The tidy trials, with the true strategy of each where there is one."""
    arrays, strategy = behaviour
    repeated = {name: column.repeat(arrays.lengths) for name, column in session_columns.items()}
    columns = {key: repeated[key] for key in KEYS} | trial_columns(agent.task, arrays) | repeated
    if strategy is not None:
        columns["true_strategy"] = pd.Series(agent.strategies.names).array.take(strategy)
    columns["phase"] = pd.Series([phase.name for phase in agent.task.phases]).array.take(arrays.phase)
    return pd.DataFrame(columns, copy=False)


def _truth_table(agent: Agent, session_columns: dict[str, Any], simulated: Simulated) -> pd.DataFrame:
    """Each session's model and parameters and, for a follower of strategies, how often they switched within it."""
    columns = {**session_columns, "model": agent.name, **simulated.values}
    arrays, strategy = simulated.behaviour
    if strategy is not None:
        changed = np.diff(strategy, prepend=0) != 0
        columns["switches"] = arrays.sum_by_session(changed & (arrays.trial > 1))
    return pd.DataFrame(columns)


def _with_reaction_times(study: Study, rng: np.random.Generator) -> pd.DataFrame:
    """The trials with `rt`: lognormal around each session's true median, and empty where there is no response."""
    assert study.truth is not None
    medians = study.truth[RT].to_numpy()[study.arrays.session_of_row]
    times = rng.lognormal(np.log(medians), _LOG_RT_SD).round()
    return study.trials.assign(rt=np.where(study.arrays.answered, times, np.nan))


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
