"""The one-way multivariate analysis of variance."""

from dataclasses import replace

import numpy as np

from cuelens.stats.contrasts import sum_coding
from cuelens.stats.f_test import f_test
from cuelens.stats.inference import Inference, untested, varies


def manova(values: np.ndarray, groups: np.ndarray) -> Inference:
    """Wilks' test of a difference between groups, by Rao's F.

    Args:
        values: People × measures. People with a NaN are left out.
        groups: Each person's group.
    """
    from statsmodels.multivariate.manova import MANOVA  # slow to import

    complete = np.isfinite(values).all(axis=1)
    values = values[complete]
    groups = groups[complete]
    n_people, n_measures = values.shape
    n_groups = len(set(groups))
    if n_measures < 2 or n_groups < 2 or n_people <= n_groups + n_measures:
        return untested("too few people or measures")
    model = np.column_stack([np.ones(n_people), sum_coding(groups)])
    independent = np.linalg.matrix_rank(np.hstack([model, values])) == n_groups + n_measures
    if not (independent and all(map(varies, values.T))):
        return untested()

    group_columns = np.eye(n_groups)[1:]
    table = MANOVA(values, model).mv_test([("group", group_columns)]).results["group"]["stat"]
    row = table.loc["Wilks' lambda"].astype(float)
    # Any two sums of squares in this ratio give back Rao's F, and with it an effect size.
    test = f_test(row["F Value"] * row["Num DF"], row["Den DF"], row["Num DF"], row["Den DF"], n_people)
    return replace(test, method="MANOVA", note=f"Wilks' Λ = {row['Value']:.2f}.", details={"wilks": row["Value"]})
