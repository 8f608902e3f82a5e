"""Linear models for rows that are not independent: clustered by person, or split into strata."""

import numpy as np
from scipy import special

from cuelens.stats.anova import f_test
from cuelens.stats.inference import Inference, untested
from cuelens.stats.means import two_sided


def regress(
    test: str, y: np.ndarray, predictors: dict[str, np.ndarray], clusters: np.ndarray | None = None
) -> list[Inference]:
    """Each slope. With `clusters`, its standard error comes from leaving out one cluster at a time (CR3)."""
    x = np.column_stack([np.ones(len(y)), *predictors.values()]).astype(float)
    if len(y) <= x.shape[1] or np.linalg.matrix_rank(x) < x.shape[1]:
        return [untested(test, "too few rows, or the predictors cannot be told apart")]
    slopes = np.linalg.lstsq(x, y)[0]
    residuals = y - x @ slopes
    if clusters is None:
        df = len(y) - x.shape[1]
        variances = np.diag(np.linalg.inv(x.T @ x)) * (residuals @ residuals) / df
    else:
        cluster = np.unique(clusters, return_inverse=True)[1]
        squares, scores = (
            np.zeros((cluster.max() + 1, x.shape[1], x.shape[1])),
            np.zeros((cluster.max() + 1, x.shape[1], 1)),
        )
        np.add.at(squares, cluster, x[:, :, None] * x[:, None])
        np.add.at(scores, cluster, (x * residuals[:, None])[..., None])
        df, others = len(squares) - 1, x.T @ x - squares
        if df < 2 or (np.linalg.matrix_rank(others) < x.shape[1]).any():
            return [untested(test, "too few people")]
        variances = (np.linalg.solve(others, scores)[..., 0] ** 2).sum(axis=0) * df / (df + 1)
    method = "regression" if clusters is None else "regression, clustered by person"
    found = []
    for name, b, error in zip(predictors, slopes[1:], np.sqrt(variances[1:])):
        label, reach = f"{test}: {name}", special.stdtrit(df, 0.975) * error
        if error < 1e-12:
            found.append(untested(label))
        else:
            found.append(
                Inference(
                    label,
                    method,
                    "t",
                    b / error,
                    df,
                    np.nan,
                    float(two_sided(b / error, df)),
                    "b",
                    b,
                    b - reach,
                    b + reach,
                    len(y),
                )
            )
    return found


def stratified_anova(
    measure: str, y: np.ndarray, terms: dict[str, np.ndarray], strata: dict[str, np.ndarray], sequential: bool = False
) -> list[Inference]:
    """Each term in each stratum, as R's aov with Error() has it. `strata` give each row's unit, from coarse to fine.

    A term is adjusted for all the others or, if `sequential`, for those before it.
    """

    def unit_means(columns: np.ndarray, units: np.ndarray) -> np.ndarray:
        return np.column_stack([np.bincount(units, each) / np.bincount(units) for each in columns.T])[units]

    found, coarser = [], np.zeros(len(y), int)
    for stratum, labels in strata.items():
        units = np.unique(labels, return_inverse=True)[1]
        target, *parts = (unit_means(each, units) - unit_means(each, coarser) for each in (y[:, None], *terms.values()))
        error, rank = _residual(target, parts)
        error_df, coarser = units.max() - coarser.max() - rank, units
        if error_df < 1 or error < 1e-18:
            found.append(untested(f"{measure}, {stratum}"))
            continue
        for place, name in enumerate(terms):
            others = parts[:place] + ([] if sequential else parts[place + 1 :])
            (without, smaller), (within, larger) = _residual(target, others), _residual(target, [*others, parts[place]])
            if larger > smaller:
                found.append(
                    f_test(
                        f"{measure}, {stratum}: {name}",
                        max(without - within, 0),
                        error,
                        larger - smaller,
                        error_df,
                        len(y),
                    )
                )
    return found


def _residual(y: np.ndarray, columns: list[np.ndarray]) -> tuple[float, int]:
    """The residual sum of squares, and the rank of the columns."""
    basis, sizes, _ = np.linalg.svd(np.hstack([np.zeros_like(y), *columns]), full_matrices=False)
    basis = basis[:, sizes > 1e-8]
    return float(np.sum((y - basis @ (basis.T @ y)) ** 2)), basis.shape[1]
