"""Each card's weight on each trial, as learned from the responses and from the outcomes."""

import numpy as np
import pandas as pd

from cuelens.data.arrays import TrialArrays
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData
from cuelens.inference.engine import Engine
from cuelens.models.associative import DELTA, FIXED_RATES

SOURCES = ("utilization", "ideal")


def teaching_signals(arrays: TrialArrays) -> dict[str, TrialArrays]:
    """For each source, the trials with what it learns from as their outcome: the responses, or the outcomes."""
    return {"utilization": arrays._replace(outcome=arrays.response), "ideal": arrays}


def weight_paths(study: Study, rate: float, after: bool) -> dict[str, np.ndarray]:
    """Run the delta rule (Speekenbrink et al., Eq. 3) on the responses and on the outcomes.

    Args:
        study: The data.
        rate: The learning rate.
        after: Give each trial's weights from after its feedback, and not from before.

    Returns:
        Trials × cards, for each of `SOURCES`.
    """
    engine = Engine(DELTA, study.task, peek=after)
    rate_and_scaling = np.array([rate, 1.0])
    paths = {}
    for source, arrays in teaching_signals(study.arrays).items():
        _, paths[source] = engine.trace(arrays, rate_and_scaling)
    return paths


def weight_table(study: Study, rows: np.ndarray, paths: dict[str, np.ndarray]) -> pd.DataFrame:
    """A tidy table with a row for each card on each of these rows of the trials, given rows × cards for each source."""
    n_cards = len(study.task.cards)
    return study.table(
        study.arrays.session_of_row[rows].repeat(n_cards),
        trial=study.arrays.trial[rows].astype(np.int64).repeat(n_cards),
        card=np.tile(np.arange(1, n_cards + 1), len(rows)),
        **{source: path.ravel() for source, path in paths.items()},
    )


def rated_weights(study: Study, scale: str) -> pd.DataFrame:
    """The ratings on one scale, each with its card's weights after the trial that the rating follows."""
    ratings = study.ratings.dropna(subset=scale).reset_index(drop=True)
    if ratings.empty:
        raise NotEnoughData(f"There are no {scale} ratings. Give a table of ratings.")
    session = study.find_sessions(ratings)
    row = study.arrays.rows_after(session, ratings["trial"].to_numpy()) - 1
    after_a_trial = row >= study.arrays.offsets[session]  # before the first, all weights are 0
    card = ratings["card"].to_numpy() - 1
    paths = weight_paths(study, FIXED_RATES["delta"], after=True)
    return ratings.assign(**{source: np.where(after_a_trial, path[row, card], 0.0) for source, path in paths.items()})
