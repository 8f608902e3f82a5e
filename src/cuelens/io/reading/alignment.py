"""Lining a file's cards up with the task's, from the outcomes and the frequencies of the patterns."""

from itertools import permutations

import numpy as np
from scipy.special import chdtrc, logsumexp, xlogy

from cuelens.data.task import Task, pattern_codes
from cuelens.errors import InputError, listing
from cuelens.io.reading.outcome_coding import Signals
from cuelens.io.reading.rows import Rows
from cuelens.io.task_file import make_task

_PROOF = np.log(1e5)  # the log-likelihood ratio that a reordering needs, beyond its share of chance
_FREQUENCY_EVIDENCE = 10.0  # the most that frequencies count either way, as a session may stray from them
_IMPOSSIBLE = -30.0  # for a trial whose pattern is not in the deck
_OTHER_DECK = 0.005  # mean divergence, in nats a trial: probabilities off by about .04
_REMEDY = (
    'Describe your deck in a task file (--task my_task.toml), or use task="observed" to estimate it from the data.'
)


class Tally:
    """Sessions × patterns seen × (no outcome, first, second)."""

    def __init__(self, session: np.ndarray, codes: np.ndarray, outcome: np.ndarray, cards: int) -> None:
        seen = np.bincount(codes, minlength=2**cards) > 0
        self.codes = np.flatnonzero(seen)
        self.bits = (self.codes[:, None] >> np.arange(cards)[::-1]) & 1
        self.column = (np.cumsum(seen) - 1)[codes]
        shape = (session[-1] + 1, len(self.codes), 3)
        self.counts = np.bincount(
            (session * shape[1] + self.column) * 3 + outcome + 1, minlength=np.prod(shape)
        ).reshape(shape)
        # Sessions that share one list of trials are one piece of evidence: the longest stands for them.
        lengths = self.counts.sum(axis=(1, 2))
        openings = codes[(np.cumsum(lengths) - lengths)[:, None] + np.minimum(np.arange(6), lengths[:, None] - 1)]
        longest_first = np.argsort(-lengths, kind="stable")
        self.independent = longest_first[np.unique(openings[longest_first], axis=0, return_index=True)[1]]


def observe_task(tally: Tally, outcomes: tuple[str, str]) -> Task:
    """The deck that the data show, at the length of a typical session."""
    total = tally.counts.sum(axis=0)
    trials = np.maximum(np.round(total.sum(axis=1) / total.sum() * np.median(tally.counts.sum(axis=(1, 2)))), 1)
    patterns = {
        "".join(map(str, bits)): {
            "trials": int(count),
            "probability": float(second / (first + second)) if first + second else 0.5,
        }
        for bits, count, (_, first, second) in zip(tally.bits, trials, total)
    }
    return make_task({"name": "observed", "outcomes": list(outcomes), "patterns": patterns})


def line_up(
    rows: Rows, task: Task, tally: Tally, session: np.ndarray, signals: Signals, labels: list[str], reorder: bool
) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's row in `task.patterns`, and for each session the file's card at each of the task's places."""
    orders = _candidate_orders(task, tally) if reorder else np.arange(len(task.cards))[None]
    found = task.find_patterns(pattern_codes(tally.bits[:, orders])).T  # orders × patterns seen
    chances = np.where(found >= 0, task.probabilities[found], 0.5).clip(1e-3, 1 - 1e-3)
    fits = _log_likelihoods(task, tally, found, chances)
    chosen, doubtful = _choose(fits, tally.independent)
    pattern = found[chosen[session], tally.column] if chosen.any() else found[0][tally.column]
    rows.refuse(
        pattern < 0,
        lambda row: (
            f"the pattern {''.join(map(str, tally.bits[tally.column[row]]))} is not in the task {task.name!r}. "
            f"Correct the row if it is a slip. {_REMEDY}"
        ),
    )
    _check_fit(rows, task, tally, found[chosen], chances[chosen], labels)
    rows.refuse(
        doubtful[session],
        "the order of the cards differs between sessions, and this one is too short to show its own. Leave it out "
        "under [drop] in a mapping, or put the cards in the task's order and set line_up_cards = false.",
    )
    if signals.assumed and chosen.any() and _could_be_inverted(task, orders[np.unique(chosen)]):
        raise InputError(
            f"{rows.where(0)}: either the cards are reversed, or the outcome 1 means {task.outcomes[0]}. Say what 0 "
            f'and 1 mean under [outcome] in a mapping, such as 0 = "{task.outcomes[0]}" and 1 = "{task.outcomes[1]}".'
        )
    for order in np.unique(chosen[chosen > 0]):
        whose = "everyone" if (chosen == order).all() else listing(np.array(labels)[chosen == order])
        rows.account.append(
            f"The cards are reordered to match the task for {whose}: "
            f"the task's cards 1 to {len(task.cards)} are the file's {listing(orders[order] + 1)}."
        )
    return pattern, orders[chosen]


