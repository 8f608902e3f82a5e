"""Lining a file's cards up with the task's, and refusing data that fit the task in no order."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from cuelens.data.study import session_labels
from cuelens.data.task import Task, pattern_codes
from cuelens.errors import listing
from cuelens.io.reading.card_orders import candidate_orders, choose_orders, order_log_likelihoods, outcome_probabilities
from cuelens.io.reading.presets import task_answers
from cuelens.io.reading.problems import Answer, Code, as_reading_error
from cuelens.io.reading.rows import TrialRows
from cuelens.io.reading.sessions import session_keys
from cuelens.io.reading.tally import Tally, observe_task, tally_trials

_ALPHA = 1e-6  # a study that did use the deck must practically never be refused
_OTHER_DECK = 0.005  # mean divergence, in nats a trial: probabilities off by about .04
_MIRROR_TOLERANCE = 0.02  # the weather deck's cards mirror each other only roughly
_REMEDY = (
    'Describe your deck in a task file (--task my_task.toml), or use task="observed" to estimate it from the data.'
)


class Alignment(NamedTuple):
    """A file's trials in the terms of a task.

    Attributes:
        task: The deck, as given or as estimated.
        pattern: For each trial, its row in `task.patterns`.
        card_orders: Sessions × cards: the file's card at each of the task's positions, from 0.
        notes: Lines for the account.
    """

    task: Task
    pattern: np.ndarray
    card_orders: np.ndarray
    notes: list[str]


def line_up(rows: TrialRows, task: Task | None, *, may_reorder: bool) -> Alignment:
    """Find each session's order of cards, and check the trials against the deck in that order.

    Args:
        rows: The trials, decoded and in order.
        task: The deck, or None to estimate it from the data, with the cards as they are.
        may_reorder: Whether other orders than the file's are tried.
    """
    tally = tally_trials(rows)
    orders = candidate_orders(task, tally) if task and may_reorder else np.array([range(rows.n_cards)])
    if task is None:
        with as_reading_error(Code.DECK_NOT_OBSERVABLE, rows.sheets[0].file):
            task = observe_task(tally, rows.outcome_names)
    deck_rows_by_order = task.find_patterns(pattern_codes(tally.patterns[:, orders])).T
    choice = choose_orders(order_log_likelihoods(task, tally, deck_rows_by_order), tally.independent)
    deck_rows = deck_rows_by_order[choice.order]  # sessions × the tally's patterns
    pattern = deck_rows[rows.session, tally.pattern_of_row]

    _refuse_foreign_patterns(rows, task, tally, pattern < 0)
    _refuse_other_deck(rows, task, tally, deck_rows)
    rows.refuse(
        choice.doubtful[rows.session],
        Code.UNCERTAIN_CARD_ORDER,
        "the order of the cards differs between sessions, and this one is too short to show its own. Leave it out "
        "under [drop] in a mapping, or put the cards in the task's order and set line_up_cards = false.",
    )
    if rows.outcome_coding_assumed and choice.order.any():
        _refuse_mirrored_orders(rows, task, orders[np.unique(choice.order)])

    labels = session_labels(session_keys(rows)).to_numpy()
    notes = _note_odd_sessions(task, tally, deck_rows, labels) + _note_reordering(orders, choice.order, labels)
    return Alignment(task, pattern, orders[choice.order], notes)


def _refuse_foreign_patterns(rows: TrialRows, task: Task, tally: Tally, foreign: np.ndarray) -> None:
    if foreign.any():
        bits = tally.pattern_names[tally.pattern_of_row[foreign.argmax()]]
        text = f"the pattern {bits} is not in the task {task.name!r}. Correct the row if it is a slip. {_REMEDY}"
        raise rows.error(foreign, Code.PATTERN_NOT_IN_TASK, text, task_answers(rows.n_cards, task))


def _deviance(first: np.ndarray, second: np.ndarray, p_second: np.ndarray) -> np.ndarray:
    """The G statistic of counts of the two outcomes against their probabilities, summed over the last axis."""
    total = np.maximum(first + second, 1)
    terms = xlogy(first, first / total / (1 - p_second)) + xlogy(second, second / total / p_second)
    return 2 * terms.sum(axis=-1)


def _refuse_other_deck(rows: TrialRows, task: Task, tally: Tally, deck_rows: np.ndarray) -> None:
    """Refuse a study whose outcomes differ from the task's both surely, by a G test, and by enough to matter."""
    n_patterns = len(task.patterns)
    # A row of -1 has no trials by this stage, so it can be counted anywhere.
    pooled_rows = deck_rows[tally.independent].clip(0).ravel()
    first = np.bincount(pooled_rows, tally.first[tally.independent].ravel(), n_patterns)
    second = np.bincount(pooled_rows, tally.second[tally.independent].ravel(), n_patterns)
    deviance = _deviance(first, second, outcome_probabilities(task, np.arange(n_patterns)))
    is_sure = chdtrc(n_patterns, deviance) < _ALPHA
    is_large = deviance / 2 > _OTHER_DECK * (first + second).sum()
    if not (is_sure and is_large):
        return

    answers = task_answers(rows.n_cards, task)
    has_both_outcomes = np.minimum(first, second) > 0
    if has_both_outcomes[task.optimal != 0].any():
        code = Code.OUTCOMES_DO_NOT_FIT_TASK
        text = f"the outcomes fit no order of the cards of the task {task.name!r}. {_REMEDY}"
    else:
        code = Code.OUTCOMES_NEVER_VARY
        text = (
            "each pattern always has the same outcome, so the file seems to hold the likelier outcome "
            "(or correctness by it), not the one shown. Name the column of the outcome shown under [columns] "
            f"in a mapping. If your task is deterministic: {_REMEDY}"
        )
        answers = rows.layouts[0].answers_for("outcome") + answers
    sheet, row = rows.locate(0)
    raise sheet.error(code, text, part=f"row {row} onwards", row=row, answers=answers)


