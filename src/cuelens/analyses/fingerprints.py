"""An order of people that comes from their trials, so that neither their ids nor their rows can change a result."""

import numpy as np

from cuelens.data.study import Study


def fingerprints(study: Study, signal: np.ndarray) -> np.ndarray:
    """A number for each person that is as good as random, from the cards and a `signal` such as the responses."""
    arrays = study.arrays
    # The sine of whole numbers never repeats, and the multipliers keep the three columns apart.
    scrambled = np.sin(arrays.trial * 7.0 + arrays.pattern * 3 + signal)
    totals = np.bincount(study.person_of_session, arrays.sum_by_session(scrambled))
    return totals.round(6)  # the order of a sum must not matter
