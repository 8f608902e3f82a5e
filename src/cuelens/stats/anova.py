"""The mixed analysis of variance, with covariates and with the periods of a crossover.

Each within-person effect is a set of orthonormal contrasts over a person's cells. Those contrast scores are regressed
on the between-person factors, so each effect has its own error term.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from scipy import special

from cuelens.stats.contrast_model import ContrastModel
from cuelens.stats.contrasts import TRENDS, factorial_terms, polynomials, sum_coding
from cuelens.stats.f_test import f_test
from cuelens.stats.inference import Inference, untested
from cuelens.stats.intervals import t_interval


class WithinFactor(NamedTuple):
    name: str
    levels: Sequence[object]  # numbers, if it has trends
    trends: int = 0  # how many polynomial contrasts to test, each against its own error
    omnibus: bool = True  # whether to test the factor as a whole, too


class Part(NamedTuple):
    """A factor's part in a term: the factor as a whole, one of its trends, or two of its levels."""

    factor: str
    trend: str = ""
    levels: tuple[str, str] | None = None  # the first less the second, if the part is one such difference


class Term(NamedTuple):
    """One row of an ANOVA table. If the whole analysis could not be run, it has no parts.

    Where every part has `levels` or a linear trend, the test has an estimate in the measure's units: a difference
    between marginal means, a change from the first level to the last, or a difference between such differences.
    """

    parts: tuple[Part, ...]
    test: Inference
    follow_up: bool = False  # it compares two of a factor's several levels
    confounded: bool = False  # with the period, since the order does not vary enough


class _Contrast(NamedTuple):
    part: Part | None  # None for the mean over the factor's levels
    weights: np.ndarray  # levels × contrasts, orthonormal
    unit: float = np.nan  # turns a lone contrast's score into the measure's units


class _Between(NamedTuple):
    parts: tuple[Part, ...]
    weights: np.ndarray  # sums × the model's columns, in the measure's units


class _FittedTerm(NamedTuple):
    parts: tuple[Part, ...]
    stratum: ContrastModel
    weights: np.ndarray  # sums × the model's columns
    unit: float  # turns a lone contrast's score into the measure's units
    has_error: np.ndarray  # whether there is any to test it against, in the one study or in each
    follow_up: bool


class _CannotFit(Exception):
    """Says why no term of a design can be tested."""


def mixed_anova(
    values: np.ndarray,
    between: Mapping[str, np.ndarray],
    within: Sequence[WithinFactor] = (),
    *,
    covariates: np.ndarray | None = None,
    periods: np.ndarray | None = None,
    follow_ups: bool = False,
    weighted: bool = False,
    corrected: bool = True,
) -> list[Term]:
    """Test every main effect and interaction, with Type III sums of squares.

    Args:
        values: People × the levels of each within factor, without NaN.
        between: Each person's level of each factor, as text or numbers. A factor with one level is ignored.
        within: The factors along the other axes of `values`.
        covariates: People × columns to hold constant. They are centred here.
        periods: People × the levels of the first within factors × periods: 1 for the period in which a person had a
            cell. Each period then has an effect in the model, which may differ between groups.
        follow_ups: Also compare each pair of levels, for the factors that have more than two.
        weighted: Test within effects on the mean of all people, and not on the mean of the groups' means.
        corrected: Apply Greenhouse and Geisser's epsilon to the df and to p.
    """
    try:
        terms = _fit_terms(values, between, within, covariates, periods, follow_ups, weighted)
    except _CannotFit as reason:
        return [Term((), untested(str(reason)))]
    return [_test_term(term, len(values), corrected) for term in terms]


def mixed_anova_p(
    values: np.ndarray,
    between: Mapping[str, np.ndarray],
    within: Sequence[WithinFactor] = (),
    *,
    covariates: np.ndarray | None = None,
    periods: np.ndarray | None = None,
) -> dict[tuple[str, ...], np.ndarray]:
    """The p of `mixed_anova` for many studies of one design at once. `values` has a first axis for the studies.

    Returns:
        Each study's p, or NaN, by the factors of each term. There are no terms if the analysis cannot be run.
    """
    try:
        terms = _fit_terms(values, between, within, covariates, periods, follow_ups=False, weighted=False)
    except _CannotFit:
        return {}
    p_values = {}
    for term in terms:
        stratum = term.stratum
        hypothesis = stratum.hypothesis(term.weights)
        df1 = hypothesis.values.shape[-1]
        error_squares = np.where(term.has_error, stratum.error_squares, np.nan)
        f = hypothesis.squares / df1 * stratum.error_df / error_squares
        factors = tuple(part.factor for part in term.parts)
        p_values[factors] = special.fdtrc(df1 * stratum.epsilon, stratum.error_df * stratum.epsilon, f)
    return p_values


