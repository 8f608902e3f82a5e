"""The course of a session: the trials and ratings that are planned for it, and which of them comes next."""

from typing import Literal, TypedDict

import numpy as np

from cuelens.apps.experiment.settings import Settings
from cuelens.data.task import LEARNING, Task
from cuelens.io.session_tables import RatingRow, SessionRow, SessionTables, TrialRow
from cuelens.planning.schedule import deal_trials

_TEST = "test"


class TrialStep(TypedDict):
    """Show a trial.

    Attributes:
        trial: Its number, from 1.
        phase: "learning" or "test".
        cards: 1 for each card that is shown, in the task's order.
        outcome: 0 or 1 on a trial that is only watched. None where the person predicts, so the page cannot reveal it.
    """

    kind: Literal["trial"]
    trial: int
    phase: str
    cards: list[int]
    outcome: int | None


class RatingStep(TypedDict):
    """Ask for the rating of a `card` (from 1) after a `block`, on the `scale` "probability" or "importance"."""

    kind: Literal["rating"]
    block: int
    card: int
    scale: str


class FinishedStep(TypedDict):
    """Say that the session is over."""

    kind: Literal["finished"]


Step = TrialStep | RatingStep | FinishedStep  # sent to page/task.js as JSON


def plan_trials(task: Task, settings: Settings) -> list[TrialRow]:
    """Deal a new session's trials: those for learning, and then any test trials, which have no outcome."""
    rng = np.random.default_rng(settings.seed if settings.order == "shared" else None)
    exact = settings.outcomes == "exact"
    phase_lengths = {LEARNING: settings.learning_trials(task), _TEST: settings.test_trials}

    trials: list[TrialRow] = []
    for phase, length in phase_lengths.items():
        patterns, outcomes = deal_trials(task, length, exact, settings.repeats, rng)
        for pattern, outcome in zip(patterns, outcomes):
            bits = "".join(map(str, task.patterns[pattern]))
            shown_outcome = task.outcomes[outcome] if phase == LEARNING else None
            trials.append(TrialRow(len(trials) + 1, phase, bits, shown_outcome))
    return trials


def plan_ratings(task: Task, settings: Settings) -> list[RatingRow]:
    """A new session's empty ratings: one row for each card after each learning block, even a short last one."""
    if not settings.ratings:
        return []
    last_trial = settings.learning_trials(task)
    block_ends = [*range(task.block, last_trial, task.block), last_trial]
    return [
        RatingRow(block, trial, card)
        for block, trial in enumerate(block_ends, start=1)
        for card in range(1, len(task.cards) + 1)
    ]


def next_step(tables: SessionTables, session: SessionRow, task: Task, settings: Settings) -> Step:
    """What a session's page must show: any rating that is due, or else the next trial, or else the end."""
    trial = tables.next_trial(session)
    due = tables.unfinished_ratings(session, before_trial=None if trial is None else trial.trial)
    if due:
        return _first_rating(due, session.positions)
    if trial is None:
        return FinishedStep(kind="finished")

    is_watched = settings.version == "paired_associate" and trial.phase == LEARNING
    return TrialStep(
        kind="trial",
        trial=trial.trial,
        phase=trial.phase,
        cards=[int(bit) for bit in trial.pattern],
        outcome=outcome_number(task, trial.outcome) if is_watched else None,
    )


def outcome_number(task: Task, name: str | None) -> int | None:
    """The page's code for an outcome that the database holds by name: 0, 1 or None."""
    return None if name is None else task.outcomes.index(name)


def _first_rating(due: list[RatingRow], positions: list[int]) -> RatingStep:
    """After a block come all the probabilities and then all the importances, each from left to right."""

    def asking_order(rating: RatingRow) -> tuple[int, bool, int]:
        has_probability = rating.probability is not None
        return rating.block, has_probability, positions.index(rating.card - 1)

    first = min(due, key=asking_order)
    scale = "probability" if first.probability is None else "importance"
    return RatingStep(kind="rating", block=first.block, card=first.card, scale=scale)
