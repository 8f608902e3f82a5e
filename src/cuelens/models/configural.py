"""Learners that remember whole patterns."""

import numpy as np

from cuelens.data.task import Task
from cuelens.models.associative import Cards
from cuelens.models.learner import Learner, Parameter
from cuelens.models.maths import exp, log, logistic


def blank_patterns(task: Task) -> np.ndarray:
    return np.zeros(len(task.patterns))


def recall_pattern(weights: np.ndarray, pattern: int) -> float:
    return weights[pattern]


def learn_pattern(weights: np.ndarray, pattern: int, outcome: float, rate: float) -> None:
    """Speekenbrink et al.'s Eq. 3 with a weight for each pattern, so that nothing carries over between patterns."""
    weights[pattern] += rate * (outcome - logistic(weights[pattern]))


PATTERNS = Learner("patterns", blank_patterns, recall_pattern, learn_pattern, {"rate": Parameter(0, 4, 0.5)}, grid=32)


def no_exemplars(task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Each pattern's summed similarity to the exemplars of each outcome. From 1, so that people begin by guessing."""
    return np.ones(2 * len(task.patterns)), task.patterns


def similarity_ratio(sums: np.ndarray, pattern: int) -> float:
    """Nosofsky's (1986) generalised context model. `scaling` is its response exponent."""
    return log(sums[2 * pattern + 1] / sums[2 * pattern])


def store_exemplar(sums: np.ndarray, cards: Cards, tables: np.ndarray, outcome: float, sensitivity: float) -> None:
    """Similarity falls exponentially with the number of cards in which two patterns differ."""
    mismatch = exp(-sensitivity)
    for other in range(len(tables)):
        similarity = 1.0
        for card in range(len(cards)):
            similarity *= 1.0 if cards[card] == tables[other, card] else mismatch
        sums[2 * other] += similarity * (1 - outcome)
        sums[2 * other + 1] += similarity * outcome


EXEMPLAR = Learner(
    "exemplar", no_exemplars, similarity_ratio, store_exemplar, {"sensitivity": Parameter(0, 10, 1.5)}, grid=32
)
