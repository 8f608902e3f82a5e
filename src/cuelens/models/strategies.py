"""The strategies of Meeter et al.'s Table 1, derived by rule from the roles of a deck's cards."""

from dataclasses import dataclass

import numpy as np

from cuelens.data.task import Task, likelier_outcome
from cuelens.errors import NotEnoughData

CLUSTERS = ("random", "singleton", "intermediate", "optimal", "single_cue")
CONSISTENCY = 0.95
RANDOM = 0  # the first row of every table


@dataclass(frozen=True, eq=False)
class Strategies:
    names: tuple[str, ...]
    clusters: tuple[str, ...]
    answers: np.ndarray  # strategies × patterns: -1 the first outcome, 1 the second, 0 a guess
    expected_scores: np.ndarray  # S of someone who never errs; it ranks the strategies
    notes: tuple[str, ...]

    def chances(self, consistency: float) -> np.ndarray:
        """Strategies × patterns: the probability of answering with the second outcome."""
        return 0.5 + (consistency - 0.5) * self.answers


def derive_strategies(task: Task) -> Strategies:
    """Table 1's rows in its order. A rule that repeats an earlier one on this deck is left out."""
    strength, side = np.round(np.abs(task.marginals - 0.5), 9), likelier_outcome(task.marginals)
    strong = (side != 0) & np.array([strength[card] == strength[side == own].max() for card, own in enumerate(side)])
    shown, votes = task.patterns.sum(axis=1), task.patterns @ side.astype(int)
    majority = np.sign(votes)
    strong_cards_clash = (task.patterns @ (strong & (side < 0)) > 0) & (task.patterns @ (strong & (side > 0)) > 0)
    rules = [
        ("random", "random", 0 * majority),
        ("strong_singleton", "singleton", majority * ((shown == 1) & (task.patterns @ strong == 1))),
        ("singleton", "singleton", majority * (shown == 1)),
        ("singleton_prototypes", "intermediate", majority * (np.abs(votes) == shown)),
        ("two_versus_one", "intermediate", majority),
        ("all_but_two_strong", "optimal", task.optimal * ~strong_cards_clash),
        ("perfect", "optimal", task.optimal),
    ]
    roles = [
        f"{'strong' if is_strong else 'weak'}_{task.outcomes[int(own > 0)]}" for is_strong, own in zip(strong, side)
    ]
    for card in sorted(np.flatnonzero(side), key=lambda card: round(task.marginals[card], 9)):
        rivals = [other for other in np.flatnonzero(side) if roles[other] == roles[card]]
        name = roles[card] if len(rivals) == 1 else f"{roles[card]}_{task.cards[card]}"
        rules.append((name, "single_cue", side[card] * (2 * task.patterns[:, card] - 1)))

    # Of identical rules, "random" keeps its name, then "perfect", then the earliest.
    keepers: dict[bytes, str] = {}
    notes = []
    for name, _, answers in sorted(rules, key=lambda rule: rule[0] not in ("random", "perfect")):
        if (keeper := keepers.setdefault(answers.astype(np.int8).tobytes(), name)) != name:
            notes.append(f"The strategy {name} is left out: with this deck it is the same as {keeper}.")
    names, clusters, rows = zip(*(rule for rule in rules if rule[0] in keepers.values()))
    answers = np.array(rows, np.int8)
    scores = 0.5 + answers @ (task.frequencies * (task.probabilities - 0.5)) / task.trials
    return Strategies(names, clusters, answers, scores.round(12), tuple(notes))


def usable_strategies(task: Task) -> Strategies:
    strategies = derive_strategies(task)
    if len(strategies.names) < 2:
        raise NotEnoughData("No strategy can be derived for this deck: no card or pattern predicts an outcome.")
    return strategies
