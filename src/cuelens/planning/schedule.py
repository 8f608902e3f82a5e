"""Trial lists with exact pattern frequencies."""

from pathlib import Path

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.data.task import Task
from cuelens.errors import InputError, check_choice, check_count, check_seed
from cuelens.io.export import csv_bytes, write_new
from cuelens.io.task_file import load_task
from cuelens.planning.simulation import session_length

OUTCOMES, ORDERS = ("sampled", "exact"), ("individual", "shared")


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
    """`trial`, `card1` and so on, and `outcome`; with several participants, `participant` too.

    Without `repeats`, no pattern follows itself. With `counterbalance`, the cards take turns in each of the task's
    roles, and `roles` lists the role of card 1, card 2 and so on. A person's list does not depend on how many follow.
    """
    deck, tables = load_task(task), []
    check_choice("kind of outcomes", outcomes, OUTCOMES)
    check_choice("order", order, ORDERS)
    length = session_length(deck, trials)
    for person in range(check_count("participants", participants, 1, min(10_000, limits.STUDY_TRIALS // length))):
        rng = np.random.default_rng([check_seed(seed), person * (order == "individual")])
        patterns, results = deal_trials(deck, length, outcomes == "exact", repeats, rng)
        roles = latin_row(person * counterbalance, len(deck.cards))
        table = pd.DataFrame(deck.patterns[patterns][:, roles].astype(np.int64), columns=deck.card_columns)
        table.insert(0, "trial", np.arange(1, length + 1))
        table["outcome"] = np.array(deck.outcomes)[results]
        if participants > 1:
            table.insert(0, "participant", f"{person + 1:0{len(str(participants))}}")
        tables.append(table.assign(roles=" ".join(map(str, roles + 1))) if counterbalance else table)
    return pd.concat(tables, ignore_index=True)


def write_schedule(table: pd.DataFrame, out: Path) -> list[Path]:
    """One CSV file or, in a folder, one for each person. `participant` is left out of those: PsychoPy has its own."""
    if out.suffix.lower() == ".csv":
        return write_new({out: csv_bytes(table)})
    people = table.groupby("participant") if "participant" in table else [("1", table)]
    return write_new(
        {
            out / f"schedule_{name}.csv": csv_bytes(own.drop(columns="participant", errors="ignore"))
            for name, own in people
        }
    )


def deal_trials(
    task: Task, trials: int, exact: bool, repeats: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's pattern and outcome. Where `trials` is not a whole number of decks, counts are as near as can be."""
    counts, remainders = np.divmod(task.frequencies * trials, task.trials)
    counts[np.lexsort((rng.random(len(counts)), -remainders))[: trials - counts.sum()]] += 1
    patterns = rng.permutation(np.repeat(np.arange(len(counts)), counts)) if repeats else _without_repeats(counts, rng)
    if not exact:
        return patterns, (rng.random(trials) < task.probabilities[patterns]).astype(int)
    outcomes = np.zeros(trials, int)
    for pattern, expected in enumerate(np.round(counts * task.probabilities, 9)):
        outcomes[rng.permutation(np.flatnonzero(patterns == pattern))[: int(expected + rng.random())]] = 1
    return patterns, outcomes


def _without_repeats(counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    left, order = counts.copy(), np.empty(counts.sum(), int)
    if 2 * left.max() > len(order) + 1:
        raise InputError("One pattern makes up over half of the trials, so it must follow itself. Allow repeats.")
    for trial in range(len(order)):
        if 2 * left.max() > len(order) - trial:  # it needs every other place from here on
            order[trial] = left.argmax()
        else:
            weights = np.cumsum(left * (np.arange(len(left)) != (order[trial - 1] if trial else -1)))
            order[trial] = np.searchsorted(weights, rng.integers(weights[-1]), "right")
        left[order[trial]] -= 1
    return order


def latin_row(person: int, cards: int) -> np.ndarray:
    """A row of Williams' Latin square: in `cards` people, each card takes each place once. Row 0 is in order."""
    places = np.arange(cards)
    zigzag = np.where(places % 2, (places + 1) // 2, -(places // 2)) % cards
    return np.argsort(zigzag)[(zigzag + person) % cards]
