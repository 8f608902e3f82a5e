"""Which phase each trial belongs to: as the task lays out, as a column says, or as the data show."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.data.arrays import MISSING, TrialArrays, periods
from cuelens.data.task import LEARNING, TEST, Task
from cuelens.errors import InputError, listing

OBSERVATION = "observation"
_SHORTEST = 10  # trials in a row without feedback, or without a response, that are a phase and not an accident
_OBSERVERS = 0.2  # the share of sessions that must start with the same number of unanswered trials, if by design


class Phased(NamedTuple):
    trials: pd.DataFrame  # with the column `phase`
    arrays: TrialArrays  # with each trial's phase, its probability, whether it was asked, and the restarts
    notes: list[str]  # for the account


def with_phases(task: Task, trials: pd.DataFrame, arrays: TrialArrays) -> Phased:
    """Give each trial its phase.

    A task's phases come first; a `phase` column places them if it uses their names. Without them, a column with
    several values gives the phases. Otherwise a run of trials without feedback is a test.

    Args:
        task: The deck, and any phases.
        trials: The tidy table, in order.
        arrays: The same trials. Only what was recorded is used.
    """
    person = pd.factorize(trials["participant"].iloc[arrays.offsets[:-1]])[0]
    recorded = (arrays.offsets, arrays.trial, arrays.pattern, arrays.outcome, arrays.response)
    arrays = TrialArrays.of(task, *recorded, period=periods(person))
    column = _column_phases(trials, arrays)
    notes = []
    if task.has_phases:
        names = [phase.name for phase in task.phases]
        phase = _task_phases(task, arrays, column)
    elif column is not None and 1 < len(column.names) <= limits.PHASES:
        phase, names = column
    else:
        phase, names = _data_phases(arrays, person)
        if phase.any():
            notes.append("The phases come from where feedback and responses occur. A task file can name them.")

    labels = pd.Series(names).array.take(phase)
    if column is not None and not _same_words(column, phase, names):
        trials = trials.assign(phase_in_file=trials["phase"])
        notes.append("The column phase does not give the phases, and is kept as phase_in_file.")
    if len(names) > 1:
        probability = np.array([task.probabilities_in(name) for name in names])[phase, arrays.pattern]
        arrays = arrays._replace(phase=phase.astype(np.int8), probability=probability)
        observing = np.array([_mode(task, name) == "observe" for name in names])
        arrays = arrays._replace(asked=arrays.answered | ~(observing[phase] | _only_watched(arrays, person)))
    return Phased(trials.assign(phase=labels), arrays, notes)


class _Phases(NamedTuple):
    phase: np.ndarray  # of each trial: a place in `names`
    names: list[str]


def _column_phases(trials: pd.DataFrame, arrays: TrialArrays) -> _Phases | None:
    """What the column `phase` says, if it says more than that all is learning."""
    if "phase" not in trials:
        return None
    cell, values = pd.factorize(trials["phase"])
    if not len(values):
        return None
    if (cell < 0).any():  # a phase is often written only where it begins
        by_session = pd.Series(cell).where(cell >= 0).groupby(arrays.session_of_row)
        cell = by_session.ffill().fillna(by_session.transform("first")).fillna(0).to_numpy(int)
    texts = pd.Series([f"{value:g}" if isinstance(value, float) else str(value).strip() for value in values])
    phase_of_value = pd.factorize(texts.str.casefold())[0]
    names = list(texts.groupby(phase_of_value).first())
    return None if names == [LEARNING] else _Phases(phase_of_value[cell], names)


def _task_phases(task: Task, arrays: TrialArrays, column: _Phases | None) -> np.ndarray:
    """By the column, which can differ between people, if it names the task's phases; otherwise by trial numbers."""
    index_of = {phase.name.casefold(): index for index, phase in enumerate(task.phases)}
    n_sessions = max(phase.session or 1 for phase in task.phases)
    unmeasured = [
        task.phases[index].name
        for period in range(n_sessions)
        for index in task.phases_in(period)[:-1]
        if task.phases[index].trials is None
    ]
    if column is not None and all(name.casefold() in index_of for name in column.names):
        indices = np.array([index_of[name.casefold()] for name in column.names])
        # A column that lacks a phase which the trials reach was written without knowing of it.
        if unmeasured or set(np.unique(arrays.phase)) <= set(indices):
            return indices[column.phase]
    if unmeasured:
        raise InputError(
            f"The task does not say how many trials the phase {unmeasured[0]!r} has. Give it `trials`, or give the "
            f"data a column called phase that holds only {listing(phase.name for phase in task.phases)}."
        )
    return arrays.phase


