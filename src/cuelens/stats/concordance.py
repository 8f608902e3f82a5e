"""Counting concordant pairs, from which Goodman and Kruskal's gamma follows."""

import numpy as np

from cuelens.stats.inference import ratio


def concordance(unit: np.ndarray, prediction: np.ndarray, positive: np.ndarray, n_units: int) -> np.ndarray:
    """C / (C + D) in each unit, over all pairs of a positive and a negative row. Gamma is twice this, less one.

    A pair is concordant (C) if its positive row has the higher prediction, and discordant (D) if it has the lower.

    Args:
        unit: Each row's unit, such as its session, from 0.
        prediction: Each row's predicted probability.
        positive: Whether the predicted event happened on each row.
        n_units: The number of units.

    Returns:
        A value for each unit, or NaN where it has no pair with different predictions.
    """
    if not len(unit):
        return np.full(n_units, np.nan)
    # Halved, a probability stays short of the next unit, so one sort orders the rows by unit and then by prediction.
    positions = unit + np.round(prediction, 9) / 2
    order = np.argsort(positions)
    tie_starts = np.flatnonzero(np.diff(positions[order], prepend=-1))
    unit_of_tie = unit[order][tie_starts]
    positives = np.add.reduceat(positive[order], tie_starts, dtype=np.int64)
    negatives = np.add.reduceat(~positive[order], tie_starts, dtype=np.int64)

    concordant = np.bincount(unit_of_tie, positives * _count_below(negatives, unit_of_tie), n_units)
    discordant = np.bincount(unit_of_tie, negatives * _count_below(positives, unit_of_tie), n_units)
    return ratio(concordant, concordant + discordant)


def _count_below(counts: np.ndarray, unit: np.ndarray) -> np.ndarray:
    """The sum of the earlier counts in the same unit. Units must be in order."""
    earlier = np.cumsum(counts) - counts
    return earlier - earlier[np.searchsorted(unit, unit)]
