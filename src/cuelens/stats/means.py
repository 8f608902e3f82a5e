"""Tests of means and ranks. NaN marks a missing value, and is left out."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special, stats

from cuelens.stats.inference import Inference, noncentrality_interval, untested, varies


def mean_intervals(table: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """The mean of `value` in each cell, with its SD and 95% interval."""
    cells = table.groupby(by, observed=True)[value].agg(mean="mean", sd="std", n="count").reset_index()
    reach = special.stdtrit(cells["n"] - 1, 0.975) * cells["sd"] / np.sqrt(cells["n"])
    return cells.assign(low=cells["mean"] - reach, high=cells["mean"] + reach)


def mean_difference(first: np.ndarray, second: np.ndarray, pooled: bool = False) -> tuple[np.ndarray, ...]:
    """Along the last axis: the difference in means, its standard error and its df (Welch's, or Student's)."""
    (n1, v1), (n2, v2) = ((each.shape[-1], each.var(axis=-1, ddof=1)) for each in (first, second))
    if pooled:
        v1 = v2 = ((n1 - 1) * v1 + (n2 - 1) * v2) / (n1 + n2 - 2)
    squared = np.maximum(v1 / n1 + v2 / n2, 1e-100)
    welch = squared**2 / np.maximum((v1 / n1) ** 2 / (n1 - 1) + (v2 / n2) ** 2 / (n2 - 1), 1e-200)
    return first.mean(axis=-1) - second.mean(axis=-1), np.sqrt(squared), np.where(pooled, n1 + n2 - 2, welch)


def two_sided(t: np.ndarray | float, df: np.ndarray | float) -> np.ndarray:
    return 2 * special.stdtr(df, -np.abs(t))


def rank_sum(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Along the last axis: Mann and Whitney's U for the first sample, and its two-sided p."""
    found = stats.mannwhitneyu(first, second, axis=-1, method="asymptotic")
    p = np.nan_to_num(found.pvalue, nan=1.0)
    if min(first.shape[-1], second.shape[-1]) <= 8 and max(first.shape[-1], second.shape[-1]) <= 100:
        untied = (np.diff(np.sort(np.concatenate([first, second], axis=-1))) > 0).all(axis=-1)
        p = np.where(untied, stats.mannwhitneyu(first, second, axis=-1, method="exact").pvalue, p)
    return found.statistic, p


def t_test(test: str, first: np.ndarray, second: np.ndarray, pooled: bool = False) -> Inference:
    first, second = _present(first), _present(second)
    if min(len(first), len(second)) < 2 or not (varies(first) or varies(second)):
        return untested(test)
    difference, error, df = map(float, mean_difference(first, second, pooled))
    _, pooled_error, pooled_df = map(float, mean_difference(first, second, True))
    unbias = np.exp(special.gammaln(pooled_df / 2) - special.gammaln((pooled_df - 1) / 2)) / np.sqrt(pooled_df / 2)
    size = _standardised(difference / pooled_error, pooled_df, unbias * np.sqrt(1 / len(first) + 1 / len(second)))
    method = "Student's t test" if pooled else "Welch's t test"
    return _t(test, method, difference, error, df, "g", size, len(first) + len(second))


def one_sample(test: str, values: np.ndarray, null: float = 0.0, method: str = "one-sample t test") -> Inference:
    values = _present(values) - null
    if not varies(values):
        return untested(test)
    n, error = len(values), values.std(ddof=1) / np.sqrt(len(values))
    return _t(test, method, values.mean(), error, n - 1, "d", _standardised(values.mean() / error, n - 1, n**-0.5), n)


def paired(test: str, first: np.ndarray, second: np.ndarray) -> Inference:
    return replace(one_sample(test, first - second, method="paired t test"), effect="dz")


