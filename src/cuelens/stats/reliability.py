"""How consistently a measure ranks people."""

import numpy as np
from scipy import special

from cuelens.stats.inference import Estimate

_FEWEST_DF = 3


def consistency(values: np.ndarray, groups: np.ndarray, *, of_mean: bool = False) -> tuple[Estimate, int]:
    """The intraclass correlation for consistency (Shrout & Fleiss, 1979), within groups.

    Each group's mean on each occasion is taken out, so that neither practice nor a difference between groups counts.

    Args:
        values: People × occasions. People with a NaN are left out.
        groups: Each person's group.
        of_mean: Give the reliability of the mean of the occasions, ICC(3,k), and not that of one, ICC(3,1). For two
            halves of a test, that is the split-half reliability of the whole.

    Returns:
        The coefficient with its 95% interval, which is NaN with too few people; and the number of people.
    """
    complete = np.isfinite(values).all(axis=1)
    values = values[complete]
    n_people, n_occasions = values.shape
    levels, group = np.unique(groups[complete], return_inverse=True)
    people_df = n_people - len(levels)
    if people_df < _FEWEST_DF:
        return Estimate(), n_people
    group_means = np.array([values[group == code].mean(axis=0) for code in range(len(levels))])
    centred = values - group_means[group]
    person_means = centred.mean(axis=1, keepdims=True)
    error_df = people_df * (n_occasions - 1)
    between_people = n_occasions * np.sum(person_means**2) / people_df
    error = np.sum((centred - person_means) ** 2) / error_df
    if between_people < 1e-20:  # nobody differs
        return Estimate(), n_people
    # The observed ratio of mean squares, and the two ends of its interval.
    inverse_f = error / between_people * np.array([1, *special.fdtri(people_df, error_df, [0.975, 0.025])])
    coefficient = 1 - inverse_f if of_mean else (1 - inverse_f) / (1 + (n_occasions - 1) * inverse_f)
    return Estimate(*coefficient), n_people
