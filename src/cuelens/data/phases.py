"""Which phase each trial belongs to: as the task lays out, as a column says, or as the data show."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.data.arrays import MISSING, TrialArrays, periods
from cuelens.data.task import LEARNING, TEST, Task
from cuelens.data.tidy import KEYS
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
    sessions = trials[KEYS].iloc[arrays.offsets[:-1]]
    person = pd.factorize(sessions["participant"])[0]
    recorded = (arrays.offsets, arrays.trial, arrays.pattern, arrays.outcome, arrays.response)
    arrays = TrialArrays.of(task, *recorded, period=periods(person))
    column = _column_phases(trials, arrays, person)
    notes = []
    if task.has_phases:
        names = [phase.name for phase in task.phases]
        phase = _task_phases(task, sessions, arrays, column)
    elif column is not None and _divides_trials(column, arrays, person):
        phase, names = column
    else:
        phase, names = _data_phases(arrays, person)
        if len(names) > 1:
            notes.append("The phases come from where feedback and responses occur. A task file can name them.")
        elif column is not None and len(column.names) == 1:
            names = column.names

    if column is not None and not _same_words(column, phase, names):
        trials = trials.assign(phase_in_file=trials["phase"])
        notes.append("The column phase does not give the phases, and is kept as phase_in_file.")
    if len(names) > 1:
        probability = np.array([task.probabilities_in(name) for name in names])[phase, arrays.pattern]
        arrays = arrays._replace(phase=phase.astype(np.int8), probability=probability)
    if len(names) > 1 or _is_paired_associate(task):
        is_observed = np.isin(names, [each.name for each in task.phases if each.mode == "observe"])
        observing = is_observed[phase] | _only_watched(task, arrays, person)
        arrays = arrays._replace(asked=arrays.answered | ~observing)
    phased = Phased(trials.assign(phase=pd.Series(names).array.take(phase)), arrays, notes)
    return _without_test_outcomes(task, phased)


def visits(task: Task, sessions: pd.DataFrame) -> np.ndarray:
    """Which of the study's sessions each session is, from 0, as a phase's `session` counts them.

    That is its own number where they run 1, 2, …, so that someone who missed the first still has the second's phases.
    Otherwise it is its place among the person's sessions.

    Args:
        task: The task.
        sessions: participant and session, with a row for each session, in order.
    """
    period = periods(pd.factorize(sessions["participant"])[0])
    n_visits = max(period.max() + 1, *(phase.session or 1 for phase in task.phases))
    if sessions["session"].isin(range(1, n_visits + 1)).all():
        return sessions["session"].to_numpy(int) - 1
    return period


class _Phases(NamedTuple):
    phase: np.ndarray  # of each trial: a place in `names`
    names: list[str]


def _column_phases(trials: pd.DataFrame, arrays: TrialArrays, person: np.ndarray) -> _Phases | None:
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
    if names == [LEARNING]:
        return None
    # The first person may lack a phase, so the phases are put in order by the earliest that each begins for anyone.
    phase = phase_of_value[cell]
    starts = np.union1d(np.flatnonzero(np.diff(phase, prepend=-1)), arrays.offsets[:-1])
    by_time = np.lexsort((arrays.trial[starts], periods(person)[arrays.session_of_row[starts]]))
    order = pd.unique(phase[starts[by_time]])
    return _Phases(np.argsort(order)[phase], [names[index] for index in order])


def _divides_trials(column: _Phases, arrays: TrialArrays, person: np.ndarray) -> bool:
    """Whether anyone has two of the column's phases. If not, it describes people, as the phase of an illness does."""
    same_person = np.diff(person[arrays.session_of_row]) == 0
    return len(column.names) <= limits.PHASES and bool((same_person & (np.diff(column.phase) != 0)).any())


def _task_phases(task: Task, sessions: pd.DataFrame, arrays: TrialArrays, column: _Phases | None) -> np.ndarray:
    """By the column, which can differ between people, if it names the task's phases; otherwise by trial numbers."""
    index_of = {phase.name.casefold(): index for index, phase in enumerate(task.phases)}
    by_column = None
    if column is not None and all(name.casefold() in index_of for name in column.names):
        by_column = np.array([index_of[name.casefold()] for name in column.names])[column.phase]
    try:
        by_number = _phases_by_number(task, sessions, arrays)
    except InputError:
        if by_column is None:
            raise
        return by_column
    # A column that lacks a phase which the trials reach was written without knowing of it.
    if by_column is not None and np.isin(by_number, by_column).all():
        return by_column
    return by_number