def _fit_terms(
    values: np.ndarray,
    between: Mapping[str, np.ndarray],
    within: Sequence[WithinFactor],
    covariates: np.ndarray | None,
    periods: np.ndarray | None,
    follow_ups: bool,
    weighted: bool,
) -> list[_FittedTerm]:
    """Fit each stratum, for one study or, along a first axis of `values`, for several."""
    people_axis = values.ndim - len(within) - 1
    studies = values.shape[:people_axis]
    n_people = values.shape[people_axis]
    everyone = values.reshape(-1, *values.shape[people_axis + 1 :]) if studies else values
    between = {name: labels for name, labels in between.items() if len(set(labels)) > 1}
    terms = factorial_terms(between, n_people)
    if weighted:  # with the other columns centred, the intercept is the mean of all people
        terms = {names: columns - columns.mean(axis=0) if names else columns for names, columns in terms.items()}
    cells = np.hstack(list(terms.values()))
    model = cells
    if covariates is not None and n_people > 1:
        varying = covariates[:, np.ptp(covariates, axis=0) > 0]
        model = np.hstack([cells, (varying - varying.mean(axis=0)) / varying.std(axis=0)])
    if n_people <= model.shape[1] or np.linalg.matrix_rank(cells) < cells.shape[1]:
        raise _CannotFit("too few people have every cell of the design")
    if np.linalg.matrix_rank(model) < model.shape[1]:
        raise _CannotFit("the covariates cannot be told from the groups, or from each other")
    between_terms = list(_between_terms(between, terms, model.shape[1]))
    rounding_error = 1e-20 * np.maximum(np.sum(values.reshape(*studies, -1) ** 2, axis=-1), 1e-6)

    def fit_stratum(
        contrasts: Sequence[_Contrast], tested: Sequence[_Between], follow_up: bool
    ) -> Iterator[_FittedTerm]:
        scores = _contrast_scores(everyone, contrasts).reshape(*studies, n_people, -1)
        period_scores = _period_scores(periods, contrasts, scores.shape[-2:])
        # Each period's effect, and then how it differs between the groups.
        nuisance = (cells.T[:, None, :, None] * period_scores).reshape(-1, *scores.shape[-2:])
        stratum = ContrastModel(scores, model, nuisance, n_essential=len(period_scores))
        has_error = (stratum.error_squares > rounding_error) & (stratum.error_df >= 1)
        unit = float(np.prod([contrast.unit for contrast in contrasts]))
        for term in tested:
            parts = (*term.parts, *(contrast.part for contrast in contrasts if contrast.part))
            if parts:  # the grand mean is not tested
                yield _FittedTerm(parts, stratum, term.weights, unit, has_error, follow_up)

    table: list[_FittedTerm] = []
    for contrasts in product(*map(_contrasts, reversed(within))):  # reversed, so that the first factor's come first
        table += fit_stratum(contrasts[::-1], between_terms, follow_up=False)
    if follow_ups:
        means = [_mean(factor) for factor in within]
        table += fit_stratum(means, list(_between_pairs(between, between_terms)), follow_up=True)
        for axis, factor in enumerate(within):
            for pair in combinations(range(len(factor.levels)), 2) if len(factor.levels) > 2 else ():
                contrasts = (*means[:axis], _difference(factor, *pair), *means[axis + 1 :])
                table += fit_stratum(contrasts, between_terms[:1], follow_up=True)
    return table


def _test_term(term: _FittedTerm, n: int, corrected: bool) -> Term:
    parts, fitted, weights, unit, has_error, follow_up = term
    if not has_error:
        return Term(parts, untested(), follow_up)
    hypothesis = fitted.hypothesis(weights)
    df1 = len(hypothesis.values)
    error = (fitted.error_squares, df1, fitted.error_df, n)
    test = f_test(float(hypothesis.squares), *error, epsilon=fitted.epsilon, corrected=corrected)
    if df1 == 1 and np.isfinite(unit):
        standard_error = unit * np.sqrt(hypothesis.unscaled_covariance[0, 0] * fitted.error_squares / fitted.error_df)
        estimate = t_interval(unit * hypothesis.values[0], standard_error, fitted.error_df)
        details = test.details | {"direction": np.sign(estimate.value)} if parts[-1].trend else test.details
        test = replace(test, estimate=estimate, standard_error=standard_error, details=details)
    return Term(parts, test, follow_up, hypothesis.confounded)