def _candidate_orders(task: Task, tally: Tally) -> np.ndarray:
    """The file's order first, and one of each set of orders that the deck cannot tell apart."""
    cards = np.arange(len(task.cards))
    if len(cards) <= 6:
        orders = np.array(list(permutations(cards)))
    else:
        first, second = (tally.counts[..., side].sum(axis=0) @ tally.bits for side in (1, 2))
        by_marginals = np.argsort((second + 0.5) / (first + second + 1))[np.argsort(np.argsort(task.marginals))]
        orders = np.array([cards, cards[::-1], by_marginals])
    decks: dict[frozenset, np.ndarray] = {}
    for order in orders:
        codes = pattern_codes(task.patterns[:, np.argsort(order)])
        decks.setdefault(
            frozenset(zip(codes.tolist(), task.frequencies.tolist(), task.probabilities.round(9).tolist())), order
        )
    return np.array(list(decks.values()))


def _log_likelihoods(task: Task, tally: Tally, found: np.ndarray, chances: np.ndarray) -> np.ndarray:
    """Sessions × orders."""
    shown = tally.counts.sum(axis=2).astype(float)
    own = xlogy(shown, shown / shown.sum(axis=1, keepdims=True)).sum(axis=1, keepdims=True)
    shortfall = own - shown @ np.log(task.frequencies[found] / task.trials).T
    frequencies = np.where(np.abs(shortfall) < 1e-6, _FREQUENCY_EVIDENCE, -shortfall.clip(0, _FREQUENCY_EVIDENCE))
    outcomes = tally.counts[..., 1] @ np.log(1 - chances).T + tally.counts[..., 2] @ np.log(chances).T
    return frequencies + outcomes + _IMPOSSIBLE * shown @ (found < 0).T


def _choose(fits: np.ndarray, independent: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The simplest story that the evidence allows: the file's order, one other for all, or a mixture of orders."""
    sessions, orders = fits.shape
    evidence = fits[independent] - fits[independent, :1]
    common = evidence.sum(axis=0).argmax()
    if evidence[:, common].sum() < _PROOF + np.log(orders):
        common = 0
    likelihoods, shares = np.exp(evidence - evidence.max(axis=1, keepdims=True)), np.full(orders, 1 / orders)
    for _ in range(30):
        shares *= (1 / (likelihoods @ shares)) @ likelihoods / len(evidence)
    gain = logsumexp(evidence, b=shares, axis=1).sum() - evidence[:, common].sum()
    outlier = (fits.max(axis=1) - fits[:, common]).max() > _PROOF + np.log(orders * sessions)
    if not outlier and gain < _PROOF + np.log(orders) * (shares * len(evidence) > 0.5).sum():
        return np.full(sessions, common), np.zeros(sessions, bool)
    beliefs = fits + np.log(shares + 1e-3 / (orders * sessions))
    return beliefs.argmax(axis=1), beliefs.max(axis=1) - logsumexp(beliefs, axis=1) < np.log(0.9)


def _could_be_inverted(task: Task, orders: np.ndarray) -> bool:
    return any(np.allclose(task.marginals[order], 1 - task.marginals, atol=0.02) for order in orders)


def _check_fit(rows: Rows, task: Task, tally: Tally, found: np.ndarray, chances: np.ndarray, labels: list[str]) -> None:
    """G tests of the outcomes against the task's probabilities: of the study, and of each session."""

    def deviance(first: np.ndarray, second: np.ndarray, chance: np.ndarray) -> np.ndarray:
        total = np.maximum(first + second, 1)
        return 2 * (xlogy(first, first / total / (1 - chance)) + xlogy(second, second / total / chance)).sum(axis=-1)

    kept, patterns = tally.independent, len(task.patterns)
    first, second = (
        np.bincount(found[kept].clip(0).ravel(), tally.counts[kept, :, side].ravel(), patterns) for side in (1, 2)
    )
    misfit = deviance(first, second, task.probabilities.clip(1e-3, 1 - 1e-3))
    if chdtrc(patterns, misfit) < 1e-6 and misfit / 2 > _OTHER_DECK * (first + second).sum():
        if not np.minimum(first, second)[task.optimal != 0].any():
            raise InputError(
                f"{rows.where(0)} onwards: each pattern always has the same outcome, so the file seems to hold the "
                "likelier outcome (or correctness by it), not the one shown. "
                "Name the column of the outcome shown under "
                f"[columns] in a mapping. If your task is deterministic: {_REMEDY}"
            )
        raise InputError(
            f"{rows.where(0)} onwards: the outcomes fit no order of the cards of the task {task.name!r}. {_REMEDY}"
        )
    odd = chdtrc(patterns, deviance(tally.counts[..., 1], tally.counts[..., 2], chances)) < 1e-6 / len(labels)
    if odd.any():
        rows.account.append(
            f"Check the outcomes of {listing(np.array(labels)[odd])}: they are far from the task's probabilities."
        )
