"""When each session took place, and how a factor that changes during a session cuts it into parts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.data.arrays import periods
from cuelens.data.study import Study
from cuelens.errors import InputError

_LONGEST_INTERLEAVED_RUN = 4  # the median run of one level, in trials. A random order gives 1 or 2, and blocks more
_ROW = "_row_in_study"


class Timeline(NamedTuple):
    """Where a design's sessions lie among those that were run. Each array has an entry for each of them.

    Attributes:
        label: The session that it is, or is part of, as the study names it.
        visit: Which of the person's whole sessions that is, from 0.
        period: Its place in the person's order, from 0. Interleaved parts share one.
        span: A number for the whole session or, if the phase is a factor, for that phase of it.
        trial: For each *row*, its trial in that span.
        changing: The factors that change during a session.
        interleaved: Those of them that change from trial to trial, and so have no order.
    """

    label: np.ndarray
    visit: np.ndarray
    period: np.ndarray
    span: np.ndarray
    trial: np.ndarray
    changing: tuple[str, ...] = ()
    interleaved: tuple[str, ...] = ()

    @classmethod
    def of(cls, study: Study) -> "Timeline":
        """For sessions that are whole."""
        visit = periods(study.person_of_session)
        return cls(study.sessions["session"].to_numpy(), visit, visit, np.arange(len(visit)), study.arrays.trial)


def split_by(study: Study, changing: tuple[str, ...]) -> tuple[Study, Timeline]:
    """Make a session of each level's trials in each session.

    Where the levels come in blocks, each one's trials are numbered from 1. Interleaved trials keep their numbers, so
    that a rare level and a common one meet in the same blocks.

    Args:
        study: The data.
        changing: Columns of the trials that change during a session.
    """
    for name in changing:
        if study.trials[name].nunique() > limits.GROUPS:
            raise InputError(
                f"{name!r} changes during a session and has over {limits.GROUPS} values, which is too many for a "
                "factor. Put its values into a few levels, in a new column."
            )
    interleaved = tuple(name for name in changing if name != "phase" and _is_interleaved(study, name))
    blocked = [name for name in changing if name not in interleaved]
    numbered = replace(study, trials=study.trials.assign(**{_ROW: np.arange(len(study.trials))}), _arrays=study.arrays)
    spans = _split(numbered, ["phase"] if "phase" in changing else [])
    blocks = _split(spans, [name for name in blocked if name != "phase"])
    parts = _split(blocks, list(interleaved))

    rows = parts.trials[_ROW].to_numpy()
    first_rows = parts.arrays.offsets[:-1]
    in_spans = np.argsort(spans.trials[_ROW].to_numpy())[rows]
    in_blocks = np.argsort(blocks.trials[_ROW].to_numpy())[rows]
    whole = Timeline.of(study)
    session = study.arrays.session_of_row[rows[first_rows]]
    timeline = Timeline(
        label=whole.label[session],
        visit=whole.visit[session],
        period=_periods(study, blocks, blocked)[blocks.arrays.session_of_row[in_blocks[first_rows]]],
        span=spans.arrays.session_of_row[in_spans[first_rows]],
        trial=spans.arrays.trial[in_spans],
        changing=changing,
        interleaved=interleaved,
    )
    trial = blocks.arrays.trial[in_blocks]
    trials = parts.trials.drop(columns=_ROW).assign(trial=trial.astype(np.int64))
    return replace(parts, trials=trials, _arrays=parts.arrays._replace(trial=trial)), timeline


def _split(study: Study, columns: list[str]) -> Study:
    if not columns:
        return study
    return study.split_sessions(study.trials.groupby(columns, dropna=False, observed=True).ngroup().to_numpy())


def _is_interleaved(study: Study, column: str) -> bool:
    level = pd.factorize(study.trials[column])[0]
    session = study.arrays.session_of_row[level >= 0]
    level = level[level >= 0]
    begins_run = (np.diff(session, prepend=-1) != 0) | (np.diff(level, prepend=-1) != 0)
    return bool(np.median(np.bincount(np.cumsum(begins_run) - 1)) <= _LONGEST_INTERLEAVED_RUN)


def _periods(study: Study, blocks: Study, columns: list[str]) -> np.ndarray:
    """Each part's place in its person's order. Stray trials without a level take no place of their own."""
    first_trials = blocks.trials.iloc[blocks.arrays.offsets[:-1]]
    has_level = pd.Series(first_trials[columns].notna().all(axis=1).to_numpy())
    session = study.arrays.session_of_row[first_trials[_ROW]]
    counts = has_level | ~has_level.groupby(session).transform("any")
    return np.maximum(counts.groupby(blocks.person_of_session).cumsum().to_numpy() - 1, 0)
