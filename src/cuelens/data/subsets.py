"""Cutting sessions up: down to one phase, or into a session for each condition that they hold."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens.data.arrays import TrialArrays
from cuelens.data.tidy import KEYS, RATING_COLUMNS, find_sessions


class Tables(NamedTuple):
    trials: pd.DataFrame
    arrays: TrialArrays
    ratings: pd.DataFrame


def keep_rows(trials: pd.DataFrame, arrays: TrialArrays, ratings: pd.DataFrame, kept: np.ndarray) -> Tables:
    """Keep some trials, numbered as if the others had never been, and the ratings that follow them."""
    session = arrays.session_of_row
    # A dropped row takes with it any trials just before it that the file lacks.
    steps = np.diff(arrays.trial, prepend=0)
    steps[arrays.offsets[:-1]] = arrays.trial[arrays.offsets[:-1]]
    dropped = steps * ~kept
    dropped_so_far = np.cumsum(dropped)
    dropped_earlier = (dropped_so_far - dropped)[arrays.offsets[:-1]]  # in earlier sessions
    trial = arrays.trial - (dropped_so_far - dropped_earlier[session])
    rows = np.flatnonzero(kept)
    new_trials, new_arrays = _take(trials, arrays, rows, session[rows], trial[rows])
    if len(ratings):
        rated_session = find_sessions(trials.iloc[arrays.offsets[:-1]], ratings)
        row = arrays.rows_after(rated_session, ratings["trial"].to_numpy()) - 1
        row = np.maximum(row, arrays.offsets[rated_session])  # a rating before the first trial goes with that trial
        ratings = ratings.assign(trial=ratings["trial"] - (arrays.trial - trial)[row])[kept[row]]
    return Tables(new_trials, new_arrays, ratings.reset_index(drop=True))


def split_sessions(trials: pd.DataFrame, arrays: TrialArrays, level: np.ndarray) -> Tables:
    """Make a session of each level's trials in each session. They are numbered 1, 2, … as they begin, by person."""
    parts = pd.DataFrame({"session": arrays.session_of_row, "level": level}).groupby(["session", "level"], sort=False)
    part = parts.ngroup().to_numpy()
    rows = np.argsort(part, kind="stable")
    new_trials, new_arrays = _take(trials, arrays, rows, part[rows], parts.cumcount().to_numpy()[rows] + 1)
    number = new_trials[KEYS].iloc[new_arrays.offsets[:-1]].groupby("participant").cumcount().to_numpy() + 1
    new_trials["session"] = number.repeat(new_arrays.lengths)
    return Tables(new_trials, new_arrays, pd.DataFrame(columns=RATING_COLUMNS))


def _take(
    trials: pd.DataFrame, arrays: TrialArrays, rows: np.ndarray, session: np.ndarray, trial: np.ndarray
) -> tuple[pd.DataFrame, TrialArrays]:
    """These rows, given the session and the new trial number of each."""
    offsets = np.append(np.flatnonzero(np.diff(session, prepend=-1)), len(rows))
    table = trials.iloc[rows].reset_index(drop=True).assign(trial=trial.astype(np.int64))
    return table, arrays.take_rows(rows, offsets)._replace(trial=trial.astype(np.int32))