def _phases_by_number(task: Task, sessions: pd.DataFrame, arrays: TrialArrays) -> np.ndarray:
    """Each trial's place in `task.phases`, from its number, its session and whose it is."""
    ids = sessions["participant"]
    is_open = np.column_stack([ids.isin(phase.participants or ids) for phase in task.phases])  # sessions × phases
    plans, plan_of_session = np.unique(is_open, axis=0, return_inverse=True)
    visit = visits(task, sessions)
    last_visit = max(phase.session or 1 for phase in task.phases) - 1
    phase = np.zeros(len(arrays.trial), np.int8)
    for (plan, period), alike in ids.groupby([plan_of_session, np.minimum(visit, last_visit)]).indices.items():
        indices = [index for index in task.phases_in(period) if plans[plan, index]]
        if not indices:
            raise InputError(f"The task has no phase for {listing(ids.iloc[alike])}. Add them to its `participants`.")
        in_order = [replace(task.phases[index], session=None) for index in indices]
        unmeasured = [candidate.name for candidate in in_order[:-1] if candidate.trials is None]
        if unmeasured:
            raise InputError(
                f"The task does not say how many trials the phase {unmeasured[0]!r} has. Give it `trials`, or give "
                f"the data a column called phase that holds only {listing(each.name for each in task.phases)}."
            )
        rows = np.isin(np.arange(len(ids)), alike).repeat(arrays.lengths)
        phase[rows] = np.array(indices)[replace(task, phases=tuple(in_order)).phase_of_trial(arrays.trial[rows])]
    return phase


def _without_test_outcomes(task: Task, phased: Phased) -> Phased:
    """Programs often record an outcome that a test does not show. No learner must learn from it."""
    trials, arrays, notes = phased
    is_test = np.array([phase.mode == TEST for phase in task.phases])
    if not is_test.any():
        return phased
    unshown = is_test[arrays.phase] & (arrays.outcome != MISSING)
    if not unshown.any():
        return phased
    note = f"Outcomes left out, as the task says that a test shows none: {unshown.sum():,}."
    arrays = arrays._replace(outcome=np.where(unshown, np.int8(MISSING), arrays.outcome))
    return Phased(trials.assign(outcome=trials["outcome"].mask(unshown)), arrays, [*notes, note])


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


def _only_watched(task: Task, arrays: TrialArrays, person: np.ndarray) -> np.ndarray:
    """Whether each trial is in a phase that showed outcomes and got no response, by design.

    It is by design if the task is one of paired associates, or if people who were silent in that phase answer later.
    A whole session without a response was only watched if many people have one. Otherwise it was missed.
    """
    session = arrays.session_of_row
    part = session * (int(arrays.phase.max()) + 1) + arrays.phase  # one phase of one session
    silent = (np.bincount(part, arrays.answered) == 0)[part]
    n_outcomes = np.bincount(part, arrays.outcome != MISSING)[part]
    if _is_paired_associate(task):
        return silent & (n_outcomes > 0)
    last_answer = np.full(person.max() + 1, -1)
    np.maximum.at(last_answer, person[session[arrays.answered]], np.flatnonzero(arrays.answered))
    answers_later = np.arange(len(part)) < last_answer[person[session]]
    watched = silent & (n_outcomes >= _SHORTEST) & answers_later
    whole_session = watched & (arrays.response_counts == 0)[session]
    n_people = len(last_answer)
    if len(np.unique(person[session[whole_session]])) < max(min(2, n_people), _OBSERVERS * n_people):
        watched &= ~whole_session
    # Someone who stopped before their test was watching, as the others were.
    is_watched_phase = np.bincount(arrays.phase, watched) > 0
    never_answered = last_answer[person[session]] < 0
    return watched | (never_answered & (n_outcomes > 0) & is_watched_phase[arrays.phase])


def _is_paired_associate(task: Task) -> bool:
    """Whether `serve` runs the task without asking for predictions until its test."""
    return task.experiment.get("version") == "paired_associate"


def _same_words(column: _Phases, phase: np.ndarray, names: list[str]) -> bool:
    """Whether the column calls each trial's phase by the name that it has been given."""
    given = pd.Index([name.casefold() for name in names]).get_indexer([name.casefold() for name in column.names])
    return bool((given[column.phase] == phase).all())