def _refuse_mirrored_orders(rows: TrialRows, task: Task, orders: np.ndarray) -> None:
    """In a symmetric deck, reversed cards look just like outcomes whose 0 and 1 are the other way round."""
    if not any(np.allclose(task.marginals[order], 1 - task.marginals, atol=_MIRROR_TOLERANCE) for order in orders):
        return
    first, second = task.outcomes
    sheet, row = rows.locate(0)
    raise sheet.error(
        Code.CARDS_OR_OUTCOMES_REVERSED,
        f"either the cards are reversed, or the outcome 1 means {first}. Say what 0 and 1 mean under [outcome] "
        f'in a mapping, such as 0 = "{first}" and 1 = "{second}".',
        row=row,
        answers=[
            Answer(f"1 is {first}", {"outcome": {"0": second, "1": first}}),
            Answer(f"1 is {second}", {"outcome": {"0": first, "1": second}}),
        ],
    )


def _note_odd_sessions(task: Task, tally: Tally, deck_rows: np.ndarray, labels: np.ndarray) -> list[str]:
    """A G test of each session's outcomes, with Bonferroni's correction."""
    deviance = _deviance(tally.first, tally.second, outcome_probabilities(task, deck_rows))
    odd = chdtrc(len(task.patterns), deviance) < _ALPHA / len(labels)
    if not odd.any():
        return []
    return [f"Check the outcomes of {listing(labels[odd])}: they are far from the task's probabilities."]


def _note_reordering(orders: np.ndarray, chosen: np.ndarray, labels: np.ndarray) -> list[str]:
    notes = []
    for number in np.unique(chosen[chosen > 0]):
        whose = "everyone" if (chosen == number).all() else listing(labels[chosen == number])
        notes.append(
            f"The cards are reordered to match the task for {whose}: "
            f"the task's cards 1 to {orders.shape[1]} are the file's {listing(orders[number] + 1)}."
        )
    return notes