def _between_terms(
    between: Mapping[str, np.ndarray], terms: Mapping[tuple[str, ...], np.ndarray], n_columns: int
) -> Iterator[_Between]:
    """The intercept, then each factor and interaction."""
    parts = {}
    for name, labels in between.items():
        levels = [str(level) for level in np.unique(labels)]
        parts[name] = Part(name, levels=(levels[0], levels[1]) if len(levels) == 2 else None)
    first = 0
    for names, columns in terms.items():
        selector = np.eye(n_columns)[first : first + columns.shape[1]]
        first += columns.shape[1]
        # Two levels are coded 1 and −1, so their difference is twice the slope.
        yield _Between(tuple(parts[name] for name in names), 2 ** len(names) * selector)


def _between_pairs(between: Mapping[str, np.ndarray], terms: Sequence[_Between]) -> Iterator[_Between]:
    """The differences between the marginal means of each factor that has more than two levels."""
    for term in terms:
        if len(term.parts) == 1 and term.parts[0].levels is None:
            name = term.parts[0].factor
            levels = np.unique(between[name])
            means = sum_coding(levels) @ term.weights / 2  # about the grand mean
            for first, second in combinations(range(len(levels)), 2):
                part = Part(name, levels=(str(levels[first]), str(levels[second])))
                yield _Between((part,), means[[first]] - means[[second]])


def _contrasts(factor: WithinFactor) -> list[_Contrast]:
    """The ways in which a factor can enter a term: averaged out, as a whole, or by a trend."""
    n_levels = len(factor.levels)
    contrasts = [_mean(factor)]
    if factor.omnibus and n_levels == 2:
        contrasts.append(_difference(factor, 0, 1))
    elif factor.omnibus and n_levels > 2:
        basis = np.linalg.qr(np.ones((n_levels, 1)), "complete").Q
        contrasts.append(_Contrast(Part(factor.name), basis[:, 1:]))  # all that is orthogonal to the mean
    for power in range(1, min(factor.trends, n_levels - 1) + 1):
        trend = polynomials(factor.levels, power)[:, [power]]
        first_to_last = trend[-1, 0] - trend[0, 0] if power == 1 else np.nan
        contrasts.append(_Contrast(Part(factor.name, TRENDS[power - 1]), trend, first_to_last))
    return contrasts


def _mean(factor: WithinFactor) -> _Contrast:
    weight = 1 / np.sqrt(len(factor.levels))
    return _Contrast(None, np.full((len(factor.levels), 1), weight), weight)


def _difference(factor: WithinFactor, first: int, second: int) -> _Contrast:
    identity = np.eye(len(factor.levels))
    part = Part(factor.name, levels=(str(factor.levels[first]), str(factor.levels[second])))
    return _Contrast(part, (identity[:, [first]] - identity[:, [second]]) / np.sqrt(2), np.sqrt(2))


def _contrast_scores(values: np.ndarray, contrasts: Sequence[_Contrast]) -> np.ndarray:
    """People × contrasts, given a contrast for each other axis of `values`. The last axis varies fastest."""
    scores = values
    for contrast in reversed(contrasts):
        scores = np.moveaxis(scores @ contrast.weights, -1, 1)
    return scores.reshape(len(values), -1)


def _period_scores(periods: np.ndarray | None, contrasts: Sequence[_Contrast], shape: tuple[int, ...]) -> np.ndarray:
    """Terms × people × contrasts: what an effect of each later period would add to the scores.

    Where the stratum has contrasts within a session, such as over blocks, a period has an effect on each of them.
    """
    if periods is None:
        return np.empty((0, *shape))
    over_sessions = contrasts[: periods.ndim - 2]
    terms = []
    for period in range(1, periods.shape[-1]):
        scores = _contrast_scores(periods[..., period], over_sessions)
        for selector in np.eye(shape[1] // scores.shape[1]):
            terms.append((scores[:, :, None] * selector).reshape(shape))
    return np.reshape(terms, (-1, *shape))
