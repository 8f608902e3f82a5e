"""Tests of means. NaN marks a missing value, and is left out."""

from dataclasses import replace

import numpy as np
from scipy import special, stats

from cuelens.stats.inference import Estimate, Inference, present, untested, varies
from cuelens.stats.intervals import standardised_effect, t_interval


def two_sided(t: np.ndarray | float, df: np.ndarray | float) -> np.ndarray:
    """The two-sided p of Student's t."""
    return 2 * special.stdtr(df, -np.abs(t))


def two_sample(first: np.ndarray, second: np.ndarray, *, pooled: bool = False) -> Inference:
    """Welch's t test of first − second or, if `pooled`, Student's. The effect size is Hedges' g."""
    from statsmodels.stats.weightstats import CompareMeans

    first = present(first)
    second = present(second)
    if not _comparable(first, second):
        return untested()
    means = CompareMeans.from_data(first, second)
    difference = first.mean() - second.mean()
    pooled_df = len(first) + len(second) - 2
    # Hedges' exact correction for the bias of Cohen's d.
    correction = np.exp(special.gammaln(pooled_df / 2) - special.gammaln((pooled_df - 1) / 2)) / np.sqrt(pooled_df / 2)
    unit = correction * np.sqrt(1 / len(first) + 1 / len(second))
    return _t_test(
        method="Student's t test" if pooled else "Welch's t test",
        difference=difference,
        standard_error=means.std_meandiff_pooledvar if pooled else means.std_meandiff_separatevar,
        df=pooled_df if pooled else means.dof_satt(),
        effect="g",
        effect_size=standardised_effect(difference / means.std_meandiff_pooledvar, pooled_df, unit),
        n=len(first) + len(second),
    )


def welch_p(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The p of `two_sample` for many studies at once, from studies × people. It is NaN where nobody differs."""
    first_sd = first.std(axis=-1, ddof=1)
    second_sd = second.std(axis=-1, ddof=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        test = stats.ttest_ind_from_stats(
            first.mean(axis=-1), first_sd, first.shape[-1], second.mean(axis=-1), second_sd, second.shape[-1], False
        )
    return np.where(first_sd + second_sd > 0, test.pvalue, np.nan)


def one_sample(values: np.ndarray, null: float = 0.0) -> Inference:
    """The t test of a mean against `null`. The effect size is Cohen's d."""
    deviations = present(values) - null
    if not varies(deviations):
        return untested()
    n = len(deviations)
    standard_error = deviations.std(ddof=1) / np.sqrt(n)
    return _t_test(
        method="one-sample t test",
        difference=deviations.mean(),
        standard_error=standard_error,
        df=n - 1,
        effect="d",
        effect_size=standardised_effect(deviations.mean() / standard_error, n - 1, 1 / np.sqrt(n)),
        n=n,
    )


def paired(first: np.ndarray, second: np.ndarray) -> Inference:
    """The paired t test of first − second. The effect size is Cohen's dz."""
    test = one_sample(first - second)
    return replace(test, method="paired t test", effect="dz") if test.was_run else test


def crawford_howell(case: float, controls: np.ndarray) -> Inference:
    """One person against a small sample (Crawford & Howell, 1998), with Crawford and Garthwaite's (2002) interval."""
    controls = present(controls)
    if np.isnan(case) or not varies(controls):
        return untested()
    n = len(controls)
    sd = controls.std(ddof=1)
    difference = case - controls.mean()
    return _t_test(
        method="Crawford-Howell test",
        difference=difference,
        standard_error=sd * np.sqrt(1 + 1 / n),
        df=n - 1,
        effect="zcc",
        effect_size=standardised_effect(difference / sd * np.sqrt(n), n - 1, 1 / np.sqrt(n)),
        n=n + 1,
    )


def equivalence(first: np.ndarray, second: np.ndarray, bound: float) -> Inference:
    """Two one-sided Welch tests. A small p says that the means differ by less than `bound`."""
    from statsmodels.stats.weightstats import CompareMeans, ttost_ind

    first = present(first)
    second = present(second)
    if not _comparable(first, second):
        return untested()
    means = CompareMeans.from_data(first, second)
    p, (t_lower, _, df), (t_upper, _, _) = ttost_ind(first, second, -bound, bound, usevar="unequal")
    # Two one-sided tests at 5% agree with a 90% interval.
    difference = t_interval(first.mean() - second.mean(), means.std_meandiff_separatevar, df, confidence=90)
    return Inference(
        method="equivalence test (TOST)",
        symbol="t",
        statistic=min(t_lower, -t_upper),  # the weaker of the two
        df1=df,
        p=float(p),
        estimate=difference,
        effect="difference",
        effect_size=difference,
        confidence=90,
        n=len(first) + len(second),
        note=f"A small p means that the means are within ±{bound:g} of each other.",
        details={"interval": 90},
    )


def _comparable(first: np.ndarray, second: np.ndarray) -> bool:
    return min(len(first), len(second)) >= 2 and (varies(first) or varies(second))


def _t_test(
    *, method: str, difference: float, standard_error: float, df: float, effect: str, effect_size: Estimate, n: int
) -> Inference:
    t = difference / standard_error
    estimate = t_interval(difference, standard_error, df)
    return Inference(
        method=method,
        symbol="t",
        statistic=t,
        df1=df,
        p=float(two_sided(t, df)),
        estimate=estimate,
        effect=effect,
        effect_size=effect_size,
        n=n,
        details={"difference": estimate.value, "difference_low": estimate.low, "difference_high": estimate.high},
    )
