"""A design's factors as the columns of a mixed model, and the sums of its slopes that answer each question."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from cuelens.analyses.effect import TIME
from cuelens.data.factors import Factor
from cuelens.errors import NotEnoughData
from cuelens.stats.anova import Part
from cuelens.stats.contrast_model import ALIASED, independent_rows
from cuelens.stats.contrasts import interaction, sum_coding

INTERCEPT = "intercept"
_OVER_THE_PHASE = Part(TIME, levels=("end", "start"))  # one unit of time


class Predictors(NamedTuple):
    """Named columns, with a row for each session."""

    names: list[str]  # the intercept's is empty
    values: np.ndarray

    @classmethod
    def of(cls, factor: Factor) -> "Predictors":
        """Sum-coded, with the last level as −1. With over two levels, a column is named as in "dose[low]"."""
        names = [f"{factor.name}[{level}]" for level in factor.levels[:-1]]
        return cls([factor.name] if len(names) == 1 else names, sum_coding(factor.codes))

    @classmethod
    def joined(cls, parts: Sequence["Predictors"]) -> "Predictors":
        return cls([name for part in parts for name in part.names], np.hstack([part.values for part in parts]))

    def times(self, other: "Predictors") -> "Predictors":
        names = [":".join(filter(None, pair)) for pair in product(self.names, other.names)]
        return Predictors(names, interaction(self.values, other.values))


class Question(NamedTuple):
    """Whether some sums of the slopes are zero."""

    parts: tuple[Part, ...]
    weights: np.ndarray  # sums × slopes; a lone sum is a difference in log-odds
    follow_up: bool = False  # it compares two of a factor's several levels


class ModelTerms:
    """The full factorial model, with covariates and periods. Each column acts on the level, and again on the slope.

    As in the ANOVA, a covariate may act differently in each condition, and a period in each group.

    Args:
        between: Factors with two or more levels, and a code for each session.
        within: Likewise. Each has random slopes.
        covariates: Centred, and perhaps none.
        period: Each session's period. It enters as far as it can be told from the factors.

    Attributes:
        factors: `between`, then `within`.
        names: The name of each fixed effect.
        random_names: The name of each random effect.
        fixed: Sessions × (level, slope) × fixed effects.
        random: Sessions × (level, slope) × random effects.
        n_between: How many of the level's columns are the intercept, between factors or covariates.
        has_period: Whether the period entered.
    """

    def __init__(
        self, between: Sequence[Factor], within: Sequence[Factor], covariates: Predictors, period: Factor | None
    ) -> None:
        self.factors = (*between, *within)
        n_sessions = len(covariates.values)
        self._crossed = _cross(self.factors, n_sessions)
        groups = Predictors.joined(list(_cross(between, n_sessions).values()))
        conditions = Predictors.joined(list(_cross(within, n_sessions).values()))
        cells = Predictors.joined(list(self._crossed.values()))
        if not _are_independent(cells.values).all():
            raise NotEnoughData("Some combination of a group and a condition has nobody in it.")
        columns = Predictors.joined([cells, covariates.times(conditions)])
        if not _are_independent(columns.values).all():
            raise NotEnoughData("The covariates cannot be told from the groups, or from each other.")

        self.has_period = False
        self._period_biases = np.zeros((len(columns.names), 0))
        if period is not None and len(period.levels) > 1:
            periods = Predictors.of(period)
            widest = Predictors.joined([columns, groups.times(periods)])
            kept = _are_independent(widest.values)
            self.has_period = bool(kept[len(columns.names) :].any())
            columns = Predictors([name for name, keep in zip(widest.names, kept) if keep], widest.values[:, kept])
            # What each slope would gain from a period that could not enter.
            lacking = [name not in columns.names for name in periods.names]
            self._period_biases = np.linalg.lstsq(columns.values, periods.values[:, lacking])[0]

        self.n_between = len(groups.names) + len(covariates.names)
        self._n_columns = len(columns.names)
        self.names = [name or INTERCEPT for name in columns.names]
        self.names += [f"{name}:{TIME}" if name else TIME for name in columns.names]
        self.fixed = np.kron(np.eye(2), columns.values[:, None, :])

        random_levels = Predictors.joined([self._crossed[()], *map(Predictors.of, within)])
        self.random_names = [INTERCEPT, TIME, *random_levels.names[1:]]
        self.random = np.zeros((n_sessions, 2, len(self.random_names)))
        self.random[:, 0] = np.insert(random_levels.values, 1, 0, axis=1)
        self.random[:, 1, 1] = 1

    def questions(self) -> Iterator[Question]:
        """Each main effect and interaction, the pairs of a factor's several levels, and each term's effect on time."""
        identity = np.eye(len(self.names))
        first = 0
        for factors, columns in self._crossed.items():
            rows = first + np.arange(len(columns.names))
            first += len(rows)
            parts = tuple(Part(factor.name, levels=_two_levels(factor)) for factor in factors)
            span = 2 ** len(factors)  # two levels are coded 1 and −1, so their difference is twice the slope
            if factors:
                yield Question(parts, span * identity[rows])
            if len(factors) == 1 and len(rows) > 1:
                yield from _pairs(factors[0], identity[rows])
            yield Question((*parts, _OVER_THE_PHASE), span * identity[rows + self._n_columns])

    def is_confounded(self, question: Question) -> bool:
        """Whether an effect of the period would pass for this one."""
        biases = question.weights.reshape(-1, self._n_columns) @ self._period_biases
        return bool((np.abs(biases) > ALIASED).any())


def _cross(factors: Sequence[Factor], n_sessions: int) -> Mapping[tuple[Factor, ...], Predictors]:
    """The columns of the intercept, of each factor and of each interaction."""
    terms: dict[tuple[Factor, ...], Predictors] = {(): Predictors([""], np.ones((n_sessions, 1)))}
    for order in range(1, len(factors) + 1):
        for term in combinations(factors, order):
            terms[term] = terms[term[:-1]].times(Predictors.of(term[-1]))
    return terms


def _are_independent(columns: np.ndarray) -> np.ndarray:
    """Whether each column adds something to those before it, whatever its units."""
    lengths = np.linalg.norm(columns, axis=0)
    return independent_rows((columns / np.where(lengths > 0, lengths, 1)).T)


def _two_levels(factor: Factor) -> tuple[str, str] | None:
    return (factor.levels[0], factor.levels[1]) if len(factor.levels) == 2 else None


def _pairs(factor: Factor, slopes: np.ndarray) -> Iterator[Question]:
    """The differences between the factor's marginal means, given the weights that pick out its slopes."""
    means = sum_coding(np.arange(len(factor.levels))) @ slopes  # about the grand mean
    for first, second in combinations(range(len(factor.levels)), 2):
        part = Part(factor.name, levels=(factor.levels[first], factor.levels[second]))
        yield Question((part,), means[[first]] - means[[second]], follow_up=True)
