"""A task: its cards, the patterns in its deck, their probabilities and the phases of a session."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

LEARNING = "learning"  # the phase of every trial, unless a task says otherwise
_RIDGE = 1e-6  # too slight to move an ordinary deck's validities; it keeps a deterministic deck's finite


@dataclass(frozen=True, eq=False)
class Phase:
    """A run of consecutive trials with one set of probabilities.

    Attributes:
        name: What the phase is called in tables.
        trials: Its length. The last phase runs to the end of a session, however long that is.
        probabilities: P(second outcome) for each pattern, or None for the deck's own.
    """

    name: str
    trials: int | None = None
    probabilities: np.ndarray | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """A deck of binary cards with two outcomes. Every probability is that of the second outcome.

    Attributes:
        name: The preset's or the task file's name.
        cards: The name of each card.
        outcomes: The names of the first and the second outcome.
        patterns: Patterns × cards, 1 where the pattern shows the card.
        frequencies: How many trials each pattern has in one pass through the deck.
        probabilities: P(second outcome) for each pattern.
        block: The number of trials in a block.
        experiment: The settings for running the task in a browser.
        phases: The phases of a session, in order.
    """

    name: str
    cards: tuple[str, ...]
    outcomes: tuple[str, str]
    patterns: np.ndarray
    frequencies: np.ndarray
    probabilities: np.ndarray
    block: int = 50
    experiment: dict[str, Any] = field(default_factory=dict)
    phases: tuple[Phase, ...] = (Phase(LEARNING),)

    def __repr__(self) -> str:
        return f"Task {self.name!r}: {len(self.cards)} cards, {len(self.patterns)} patterns, {self.trials} trials"

    @property
    def trials(self) -> int:
        """The number of trials in one pass through the deck."""
        return int(self.frequencies.sum())

    @property
    def card_columns(self) -> list[str]:
        """The cards' columns in a table of trials."""
        return card_columns(len(self.cards))

    @cached_property
    def marginals(self) -> np.ndarray:
        """P(second outcome | card present) for each card, over all the patterns that hold it."""
        second_outcomes = self.frequencies * self.probabilities
        return (second_outcomes @ self.patterns) / (self.frequencies @ self.patterns)

    @cached_property
    def validities(self) -> np.ndarray:
        """Each card's true weight in Speekenbrink et al.'s Eq. 1: the deck's logistic regression, with no intercept."""
        from scipy import optimize, special  # slow to import, and reading a file does not need them

        def score_equations(weights: np.ndarray) -> np.ndarray:
            residuals = self.probabilities - special.expit(self.patterns @ weights)
            return (self.frequencies * residuals) @ self.patterns - _RIDGE * weights

        return optimize.root(score_equations, np.zeros(len(self.cards)), method="lm").x

    @cached_property
    def optimal(self) -> np.ndarray:
        """For each pattern, the likelier outcome as -1 (first) or 1 (second); 0 where they are equally likely."""
        return likelier_outcome(self.probabilities)

    @cached_property
    def phase_probabilities(self) -> np.ndarray:
        """Phases × patterns: P(second outcome)."""
        rows = [self.probabilities if phase.probabilities is None else phase.probabilities for phase in self.phases]
        return np.array(rows, float)

    def phase_of_trial(self, trial: np.ndarray) -> np.ndarray:
        """The place in `phases` of each of these trial numbers, which start at 1."""
        phase = np.zeros(len(trial), np.int8)
        for last_trial in np.cumsum([each.trials or 0 for each in self.phases[:-1]]):
            phase += trial > last_trial
        return phase

    def find_patterns(self, codes: np.ndarray) -> np.ndarray:
        """The row in `patterns` of each code from `pattern_codes`, or -1 where the deck has no such pattern."""
        rows = np.full(2 ** len(self.cards), -1, np.int16)
        rows[pattern_codes(self.patterns)] = np.arange(len(self.patterns))
        return rows[codes]

    def deal(self, sessions: int, trials: int, rng: np.random.Generator) -> np.ndarray:
        """Sessions × trials rows of `patterns`: the deck shuffled for each session, and again whenever it runs out."""
        deck = np.repeat(np.arange(len(self.patterns)), self.frequencies)
        n_passes = int(np.ceil(trials / len(deck)))
        passes = np.tile(deck, (sessions, n_passes, 1))
        rng.permuted(passes, axis=2, out=passes)
        return passes.reshape(sessions, -1)[:, :trials].astype(np.int16)

    def settings(self) -> dict[str, Any]:
        """What a task file would hold. `make_task` turns it back into the task."""
        patterns = {
            "".join(map(str, pattern)): {"trials": int(frequency), "probability": float(probability)}
            for pattern, frequency, probability in zip(self.patterns, self.frequencies, self.probabilities)
        }
        return {
            "name": self.name,
            "cards": list(self.cards),
            "outcomes": list(self.outcomes),
            "block": self.block,
            "patterns": patterns,
            "experiment": self.experiment,
        }


def likelier_outcome(probabilities: np.ndarray) -> np.ndarray:
    """Which side of one half each probability is on, as -1, 0 or 1. Rounding error does not break a tie."""
    return np.sign(np.round(probabilities - 0.5, 9)).astype(np.int8)


def card_columns(count: int) -> list[str]:
    """card1, card2 and so on."""
    return [f"card{number}" for number in range(1, count + 1)]


def pattern_codes(cards: np.ndarray) -> np.ndarray:
    """Rows of 0 and 1 read as binary numbers, with card 1 as the highest bit."""
    codes = np.zeros(cards.shape[:-1], np.int16)
    for card in range(cards.shape[-1]):
        codes = 2 * codes + cards[..., card]
    return codes
