"""Which trials can show how someone answers: those that asked for a response, under the right probabilities."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens.analyses.measures import mean_scores
from cuelens.analyses.omissions import naming
from cuelens.data.arrays import TrialArrays
from cuelens.data.design import Design
from cuelens.data.study import Study, check_study
from cuelens.errors import NotEnoughData, listing

_ONE_PHASE = 'To analyse one phase alone, use study.select(phase="{}").'


class Spans(NamedTuple):
    """The unbroken runs of counted trials. No window, and no switch, reaches from one into another.

    Attributes:
        arrays: The trials, with each span as a session that begins at trial 1. `restarts` marks a novice's.
        rows: Each of their rows in the study.
        session: Each span's session in the study.
        skipped: For each span, what turns its trial numbers into the session's.
        n_sessions: The study's.
    """

    arrays: TrialArrays
    rows: np.ndarray
    session: np.ndarray
    skipped: np.ndarray
    n_sessions: int

    @classmethod
    def of(cls, arrays: TrialArrays, counted: np.ndarray) -> "Spans":
        """Cut the trials into spans, given whether each row counts."""
        rows = np.flatnonzero(counted)
        if not len(rows):
            raise NotEnoughData("No trial with a response is left to analyse.")
        begins_span = np.diff(counted, prepend=False)
        begins_span[arrays.offsets[:-1]] = True
        first_rows = np.flatnonzero(begins_span & counted)
        session = np.searchsorted(arrays.offsets, first_rows, "right") - 1
        skipped = np.where(_opens_session(arrays, first_rows), 0, arrays.trial[first_rows] - 1)
        spans = arrays
        if len(rows) < len(counted) or skipped.any():
            spans = arrays.take_rows(rows, np.append(np.searchsorted(rows, first_rows), len(rows)))
            spans = spans._replace(trial=(spans.trial - skipped[spans.session_of_row]).astype(np.int32))
        return cls(spans._replace(restarts=is_novice(arrays, first_rows)), rows, session, skipped, arrays.n_sessions)

    def table(self, study: Study, span: np.ndarray, **trials: np.ndarray) -> pd.DataFrame:
        """A tidy table of results, given each row's span and some columns of trial numbers within it."""
        in_session = {name: trial + self.skipped[span] for name, trial in trials.items()}
        return study.table(self.session[span], **in_session)

    def sum_by_session(self, values: np.ndarray) -> np.ndarray:
        """Each session's sum of a value for each span, or NaN if it has none."""
        has_span = np.bincount(self.session, minlength=self.n_sessions) > 0
        return np.where(has_span, np.bincount(self.session, values, self.n_sessions), np.nan)


def is_novice(arrays: TrialArrays, rows: np.ndarray) -> np.ndarray:
    """Whether each of these rows is where a person meets the task, with nothing learned yet."""
    return _opens_session(arrays, rows) & arrays.restarts[np.searchsorted(arrays.offsets, rows, "right") - 1]


def _opens_session(arrays: TrialArrays, rows: np.ndarray) -> np.ndarray:
    # A file may leave out the trials that were only watched, so that a session's first row is in a later phase.
    follows_a_phase = (arrays.trial[rows] > 1) & (arrays.phase[rows] > arrays.phase.min())
    return np.isin(rows, arrays.offsets[:-1]) & ~follows_a_phase


def counted_rows(design: Design) -> np.ndarray:
    """Whether each trial asked for a response, within the phases and the trials that the design is cut to."""
    study = design.study
    counted = study.arrays.asked & ~_in_phases(study, design.unshared_phases)
    if design.horizon is not None:
        counted &= study.arrays.trial <= design.horizon
    return counted


def strategy_rows(design: Design) -> np.ndarray:
    """Those of `counted_rows` that have the deck's probabilities, by which the strategies are defined."""
    return counted_rows(design) & ~_in_phases(design.study, changed_phases(design.study))


def changed_phases(study: Study) -> tuple[str, ...]:
    """The phases whose probabilities are not the deck's, such as a reversal."""
    if not study.task.has_phases:
        return ()
    arrays = study.arrays
    changed = np.bincount(arrays.phase, ~np.isclose(arrays.probability, study.task.probabilities[arrays.pattern]))
    return tuple(name for name, code in study.phases.items() if changed[code])


def curve_of_session(design: Design) -> np.ndarray:
    """The mean curve of weights that each session belongs to: its group's.

    Where a group's sessions end under different probabilities, as when session 2 is reversed, their weights would
    cancel. Each curve is then of one group and one last phase, as in "control, reversal".
    """
    study = design.study
    groups = pd.Series(design.group_of_person[study.person_of_session])
    last_phase = study.trials["phase"].iloc[study.arrays.offsets[1:] - 1].reset_index(drop=True)
    changed = last_phase.where(last_phase.isin(changed_phases(study)), "")
    if changed.groupby(groups).nunique().max() == 1:
        return groups.to_numpy()
    return (groups + ", " + last_phase).to_numpy()


def on_deck(study: Study) -> Study:
    """The study without its responses in `changed_phases`."""
    check_study(study)
    changed = changed_phases(study)
    if not changed:
        return study
    kept = ~_in_phases(study, changed)
    if not study.arrays.answered[kept].any():
        raise NotEnoughData(f"No response was given under the deck's probabilities. {_ONE_PHASE.format(changed[0])}")
    return study.answered_only(kept)


def phases_differ(design: Design) -> bool:
    """Whether some groups, or conditions, only watched a phase that others answered."""
    try:
        return design.in_shared_phases is not design
    except NotEnoughData:  # they have none in common
        return True


def comparable_scores(design: Design) -> np.ndarray:
    """Each person's score in the phases that all answered."""
    shared = design.in_shared_phases
    return shared.by_person(mean_scores(shared.study.arrays))


def notes_on_people(design: Design) -> tuple[str, ...]:
    """Who is in no group mean, and why."""
    stopped = np.bincount(design.study.person_of_session, design.too_few_answers) > 0
    notes = [naming(design, stopped, "A session with under a third of the usual answers is in no test or group mean")]
    if design.ungrouped:
        notes.append(f"Without a value of {design.grouping.name}, and so left out: {listing(design.ungrouped)}.")
    return tuple(note for note in notes if note)


def notes_on_responses(design: Design) -> tuple[str, ...]:
    """`notes_on_people`, and a warning where people's own results rest on different phases."""
    if not phases_differ(design):
        return notes_on_people(design)
    warning = (
        "Some only watched a phase that others answered. A person's own results rest on all their responses, so do "
        "not compare those between groups. Tests use only the phases that all answered."
    )
    return (warning, *notes_on_people(design))


def notes_on_deck(study: Study) -> tuple[str, ...]:
    """What `on_deck` leaves out."""
    changed = changed_phases(study)
    if not changed:
        return ()
    return (
        f"Strategies are defined by the deck's probabilities, so this leaves out the {listing(changed)} phase, "
        f"which has others. {_ONE_PHASE.format(changed[0])}",
    )


def notes_on_strategies(design: Design) -> tuple[str, ...]:
    """`notes_on_deck` and `notes_on_responses`."""
    return (*notes_on_deck(design.study), *notes_on_responses(design))


def _in_phases(study: Study, names: tuple[str, ...]) -> np.ndarray:
    inside = np.zeros(len(study.arrays.phase), bool)
    for name in names:
        inside |= study.arrays.phase == study.phases[name]
    return inside
