"""The result of one statistical test, and what all tests share."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import nan
from typing import NamedTuple

import numpy as np

ALPHA = 0.05


class Estimate(NamedTuple):
    """A value with its confidence interval. NaN stands for what is not known."""

    value: float = nan
    low: float = nan
    high: float = nan


@dataclass(frozen=True, kw_only=True)
class Inference:
    """One test. If it could not be run, `p` is NaN and `note` says why.

    Attributes:
        method: The test's name.
        symbol: The statistic's symbol, such as "t".
        statistic: Its value.
        df1: Its degrees of freedom, or those of the numerator.
        df2: Those of the denominator.
        p: The p value, which is two-sided unless the method says otherwise.
        p_holm: That p corrected for its family of tests, if it has one.
        estimate: The signed quantity that is tested: a difference, a slope or a correlation. An omnibus test has none.
        standard_error: That of the estimate, if its interval comes from Student's t.
        effect: The effect size's symbol, such as "g".
        effect_size: Its value and interval.
        confidence: The level of the intervals, in percent.
        n: The number of observations.
        note: What a reader should know about this test.
        details: Further columns for a table of tests.
    """

    method: str = ""
    symbol: str = ""
    statistic: float = nan
    df1: float = nan
    df2: float = nan
    p: float = nan
    p_holm: float | None = None
    estimate: Estimate = field(default_factory=Estimate)
    standard_error: float = nan
    effect: str = ""
    effect_size: Estimate = field(default_factory=Estimate)
    confidence: int = 95
    n: float = nan
    note: str = ""
    details: dict[str, float] = field(default_factory=dict)

    @property
    def was_run(self) -> bool:
        return not np.isnan(self.p)

    @property
    def is_reliable(self) -> bool:
        """Whether the null hypothesis is rejected, after the correction for the test's family if it has one."""
        return bool((self.p if self.p_holm is None else self.p_holm) < ALPHA)


def untested(why: str = "too few people, or no variation between them") -> Inference:
    """Stands in for a test that the data do not allow."""
    return Inference(note=f"Not tested: {why}.")


def holm(family: Sequence[Inference]) -> list[Inference]:
    """The same tests with Holm's step-down p. Those that could not be run do not count towards the family."""
    from statsmodels.stats.multitest import multipletests

    run = [index for index, test in enumerate(family) if test.was_run]
    corrected = list(family)
    if not run:
        return corrected
    gc.freeze()  # multipletests collects garbage, which takes a tenth of a second once numba is loaded
    try:
        p_values = multipletests([family[index].p for index in run], method="holm")[1]
    finally:
        gc.unfreeze()
    for index, p in zip(run, p_values):
        corrected[index] = replace(family[index], p_holm=float(p))
    return corrected


def varies(values: np.ndarray) -> bool:
    """Whether values differ by more than rounding error."""
    if len(values) < 2:
        return False
    magnitude = max(np.abs(values).max(), 1e-3)  # values that are all near zero may be rounding error themselves
    return bool(np.ptp(values) > 1e-10 * magnitude)


def present(values: np.ndarray) -> np.ndarray:
    """The values that are not missing."""
    values = np.asarray(values, float)
    return values[np.isfinite(values)]


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """The quotient, with NaN where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.nan)
