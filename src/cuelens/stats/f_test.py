"""The F test, with its effect size."""

from scipy import special

from cuelens.stats.inference import Estimate, Inference
from cuelens.stats.intervals import noncentrality_interval


def f_test(
    effect_squares: float,
    error_squares: float,
    df1: float,
    df2: float,
    n: int,
    *,
    epsilon: float = 1.0,
    corrected: bool = False,
) -> Inference:
    """An F test, with partial eta squared and its interval from the noncentral F distribution.

    Args:
        effect_squares: The effect's sum of squares.
        error_squares: The error's.
        df1: The effect's degrees of freedom.
        df2: The error's.
        n: The number of observations.
        epsilon: Greenhouse and Geisser's estimate of sphericity.
        corrected: Whether to multiply both df by `epsilon`.
    """
    mean_square_error = error_squares / df2
    f = effect_squares / df1 / mean_square_error
    details = {"mse": mean_square_error, "epsilon": epsilon, "p_uncorrected": special.fdtrc(df1, df2, f)}
    if corrected:
        df1 *= epsilon
        df2 *= epsilon
    highest = min(40 + 8 * f * df1, 1e8)  # well past the upper end, and short of where SciPy stops converging
    low, high = noncentrality_interval(lambda centre: special.ncfdtr(df1, df2, centre, f), 0, highest)
    return Inference(
        method="ANOVA, Greenhouse-Geisser" if corrected and epsilon < 1 - 1e-9 else "ANOVA",
        symbol="F",
        statistic=f,
        df1=df1,
        df2=df2,
        p=special.fdtrc(df1, df2, f),
        effect="ηp²",
        effect_size=Estimate(effect_squares / (effect_squares + error_squares), low / (low + df2), high / (high + df2)),
        n=n,
        details=details,
    )
