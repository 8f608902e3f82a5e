"""Trial lists with exact pattern frequencies."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from cuelens import limits
from cuelens.data.arrays import MISSING
from cuelens.data.factors import Columns
from cuelens.data.task import TEST, Task
from cuelens.errors import InputError, check_choice, check_count, check_seed
from cuelens.io.task_file import load_task
from cuelens.io.text_tables import csv_bytes
from cuelens.io.writing import write_new
from cuelens.planning.protocol import Described, Orders, Protocol, allocate, latin_row
from cuelens.planning.sizes import group_sizes, session_lengths

OUTCOMES = ("sampled", "exact")
ORDERS = ("individual", "shared")
_MOST_PARTICIPANTS = 10_000  # each may get a file of their own


def schedule(
    task: Task | str | Path = "weather",
    *,
    participants: int | Sequence[int] = 1,
    groups: Described | None = None,
    between: Columns = None,
    conditions: Described | None = None,
    within: Columns = None,
    orders: Orders | None = None,
    sessions: int | None = None,
    trials: int | None = None,
    outcomes: str = "sampled",
    order: str = "individual",
    repeats: bool = True,
    counterbalance: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Make trial lists for a program that runs the task. A person's list does not depend on how many follow.

    Args:
        task: A preset's name, a task file or a task. Each phase is dealt on its own.
        participants: The number of people in every group, or in each.
        groups: Their names, or their settings as in `simulate`. Successive people join each group in turn.
        between: The columns that the groups' names fill, as in `simulate`.
        conditions: Their names, or their settings as in `simulate`. Each takes a session.
        within: The columns that the conditions' names fill.
        orders: The share of each order of the conditions. By default they are balanced in each group.
        sessions: How many each person has. By default, as many as the conditions or the task's phases need.
        trials: The length of a session. By default, that of its phases, or one pass through the deck.
        outcomes: "sampled" from each pattern's probability, or "exact" for the deck's own counts.
        order: "individual" to shuffle the trials for each person, or "shared" for one order for all.
        repeats: Whether a pattern may follow itself.
        counterbalance: Whether the cards take turns in each of the task's roles, among the people of one group
            and one order of conditions.
        seed: The same seed gives the same lists.

    Returns:
        `trial`, `card1` and so on, and `outcome`, which is empty in a test. Where they apply, also `participant`,
        `session`, `phase`, `mode` and the factors. With `counterbalance`, `roles` lists the role of card 1, card 2
        and so on.
    """
    task = load_task(task)
    check_choice("kind of outcomes", outcomes, OUTCOMES)
    check_choice("order", order, ORDERS)
    protocol = Protocol.of(task, groups, between, conditions, within, orders, sessions)
    for cell in protocol.cells:
        for name in cell.settings:
            raise InputError(f"A trial list has no use for {name}. Leave it out of the groups and conditions.")
    lengths = session_lengths(task, trials, protocol.n_periods)
    sizes = group_sizes(participants, len(protocol.groups))
    check_count("participants", sum(sizes), 1, min(_MOST_PARTICIPANTS, limits.STUDY_TRIALS // int(lengths.sum())))
    seed = check_seed(seed)

    lists = []
    for number, person in enumerate(_enrol(protocol, sizes)):
        rng = np.random.default_rng([seed, number if order == "individual" else 0])
        roles = latin_row(person.turn if counterbalance else 0, len(task.cards))
        for period, cell in enumerate(person.cells):
            phase, pattern, outcome = _deal_phases(task, period, lengths[period], outcomes == "exact", repeats, rng)
            lists.append(_TrialList(number, period, cell, roles, phase, task.patterns[pattern][:, roles], outcome))
    return _tabulate(protocol, lists, with_groups=groups is not None, with_roles=counterbalance)


def write_schedule(table: pd.DataFrame, out: Path) -> list[Path]:
    """Write the result of `schedule`.

    Args:
        table: The trial lists.
        out: A CSV file for them all, or a folder for a file for each session of each person.

    Returns:
        The files written.
    """
    if out.suffix.lower() == ".csv":
        return write_new({out: csv_bytes(table)})
    if "participant" not in table:
        table = table.assign(participant="1")
    names = table["participant"]
    if "session" in table:
        names = names + "_session" + table["session"].astype(str)
    lists = table.drop(columns="participant")  # PsychoPy adds its own
    return write_new({out / f"schedule_{name}.csv": csv_bytes(rows) for name, rows in lists.groupby(names)})


def deal_trials(
    task: Task, trials: int, exact: bool, repeats: bool, rng: np.random.Generator, previous: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Deal one session, with each pattern as near to its share of the deck as whole trials allow.

    Args:
        task: The deck.
        trials: The length of the session.
        exact: Whether each pattern has its expected number of each outcome. Otherwise they are sampled.
        repeats: Whether a pattern may follow itself.
        rng: The source of randomness.
        previous: The pattern of the trial before these, if there is one.

    Returns:
        Each trial's row of `task.patterns`, and its outcome as 0 or 1.
    """
    counts = _apportion(task, trials, rng)
    if repeats:
        pattern = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    else:
        pattern = _shuffle_without_repeats(counts, rng, previous)
    if exact:
        return pattern, _exact_outcomes(task, pattern, rng)
    return pattern, (rng.random(trials) < task.probabilities[pattern]).astype(int)


class _Person(NamedTuple):
    cells: np.ndarray  # for each of their sessions, a place in `Protocol.cells`
    turn: int  # how many people before them had the same group and order


class _TrialList(NamedTuple):
    """One session."""

    person: int  # from 0
    period: int
    cell: int
    roles: np.ndarray  # of each card
    phase: np.ndarray  # of each trial
    cards: np.ndarray  # trials × cards
    outcome: np.ndarray  # 0, 1 or `MISSING`


def _enrol(protocol: Protocol, sizes: list[int]) -> Iterator[_Person]:
    """People join each group in turn, until it is full."""
    orders = [allocate(group.shares, size) for group, size in zip(protocol.groups, sizes)]
    enrolled: Counter[tuple[str, int]] = Counter()
    for member in range(max(sizes)):
        for group, order in zip(protocol.groups, orders):
            if member < len(order):
                yield _Person(group.orders[order[member]], enrolled[group.name, order[member]])
                enrolled[group.name, order[member]] += 1


def _deal_phases(
    task: Task, period: int, trials: int, exact: bool, repeats: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each trial's place in `task.phases`, its pattern, and its outcome, which is `MISSING` in a test."""
    phase_of_row = task.phase_of_trial(np.arange(1, trials + 1), period)
    pattern, outcome = np.empty((2, trials), int)
    previous = None
    for index in task.phases_in(period):
        phase = task.phases[index]
        rows = np.flatnonzero(phase_of_row == index)
        pattern[rows], outcome[rows] = deal_trials(task.deck_of(phase), len(rows), exact, repeats, rng, previous)
        if phase.mode == TEST:
            outcome[rows] = MISSING
        previous = pattern[rows[-1]]
    return phase_of_row, pattern, outcome


def _tabulate(protocol: Protocol, lists: list[_TrialList], with_groups: bool, with_roles: bool) -> pd.DataFrame:
    """The lists as one table, with only the columns that the design needs."""
    task = protocol.task
    session = np.arange(len(lists)).repeat([len(each.phase) for each in lists])
    cell = np.array([each.cell for each in lists])[session]
    phase = np.concatenate([each.phase for each in lists])
    n_people = lists[-1].person + 1

    def of_session(values: list[Any]) -> ExtensionArray:
        return pd.Series(values).array.take(session)

    columns: dict[str, Any] = {}
    if n_people > 1:
        columns["participant"] = of_session([f"{each.person + 1:0{len(str(n_people))}}" for each in lists])
    if protocol.n_periods > 1:
        columns["session"] = of_session([each.period + 1 for each in lists])
    columns["trial"] = np.concatenate([np.arange(1, len(each.phase) + 1) for each in lists])
    columns |= zip(task.card_columns, np.vstack([each.cards for each in lists]).T.astype(np.int64))
    outcome = np.concatenate([each.outcome for each in lists])
    columns["outcome"] = pd.Series(task.outcomes).array.take(outcome, allow_fill=True)
    if task.has_phases:
        columns["phase"] = np.array([each.name for each in task.phases])[phase]
    modes = np.array([_phase_modes(task, each.mode) for each in protocol.cells])  # cells × phases
    if (modes == "observe").any():
        columns["mode"] = modes[cell, phase]
    if with_groups:
        columns |= protocol.group_columns(cell)
    columns |= protocol.condition_columns(cell)
    if with_roles:
        columns["roles"] = of_session([" ".join(str(role + 1) for role in each.roles) for each in lists])
    return pd.DataFrame(columns)


def _phase_modes(task: Task, mode: str | None) -> list[str]:
    """The mode of each phase, for people who learn in this mode."""
    return [phase.mode if phase.mode == TEST else mode or phase.mode for phase in task.phases]


def _apportion(task: Task, trials: int, rng: np.random.Generator) -> np.ndarray:
    """How many trials each pattern gets, by the method of largest remainders. Ties are broken at random."""
    counts, remainders = np.divmod(task.frequencies * trials, task.trials)
    largest_first = np.lexsort((rng.random(len(counts)), -remainders))
    left_over = trials - counts.sum()
    counts[largest_first[:left_over]] += 1
    return counts


def _exact_outcomes(task: Task, pattern: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each pattern its expected number of second outcomes, on trials chosen at random."""
    outcome = np.zeros(len(pattern), int)
    for index, probability in enumerate(task.probabilities):
        shuffled_trials = rng.permutation(np.flatnonzero(pattern == index))
        expected = np.round(len(shuffled_trials) * probability, 9)  # a whole number stays whole
        count = int(expected + rng.random())  # a fraction is rounded at random, which keeps the expectation
        outcome[shuffled_trials[:count]] = 1
    return outcome


def _shuffle_without_repeats(counts: np.ndarray, rng: np.random.Generator, previous: int | None) -> np.ndarray:
    """An order in which each pattern comes `counts` times and never twice running, after the pattern `previous`."""
    n_trials = counts.sum()
    if 2 * counts.max() > n_trials + (counts.argmax() != previous):
        raise InputError("One pattern makes up over half of the trials, so it must follow itself. Allow repeats.")
    remaining = counts.copy()
    order = np.empty(n_trials, int)
    for trial in range(n_trials):
        if 2 * remaining.max() > n_trials - trial:
            order[trial] = remaining.argmax()  # it needs every other trial from here on
        else:
            allowed = remaining.copy()
            if previous is not None:
                allowed[previous] = 0
            # Draw one of the allowed trials, so that a pattern's chance is in proportion to what is left of it.
            cumulative = np.cumsum(allowed)
            order[trial] = np.searchsorted(cumulative, rng.integers(cumulative[-1]), "right")
        previous = order[trial]
        remaining[previous] -= 1
    return order
