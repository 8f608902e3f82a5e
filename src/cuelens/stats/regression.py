"""Linear regression, also for rows that come in clusters, such as the trials of one person."""

from collections.abc import Mapping

import numpy as np

from cuelens.stats.inference import Inference, untested
from cuelens.stats.intervals import t_interval
from cuelens.stats.t_tests import two_sided

_PERFECT_FIT = 1e-12  # a standard error that is only rounding error


def regress(
    y: np.ndarray, predictors: Mapping[str, np.ndarray], clusters: np.ndarray | None = None
) -> dict[str, Inference]:
    """Test each slope of a regression with an intercept.

    Args:
        y: The measure on each row.
        predictors: Each predictor on each row.
        clusters: Each row's person, if rows are not independent. Standard errors are then the jackknife's (CR3),
            which hold with few people.

    Returns:
        Each predictor's test; or, if the model cannot be fitted, the reason under the name "".
    """
    from statsmodels.regression.linear_model import OLS  # slow to import

    model = np.column_stack([np.ones(len(y)), *predictors.values()]).astype(float)
    if len(y) <= model.shape[1] or np.linalg.matrix_rank(model) < model.shape[1]:
        return {"": untested("too few rows, or the predictors cannot be told apart")}
    fitted = OLS(y, model, hasconst=True).fit()
    if clusters is None:
        method = "regression"
        df = fitted.df_resid
        standard_errors = fitted.bse
    else:
        method = "regression, clustered by person"
        df = len(np.unique(clusters)) - 1
        standard_errors = _jackknife_errors(model, fitted.resid, clusters)
        if standard_errors is None:
            return {"": untested("too few people")}

    tests = {}
    for name, slope, standard_error in zip(predictors, fitted.params[1:], standard_errors[1:]):
        if standard_error < _PERFECT_FIT:
            tests[name] = untested()
            continue
        estimate = t_interval(slope, standard_error, df)
        t = slope / standard_error
        tests[name] = Inference(
            method=method,
            symbol="t",
            statistic=t,
            df1=df,
            p=float(two_sided(t, df)),
            estimate=estimate,
            effect="b",
            effect_size=estimate,
            n=len(y),
        )
    return tests


def _jackknife_errors(model: np.ndarray, residuals: np.ndarray, clusters: np.ndarray) -> np.ndarray | None:
    """Standard errors from leaving out one cluster at a time; None if the fit cannot do without one of them.

    statsmodels' "cluster-crv3" gives the same, but scans every row for each cluster, so its time is quadratic.
    """
    cluster = np.unique(clusters, return_inverse=True)[1]
    n_clusters = cluster.max() + 1
    n_columns = model.shape[1]
    cross_products = np.zeros((n_clusters, n_columns, n_columns))
    scores = np.zeros((n_clusters, n_columns))
    np.add.at(cross_products, cluster, model[:, :, None] * model[:, None, :])
    np.add.at(scores, cluster, model * residuals[:, None])
    without_each = model.T @ model - cross_products
    if n_clusters < 3 or (np.linalg.matrix_rank(without_each) < n_columns).any():
        return None
    shifts = np.linalg.solve(without_each, scores[..., None])[..., 0]  # of the slopes, when a cluster is left out
    return np.sqrt((shifts**2).sum(axis=0) * (n_clusters - 1) / n_clusters)
