"""The mixed analysis of variance.

Each within-person effect is a set of orthonormal contrasts over a person's cells. Those contrast scores are regressed
on the between-person factors, so each effect has its own error term.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import special

from cuelens.stats.contrasts import TRENDS, factorial_terms, polynomials
from cuelens.stats.inference import Estimate, Inference, untested
from cuelens.stats.intervals import noncentrality_interval


class WithinFactor(NamedTuple):
    name: str
    levels: Sequence[object]  # numbers, if it has trends
    trends: int = 0  # how many polynomial contrasts to test, each against its own error
    omnibus: bool = True  # whether to test the factor as a whole, too


class Part(NamedTuple):
    """A factor's part in a term: the factor as a whole, or one of its trends."""

    factor: str
    trend: str = ""


class Term(NamedTuple):
    """One row of an ANOVA table. If the whole analysis could not be run, it has no parts."""

    parts: tuple[Part, ...]
    test: Inference


class _Contrast(NamedTuple):
    part: Part | None  # None for the mean over the factor's levels
    weights: np.ndarray  # levels × contrasts


def mixed_anova(
    values: np.ndarray,
    between: Mapping[str, np.ndarray],
    within: Sequence[WithinFactor] = (),
    *,
    weighted: bool = False,
    corrected: bool = True,
) -> list[Term]:
    """Test every main effect and interaction, with Type III sums of squares.

    Args:
        values: People × the levels of each within factor, without NaN.
        between: Each person's level of each factor. A factor with one level is ignored.
        within: The factors along the other axes of `values`.
        weighted: Test within effects on the mean of all people, and not on the mean of the groups' means.
        corrected: Apply Greenhouse and Geisser's epsilon to the df and to p.
    """
    n_people = len(values)
    terms = factorial_terms({name: labels for name, labels in between.items() if len(set(labels)) > 1}, n_people)
    if weighted:  # with the other columns centred, the intercept is the mean of all people
        terms = {names: columns - columns.mean(axis=0) if names else columns for names, columns in terms.items()}
    model = np.hstack(list(terms.values()))
    error_df = n_people - model.shape[1]
    if error_df < 1 or np.linalg.matrix_rank(model) < model.shape[1]:
        return [Term((), untested("too few people have every cell of the design"))]
    unscaled_covariance = np.linalg.inv(model.T @ model)
    ends = np.cumsum([columns.shape[1] for columns in terms.values()])
    columns_of_term = dict(zip(terms, np.split(np.arange(model.shape[1]), ends[:-1])))
    rounding_error = 1e-20 * max(np.sum(values**2), 1e-6)

    table = []
    # Reversed, because contrasts are applied to the last axis first; the first factor's effects then come first.
    for contrasts in product(*map(_contrasts, reversed(within))):
        within_parts = tuple(contrast.part for contrast in reversed(contrasts) if contrast.part)
        scores = _contrast_scores(values, contrasts)
        slopes = unscaled_covariance @ model.T @ scores
        residuals = scores - model @ slopes
        error_products = residuals.T @ residuals
        error_squares = np.trace(error_products)
        n_contrasts = scores.shape[1]
        for names, columns in columns_of_term.items():
            parts = (*map(Part, names), *within_parts)
            if not parts:  # the grand mean
                continue
            if error_squares <= rounding_error:
                table.append(Term(parts, untested()))
                continue
            precision_slopes = np.linalg.solve(unscaled_covariance[np.ix_(columns, columns)], slopes[columns])
            test = f_test(
                np.sum(slopes[columns] * precision_slopes),
                error_squares,
                len(columns) * n_contrasts,
                error_df * n_contrasts,
                n_people,
                epsilon=error_squares**2 / (n_contrasts * np.sum(error_products**2)),
                corrected=corrected,
            )
            if not names and n_contrasts == 1 and parts[-1].trend == "linear":
                slope = slopes[0, 0]
                test = replace(test, estimate=Estimate(slope), details=test.details | {"direction": np.sign(slope)})
            table.append(Term(parts, test))
    return table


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


def _contrasts(factor: WithinFactor) -> list[_Contrast]:
    """The ways in which a factor can enter a term: averaged out, as a whole, or by a trend."""
    n_levels = len(factor.levels)
    contrasts = [_Contrast(None, np.full((n_levels, 1), 1 / np.sqrt(n_levels)))]
    if factor.omnibus and n_levels > 1:
        basis = np.linalg.qr(np.ones((n_levels, 1)), "complete").Q
        contrasts.append(_Contrast(Part(factor.name), basis[:, 1:]))  # all that is orthogonal to the mean
    degree = min(factor.trends, n_levels - 1)
    if degree:
        basis = polynomials(factor.levels, degree)
        contrasts += [_Contrast(Part(factor.name, TRENDS[power]), basis[:, [power + 1]]) for power in range(degree)]
    return contrasts


def _contrast_scores(values: np.ndarray, contrasts: Sequence[_Contrast]) -> np.ndarray:
    """People × contrasts, given a contrast for each axis of `values` from the last to the second."""
    scores = values
    for contrast in contrasts:
        scores = np.moveaxis(scores @ contrast.weights, -1, 1)
    return scores.reshape(len(values), -1)