def _data_phases(arrays: TrialArrays, person: np.ndarray) -> _Phases:
    names = [OBSERVATION, LEARNING, TEST]
    is_test = _in_test(arrays)
    observed = _observed_trials(arrays, is_test, person)
    if not observed and not is_test.any():
        return _Phases(np.zeros(len(is_test), np.int8), [LEARNING])
    # Everyone's trials are cut at the same place, so that like is compared with like.
    first_session = (periods(person) == 0)[arrays.session_of_row]
    is_observation = first_session & (arrays.trial <= observed)
    phase = np.select([is_test, is_observation], [names.index(TEST), names.index(OBSERVATION)], names.index(LEARNING))
    return _Phases(phase, names)


def _in_test(arrays: TrialArrays) -> np.ndarray:
    """Whether each trial lies in a long run without feedback, most of which was answered."""
    no_feedback = arrays.outcome == MISSING
    if no_feedback.sum() < _SHORTEST or no_feedback.all():
        return np.zeros(len(no_feedback), bool)
    begins_run = np.diff(no_feedback, prepend=False)
    begins_run[arrays.offsets[:-1]] = True
    run = np.cumsum(begins_run) - 1
    # Where a missed trial has no feedback, a run of misses is not a test.
    in_test = no_feedback & (np.bincount(run, arrays.answered)[run] >= _SHORTEST / 2)
    in_test &= np.bincount(run)[run] >= _SHORTEST
    # Such a miss just before a test is not part of it either: its trial number is one of learning for the others.
    tested = np.bincount(arrays.trial, in_test & arrays.answered)[arrays.trial] > 0
    first_answers = np.full(run[-1] + 1, len(run))
    np.minimum.at(first_answers, run[arrays.answered], np.flatnonzero(arrays.answered))
    return in_test & (tested | (np.arange(len(run)) >= first_answers[run]))


def _observed_trials(arrays: TrialArrays, is_test: np.ndarray, person: np.ndarray) -> int:
    """How many trials many people watch before they begin to answer with feedback; or 0."""
    first_sessions = np.flatnonzero(periods(person) == 0)
    if arrays.answered[arrays.offsets[first_sessions]].all():
        return 0
    practised = arrays.answered & ~is_test
    first_answers = np.minimum.reduceat(
        np.where(practised, arrays.trial, limits.SESSION_TRIALS + 1), arrays.offsets[:-1]
    )
    watched = first_answers[first_sessions] - 1
    lengths, counts = np.unique(watched[(watched >= _SHORTEST) & (watched < limits.SESSION_TRIALS)], return_counts=True)
    if not len(lengths) or counts.max() < max(2, _OBSERVERS * len(first_sessions)):
        return 0
    return int(lengths[counts.argmax()])


def _only_watched(arrays: TrialArrays, person: np.ndarray) -> np.ndarray:
    """Whether each trial is in a phase that showed outcomes and got no response, from someone who answers later.

    A whole session without a response was only watched if many people have one. Otherwise it was missed.
    """
    session = arrays.session_of_row
    part = session * (int(arrays.phase.max()) + 1) + arrays.phase  # one phase of one session
    silent = np.bincount(part, arrays.answered) == 0
    taught = np.bincount(part, arrays.outcome != MISSING) >= _SHORTEST
    last_answer = np.full(person.max() + 1, -1)
    np.maximum.at(last_answer, person[session[arrays.answered]], np.flatnonzero(arrays.answered))
    watched = (silent & taught)[part] & (np.arange(len(part)) < last_answer[person[session]])
    whole_session = watched & (arrays.response_counts == 0)[session]
    n_people = len(last_answer)
    by_design = len(np.unique(person[session[whole_session]])) >= max(min(2, n_people), _OBSERVERS * n_people)
    return watched if by_design else watched & ~whole_session


def _mode(task: Task, name: str) -> str:
    return next((phase.mode for phase in task.phases if phase.name == name), "feedback")


def _same_words(column: _Phases, phase: np.ndarray, names: list[str]) -> bool:
    """Whether the column calls each trial's phase by the name that it has been given."""
    given = pd.Index([name.casefold() for name in names]).get_indexer([name.casefold() for name in column.names])
    return bool((given[column.phase] == phase).all())
