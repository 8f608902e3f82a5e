"""The mixed analysis of variance, with covariates and with the periods of a crossover.

Each within-person effect is a set of orthonormal contrasts over a person's cells. Those contrast scores are regressed
on the between-person factors, so each effect has its own error term.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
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
    follow_up: bool = False
    combination: np.ndarray | None = None  # of the stratum's contrasts, if only one sum of them is tested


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
    strata = _Strata(values, studies, model, cells, periods)

    table: list[_FittedTerm] = []
    for contrasts in product(*map(_contrasts, reversed(within))):  # reversed, so that the first factor's come first
        table += strata.fit(contrasts[::-1], between_terms)
    if follow_ups:
        table += [term._replace(follow_up=True) for term in _follow_ups(strata, between, between_terms, within)]
    return table


class _Strata(NamedTuple):
    """What the strata of one ANOVA share."""

    values: np.ndarray
    studies: tuple[int, ...]  # the shape of its axes before the people's
    model: np.ndarray  # people × columns: the between terms, then the covariates
    cells: np.ndarray  # the columns of the between terms alone
    periods: np.ndarray | None

    def fit(
        self, contrasts: Sequence[_Contrast], between_terms: Sequence[_Between], wider: Sequence[_Contrast] = ()
    ) -> Iterator[_FittedTerm]:
        """Fit these between terms to the scores of one contrast for each within factor.

        If `wider` contrasts hold those, they give the periods' effects and the error.
        """
        stratum = self._model(wider or contrasts)
        combination = None
        if wider:
            combination = reduce(np.kron, [wide.weights.T @ narrow.weights for wide, narrow in zip(wider, contrasts)])
        rounding_error = 1e-20 * np.maximum(np.sum(self.values.reshape(*self.studies, -1) ** 2, axis=-1), 1e-6)
        has_error = (stratum.error_squares > rounding_error) & (stratum.error_df >= 1)
        unit = float(np.prod([contrast.unit for contrast in contrasts]))
        for term in between_terms:
            parts = (*term.parts, *(contrast.part for contrast in contrasts if contrast.part))
            if parts:  # the grand mean is not tested
                yield _FittedTerm(parts, stratum, term.weights, unit, has_error, combination=combination)

    def _model(self, contrasts: Sequence[_Contrast]) -> ContrastModel:
        everyone = self.values.reshape(-1, *self.values.shape[len(self.studies) + 1 :])
        scores = _contrast_scores(everyone, contrasts).reshape(*self.studies, len(self.model), -1)
        period_scores = _period_scores(self.periods, contrasts, scores.shape[-2:])
        # Each period's effect, and then how it differs between the groups.
        nuisance = (self.cells.T[:, None, :, None] * period_scores).reshape(-1, *scores.shape[-2:])
        return ContrastModel(scores, self.model, nuisance, n_essential=len(period_scores))


def _follow_ups(
    strata: _Strata,
    between: Mapping[str, np.ndarray],
    between_terms: Sequence[_Between],
    within: Sequence[WithinFactor],
) -> Iterator[_FittedTerm]:
    """Each pair of levels of each factor that has more than two, averaged over the other factors.

    A pair of within levels has its own error. Where the order varies, two levels alone say little about the periods,
    so the pair is taken from the model of all the levels.
    """
    order_varies = strata.periods is not None and np.ptp(strata.periods, axis=0).any()
    means = [_mean(factor) for factor in within]
    yield from strata.fit(means, list(_between_pairs(between, between_terms)))
    for axis, factor in enumerate(within):
        if len(factor.levels) <= 2:
            continue
        wider = [*means[:axis], _whole(factor), *means[axis + 1 :]] if order_varies else []
        for pair in combinations(range(len(factor.levels)), 2):
            contrasts = [*means[:axis], _difference(factor, *pair), *means[axis + 1 :]]
            yield from strata.fit(contrasts, between_terms[:1], wider)


def _test_term(term: _FittedTerm, n: int, corrected: bool) -> Term:
    if not term.has_error:
        return Term(term.parts, untested(), term.follow_up)
    stratum = term.stratum
    hypothesis = stratum.hypothesis(term.weights, term.combination)
    df1 = len(hypothesis.values)
    epsilon = stratum.epsilon if term.combination is None else 1.0
    error = (stratum.error_squares, df1, stratum.error_df, n)
    test = f_test(float(hypothesis.squares), *error, epsilon=epsilon, corrected=corrected)
    if df1 == 1 and np.isfinite(term.unit):
        standard_error = term.unit * np.sqrt(hypothesis.unscaled_covariance[0, 0] * test.details["mse"])
        estimate = t_interval(term.unit * hypothesis.values[0], standard_error, stratum.error_df)
        details = test.details | {"direction": np.sign(estimate.value)} if term.parts[-1].trend else test.details
        test = replace(test, estimate=estimate, standard_error=standard_error, details=details)
    return Term(term.parts, test, term.follow_up, hypothesis.confounded)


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
        contrasts.append(_whole(factor))
    for power in range(1, min(factor.trends, n_levels - 1) + 1):
        trend = polynomials(factor.levels, power)[:, [power]]
        first_to_last = trend[-1, 0] - trend[0, 0] if power == 1 else np.nan
        contrasts.append(_Contrast(Part(factor.name, TRENDS[power - 1]), trend, first_to_last))
    return contrasts


def _mean(factor: WithinFactor) -> _Contrast:
    weight = 1 / np.sqrt(len(factor.levels))
    return _Contrast(None, np.full((len(factor.levels), 1), weight), weight)


def _whole(factor: WithinFactor) -> _Contrast:
    basis = np.linalg.qr(np.ones((len(factor.levels), 1)), "complete").Q
    return _Contrast(Part(factor.name), basis[:, 1:])  # all that is orthogonal to the mean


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
