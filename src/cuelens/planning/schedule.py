"""Trial lists with exact pattern frequencies."""

from pathlib import Path

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.data.task import Task
from cuelens.errors import InputError, check_choice, check_count, check_seed
from cuelens.io.task_file import load_task
from cuelens.io.text_tables import csv_bytes
from cuelens.io.writing import write_new
from cuelens.planning.sizes import session_length

OUTCOMES = ("sampled", "exact")
ORDERS = ("individual", "shared")
_MOST_PARTICIPANTS = 10_000  # each may get a file of their own


def schedule(
    task: Task | str | Path = "weather",
    *,
    participants: int = 1,
    trials: int | None = None,
    outcomes: str = "sampled",
    order: str = "individual",
    repeats: bool = True,
    counterbalance: bool = False,
    seed: int = 0,
) -> pd.DataFrame:
    """Make trial lists for a program that runs the task. A person's list does not depend on how many follow.

    Args:
        task: A preset's name, a task file or a task.
        participants: How many lists to make.
        trials: The length of each. By default, one pass through the deck.
        outcomes: "sampled" from each pattern's probability, or "exact" for the deck's own counts.
        order: "individual" to shuffle for each person, or "shared" for one order for all.
        repeats: Whether a pattern may follow itself.
        counterbalance: Whether the cards take turns, from person to person, in each of the task's roles.
        seed: The same seed gives the same lists.

    Returns:
        `trial`, `card1` and so on, and `outcome`; with several participants, `participant` too. With
        `counterbalance`, `roles` lists the role of card 1, card 2 and so on.
    """
    task = load_task(task)
    check_choice("kind of outcomes", outcomes, OUTCOMES)
    check_choice("order", order, ORDERS)
    length = session_length(task, trials)
    check_count("participants", participants, 1, min(_MOST_PARTICIPANTS, limits.STUDY_TRIALS // length))
    seed = check_seed(seed)
    digits = len(str(participants))

    tables = []
    for person in range(participants):
        rng = np.random.default_rng([seed, person if order == "individual" else 0])
        pattern, outcome = deal_trials(task, length, exact=outcomes == "exact", repeats=repeats, rng=rng)
        roles = latin_row(person if counterbalance else 0, len(task.cards))
        table = _trial_list(task, task.patterns[pattern][:, roles], outcome)
        if participants > 1:
            table.insert(0, "participant", f"{person + 1:0{digits}}")
        if counterbalance:
            table["roles"] = " ".join(str(role + 1) for role in roles)
        tables.append(table)
    return pd.concat(tables, ignore_index=True)


def write_schedule(table: pd.DataFrame, out: Path) -> list[Path]:
    """Write the result of `schedule`.

    Args:
        table: The trial lists.
        out: A CSV file for them all, or a folder for a file for each person.

    Returns:
        The files written.
    """
    if out.suffix.lower() == ".csv":
        return write_new({out: csv_bytes(table)})
    if "participant" not in table:
        table = table.assign(participant="1")
    files = {
        out / f"schedule_{participant}.csv": csv_bytes(rows.drop(columns="participant"))  # PsychoPy adds its own
        for participant, rows in table.groupby("participant")
    }
    return write_new(files)


def deal_trials(
    task: Task, trials: int, exact: bool, repeats: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Deal one session, with each pattern as near to its share of the deck as whole trials allow.

    Args:
        task: The deck.
        trials: The length of the session.
        exact: Whether each pattern has its expected number of each outcome. Otherwise they are sampled.
        repeats: Whether a pattern may follow itself.
        rng: The source of randomness.

    Returns:
        Each trial's row of `task.patterns`, and its outcome as 0 or 1.
    """
    counts = _apportion(task, trials, rng)
    if repeats:
        pattern = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    else:
        pattern = _shuffle_without_repeats(counts, rng)
    if exact:
        return pattern, _exact_outcomes(task, pattern, rng)
    return pattern, (rng.random(trials) < task.probabilities[pattern]).astype(int)


def latin_row(person: int, cards: int) -> np.ndarray:
    """A row of Williams' Latin square: in `cards` people, each card takes each place once. Row 0 is in order."""
    places = np.arange(cards)
    zigzag = np.where(places % 2, (places + 1) // 2, -(places // 2)) % cards  # 0, 1, -1, 2, -2, …
    relabelled = np.argsort(zigzag)  # so that the first row reads 0, 1, 2, …
    return relabelled[(zigzag + person) % cards]


def _trial_list(task: Task, cards: np.ndarray, outcome: np.ndarray) -> pd.DataFrame:
    """One person's table, from trials × cards and each trial's outcome as 0 or 1."""
    table = pd.DataFrame(cards.astype(np.int64), columns=task.card_columns)
    table.insert(0, "trial", np.arange(1, len(table) + 1))
    table["outcome"] = np.array(task.outcomes)[outcome]
    return table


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


def _shuffle_without_repeats(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """An order in which each pattern comes `counts` times, and never twice running."""
    n_trials = counts.sum()
    if 2 * counts.max() > n_trials + 1:
        raise InputError("One pattern makes up over half of the trials, so it must follow itself. Allow repeats.")
    remaining = counts.copy()
    order = np.empty(n_trials, int)
    for trial in range(n_trials):
        if 2 * remaining.max() > n_trials - trial:
            order[trial] = remaining.argmax()  # it needs every other trial from here on
        else:
            allowed = remaining.copy()
            if trial > 0:
                allowed[order[trial - 1]] = 0
            # Draw one of the allowed trials, so that a pattern's chance is in proportion to what is left of it.
            cumulative = np.cumsum(allowed)
            order[trial] = np.searchsorted(cumulative, rng.integers(cumulative[-1]), "right")
        remaining[order[trial]] -= 1
    return order
