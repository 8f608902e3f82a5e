"""Pearson's and Spearman's correlations."""

import numpy as np
from scipy import special, stats

from cuelens.stats.inference import Estimate, Inference, untested, varies
from cuelens.stats.t_tests import two_sided

_LARGEST_R = 0.999999  # keeps Fisher's z finite


def correlation(x: np.ndarray, y: np.ndarray, *, ranks: bool = False, groups: np.ndarray | None = None) -> Inference:
    """Test a correlation, with an interval on Fisher's scale.

    Args:
        x: A value for each person. People with a NaN in `x` or `y` are left out.
        y: Another.
        ranks: Spearman's correlation, with Bonett and Wright's (2000) standard error, and not Pearson's.
        groups: Each person's group. The groups' means are then taken out, which gives the partial correlation.
    """
    pairs = np.column_stack([x, y]).astype(float)
    complete = np.isfinite(pairs).all(axis=1)
    pairs = pairs[complete]
    if ranks:
        pairs = stats.rankdata(pairs.round(12), axis=0)  # equal scores must tie, whatever the order of their sums
    labels = np.zeros(len(pairs)) if groups is None else groups[complete]
    levels, group = np.unique(labels, return_inverse=True)
    x, y = (column - (np.bincount(group, column) / np.bincount(group))[group] for column in pairs.T)
    df = len(pairs) - len(levels) - 1
    if df < 2 or not (varies(x) and varies(y)):
        return untested()

    r = np.corrcoef(x, y)[0, 1]
    variance = (1 + r * r / 2 if ranks else 1) / (df - 1)
    low, high = np.tanh(fisher_z(r) + special.ndtri([0.025, 0.975]) * np.sqrt(variance))
    symbol = "rs" if ranks else "r"
    method = "Spearman correlation" if ranks else "Pearson correlation"
    return Inference(
        method=method if groups is None else f"{method}, partial",
        symbol=symbol,
        statistic=r,
        df1=df,
        p=float(correlation_p(r, df)),
        estimate=Estimate(r, low, high),
        effect=symbol,
        effect_size=Estimate(r, low, high),
        n=len(pairs),
    )


def fisher_z(r: np.ndarray) -> np.ndarray:
    return np.arctanh(np.clip(r, -_LARGEST_R, _LARGEST_R))


def correlation_p(r: np.ndarray, df: np.ndarray | float) -> np.ndarray:
    """The two-sided p of a correlation between independent rows."""
    t = np.sinh(fisher_z(r)) * np.sqrt(df)  # r / √(1 − r²) × √df
    return two_sided(t, df)


def correlate_runs(x: np.ndarray, y: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Pearson's r within each run of rows, such as a session's trials.

    Args:
        x: Rows, or rows × columns.
        y: The same shape.
        starts: The first row of each run.

    Returns:
        Runs, or runs × columns. It is NaN where either is constant.
    """
    n = np.diff(starts, append=len(x))
    if x.ndim > 1:
        n = n[:, None]
    sum_x = np.add.reduceat(x, starts)
    sum_y = np.add.reduceat(y, starts)
    sum_xx = np.add.reduceat(x * x, starts)
    sum_yy = np.add.reduceat(y * y, starts)
    squares_x = sum_xx - sum_x * sum_x / n
    squares_y = sum_yy - sum_y * sum_y / n
    products = np.add.reduceat(x * y, starts) - sum_x * sum_y / n
    both_vary = (squares_x > 1e-12 * sum_xx) & (squares_y > 1e-12 * sum_yy)  # by more than rounding error
    return (products / np.sqrt(np.where(both_vary, squares_x * squares_y, np.nan))).clip(-1, 1)
