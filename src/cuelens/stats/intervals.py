"""95% confidence intervals, for means and for standardised effects."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import special
from scipy.optimize import brentq

from cuelens.stats.inference import Estimate


def t_interval(value: float, standard_error: float, df: float, confidence: int = 95) -> Estimate:
    """The value with its interval from Student's t distribution."""
    margin = special.stdtrit(df, 0.5 + confidence / 200) * standard_error
    return Estimate(value, value - margin, value + margin)


def mean_intervals(table: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """The mean of a column in each cell, leaving out NaN.

    Args:
        table: A row for each independent observation.
        by: The columns that define the cells.
        value: The column to average.

    Returns:
        The columns of `by`, then `mean`, `sd`, `n`, and the 95% interval from `low` to `high`.
    """
    cells = table.groupby(by, observed=True)[value].agg(mean="mean", sd="std", n="count").reset_index()
    interval = t_interval(cells["mean"], cells["sd"] / np.sqrt(cells["n"]), cells["n"] - 1)
    return cells.assign(low=interval.low, high=interval.high)


def noncentrality_interval(cdf: Callable[[float], float], lowest: float, highest: float) -> tuple[float, float]:
    """The noncentralities at which the observed statistic is the 97.5th and the 2.5th percentile.

    Args:
        cdf: The cumulative probability of the observed statistic, given a noncentrality. It falls as that rises.
        lowest: The least noncentrality to consider.
        highest: The greatest.
    """

    def excess(noncentrality: float, level: float) -> float:
        probability = cdf(noncentrality)
        if np.isnan(probability):  # SciPy gives up far out in a tail, where it is 1 on the left and 0 on the right
            probability = float(noncentrality < (lowest + highest) / 2)
        return probability - level

    def solve(level: float) -> float:
        if excess(lowest, level) <= 0:
            return lowest
        if excess(highest, level) >= 0:
            return highest
        return brentq(excess, lowest, highest, args=(level,), xtol=1e-7)

    return solve(0.975), solve(0.025)


def standardised_effect(t: float, df: float, unit: float) -> Estimate:
    """An effect such as Cohen's d, with its interval from the noncentral t distribution.

    Args:
        t: The observed t statistic.
        df: Its degrees of freedom.
        unit: The effect that corresponds to t = 1.
    """
    reach = 3 + 2 * abs(t) / np.sqrt(df)  # beyond either end, as the SD of t is about √(1 + t² / 2df)
    low, high = noncentrality_interval(lambda centre: special.nctdtr(df, centre, t), t - reach, t + reach)
    return Estimate(t * unit, low * unit, high * unit)