def crawford_howell(test: str, case: float, controls: np.ndarray) -> Inference:
    """One person against a small sample (Crawford & Howell, 1998), with Crawford and Garthwaite's interval."""
    controls = _present(controls)
    if np.isnan(case) or not varies(controls):
        return untested(test)
    n, sd, difference = len(controls), controls.std(ddof=1), case - controls.mean()
    size = _standardised(difference / sd * np.sqrt(n), n - 1, n**-0.5)
    return _t(test, "Crawford-Howell test", difference, sd * np.sqrt(1 + 1 / n), n - 1, "zcc", size, n + 1)


def equivalence(test: str, first: np.ndarray, second: np.ndarray, bound: float) -> Inference:
    """Two one-sided Welch tests. A small p says that the difference is smaller than `bound`."""
    usual = t_test(test, first, second)
    if np.isnan(usual.p):
        return usual
    difference, error, df = map(float, mean_difference(_present(first), _present(second)))
    t = (bound - abs(difference)) / error
    note = f"A small p means that the means are within ±{bound:g} of each other."
    reach = special.stdtrit(df, 0.95) * error
    effect = ("difference", difference, difference - reach, difference + reach)
    p = float(special.stdtr(df, -t))
    return Inference(test, "equivalence test (TOST)", "t", t, df, np.nan, p, *effect, usual.n, note, {"interval": 90})


def mann_whitney(test: str, first: np.ndarray, second: np.ndarray) -> Inference:
    """The interval of the rank-biserial correlation uses DeLong's variance on Fisher's scale."""
    first, second = _present(first), _present(second)
    both = np.concatenate([first, second])
    if min(len(first), len(second)) < 2 or not varies(both):
        return untested(test)
    u, p = map(float, rank_sum(first, second))
    r, ranks = 2 * u / (len(first) * len(second)) - 1, np.split(stats.rankdata(both), [len(first)])
    variance = sum(
        np.var(2 * (among - stats.rankdata(own)) / (len(both) - len(own)), ddof=1) / len(own)
        for own, among in zip((first, second), ranks)
    )
    reach = np.array([-1, 1]) * special.stdtrit(len(both) - 2, 0.975) * np.sqrt(variance)
    low, high = np.tanh(np.arctanh(r) + reach / (1 - r * r)) if abs(r) < 1 else (np.nan, np.nan)
    return Inference(
        test, "Mann-Whitney test", "U", u, p=p, effect="rank-biserial r", effect_size=r, low=low, high=high, n=len(both)
    )


def kruskal_wallis(test: str, samples: list[np.ndarray]) -> Inference:
    samples = [_present(sample) for sample in samples if len(_present(sample))]
    if len(samples) < 2 or not varies(both := np.concatenate(samples)):
        return untested(test)
    h, p = stats.kruskal(*samples)
    return Inference(
        test,
        "Kruskal-Wallis test",
        "H",
        h,
        len(samples) - 1,
        p=p,
        effect="ε²",
        effect_size=h / (len(both) - 1),
        n=len(both),
    )


def _present(values: np.ndarray) -> np.ndarray:
    values = np.asarray(values, float)
    return values[np.isfinite(values)]


def _standardised(t: float, df: float, unit: float) -> tuple[float, float, float]:
    """A standardised effect and its interval, from the noncentral t distribution."""
    reach = 3 + 2 * abs(t) / np.sqrt(df)
    low, high = noncentrality_interval(lambda centre: special.nctdtr(df, centre, t), t - reach, t + reach)
    return t * unit, low * unit, high * unit


def _t(
    test: str,
    method: str,
    difference: float,
    error: float,
    df: float,
    effect: str,
    size: tuple[float, float, float],
    n: int,
) -> Inference:
    t, reach = difference / error, special.stdtrit(df, 0.975) * error
    details = {"difference": difference, "difference_low": difference - reach, "difference_high": difference + reach}
    return Inference(test, method, "t", t, df, np.nan, float(two_sided(t, df)), effect, *size, n, details=details)
