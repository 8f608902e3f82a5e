"""The tests that a design calls for: between its groups, over its conditions, and within its groups."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TypeAlias

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.analyses.effect import Effect, Kind, with_holm
from cuelens.data.design import Design
from cuelens.errors import check_choice, check_number, listing
from cuelens.stats import rank_tests, t_tests
from cuelens.stats.anova import Part, Term, WithinFactor, mixed_anova
from cuelens.stats.contingency import contingency
from cuelens.stats.correlation import correlation
from cuelens.stats.inference import untested
from cuelens.stats.intervals import mean_intervals

Bounds = float | Mapping[str, float] | None  # the smallest difference that would matter, in one measure or in each
Values: TypeAlias = np.ndarray | pd.Series
_MOST_NAMED = 40  # people who were left out of a test


def check_equivalence(equivalence: Bounds, measures: Iterable[str]) -> dict[str, float]:
    """Check a user's equivalence bounds, and give them by measure. A bare number is for the first of `measures`."""
    measures = list(measures)
    if equivalence is None:
        return {}
    bounds = dict(equivalence) if isinstance(equivalence, Mapping) else dict.fromkeys(measures[:1], equivalence)
    for measure, bound in bounds.items():
        check_choice("measure with an equivalence bound", measure, measures)
        check_number(f"The equivalence bound of {measure}", bound, 1e-12, 1e12)
    return bounds


def group_means(design: Design, table: pd.DataFrame, by: list[str], value: str) -> pd.DataFrame:
    """Means of the column `value` with 95% intervals over people, for each group and each cell of the columns `by`."""
    people = table.groupby(["participant", *by], sort=False, observed=True)[value].mean().reset_index()
    return mean_intervals(design.with_groups(people), ["group", *by], value)


def restrictions(design: Design) -> str:
    """What a comparison of groups leaves out, as a note for its row; empty if nothing."""
    notes = []
    if design.unshared_conditions:
        conditions = f"{design.conditions.name} {listing(design.unshared_conditions)}"
        notes.append(f"Groups are compared without {conditions}, which most of a group lack.")
    if design.horizon is not None:
        notes.append(f"As the groups' sessions differ in length, they are compared up to trial {design.horizon}.")
    return " ".join(notes)


@dataclass(frozen=True, eq=False)
class DesignTests:
    """Builds the tests of any measure under one design.

    Attributes:
        design: Who is compared with whom.
        equivalence: For each measure that has one, the smallest difference that would matter.
        as_published: Use Student's t, uncorrected F and asymptotic χ², as the papers did.
    """

    design: Design
    equivalence: Mapping[str, float] = field(default_factory=dict)
    as_published: bool = False

    @property
    def matched(self) -> "DesignTests":
        """For measures that grow with practice: the same tests on the trials that every group has."""
        return replace(self, design=self.design.matched)

    def compare(self, measure: str, values: Values, *, ranks: bool = False) -> list[Effect]:
        """Compare the groups and, if there are several, the conditions.

        Args:
            measure: The measure's name.
            values: Its value in each session, or NaN.
            ranks: Compare groups by ranks, and not by means.
        """
        effects = self.compare_groups(measure, values, ranks=ranks)
        if len(self.design.conditions.levels) > 1:
            effects += self.anova(measure, np.asarray(values, float))
        return effects

    def compare_groups(self, measure: str, values: Values, *, ranks: bool = False) -> list[Effect]:
        """Compare the groups on a value for each session, in the conditions that they share."""
        effects = self.compare_people(measure, self.design.in_shared_sessions(values), ranks=ranks)
        return [effect.noting(restrictions(self.design)) for effect in effects]

    def compare_people(self, measure: str, values: np.ndarray, *, ranks: bool = False) -> list[Effect]:
        """Compare the groups on a value for each person: each pair and, if there are over two, all at once."""
        design = self.design
        known = np.isfinite(values)
        samples = {group: values[known & (design.group_of_person == group)] for group in design.groups}
        if len(samples) > 2:  # with only two, an empty one is kept so that the table says why there is no test
            samples = {group: sample for group, sample in samples.items() if len(sample)}
        if len(samples) > limits.GROUPS:
            return [self._too_many_groups(measure)]

        pairs = list(combinations(samples, 2))
        effects = [self._difference(measure, pair, samples, ranks) for pair in pairs]
        if len(samples) > 2:
            effects = self._omnibus(measure, values, ranks) + with_holm(effects)
        if measure in self.equivalence:
            effects += [self._equivalence(measure, pair, samples) for pair in pairs]
        return [effect.noting(self.left_out(~known)) for effect in effects]

    def compare_categories(self, measure: str, table: pd.DataFrame, column: str, *, subset: str = "") -> Effect:
        """The χ² test of whether the groups differ in a category.

        Args:
            measure: The category's name.
            table: Rows with a `participant`, who may have several.
            column: The column that holds each row's category, or NaN.
            subset: The part of the data that the table holds, if it is not all.
        """
        counts = pd.get_dummies(table[column]).groupby(table["participant"]).sum()
        groups = self.design.with_groups(counts.index.to_frame())["group"].to_numpy(str)
        test = contingency(counts.to_numpy(), groups, asymptotic=self.as_published)
        term = Term((Part(self.design.grouping.name),), test)
        return Effect.of_term(measure, term, title=f"{measure}, {subset}" if subset else measure, subset=subset)

    def correlate(self, measure: str, term: str, x: np.ndarray, y: np.ndarray, *, ranks: bool = False) -> list[Effect]:
        """Correlate two values for each person, which are called `measure` and `term`.

        Groups that differ in both would pass for a relation between them, so it is also tested within groups.
        """
        label = f"{measure} with {term}"
        overall = Effect(
            label=label, kind=Kind.ASSOCIATION, measure=measure, term=term, test=correlation(x, y, ranks=ranks)
        )
        if len(self.design.groups) < 2:
            return [overall]
        test = correlation(x, y, ranks=ranks, groups=self.design.group_of_person)
        adjusted = (self.design.grouping.name,)
        return [overall, replace(overall, label=f"{label}, within groups", adjusted=adjusted, test=test)]

    def anova(
        self,
        measure: str,
        values: np.ndarray,
        factors: Sequence[WithinFactor] = (),
        *,
        title: str | None = None,
        weighted: bool = False,
    ) -> list[Effect]:
        """The mixed ANOVA of the design's factors, and of any that vary within a session.

        A level that most of a group lacks is left out; then so is anyone with a missing cell. Both are named.

        Args:
            measure: The measure's name.
            values: Sessions × the levels of each of `factors`, with NaN where a cell is missing.
            factors: The factors within a session, such as the block.
            title: How the rows' labels begin. By default, with the measure.
            weighted: As in `mixed_anova`.
        """
        design = self.design
        if len(design.groups) > limits.GROUPS:
            return [self._too_many_groups(measure, title)]
        between = {factor.name: factor.labels for factor in design.between}
        within = list(factors)
        if design.is_repeated:
            values = design.by_condition(values)
            within = [*(WithinFactor(factor.name, factor.levels) for factor in design.within), *within]
        else:
            values = design.by_person(values)
            if design.within_named:  # it turns out to differ only between people
                between |= {factor.name: design.by_person(factor.codes) for factor in design.within}

        notes = []
        for index, factor in enumerate(within):
            axis = index + 1
            other_axes = tuple(set(range(1, values.ndim)) - {axis})
            common = design.common_levels(np.isfinite(values).any(axis=other_axes))
            if not common.any():
                test = untested(f"the groups have no {factor.name} in common")
                return [Effect.of_term(measure, Term((), test), title=title)]
            if not common.all():
                levels = np.array(factor.levels)
                notes.append(f"Left out, as most of a group lack it: {factor.name} {listing(levels[~common])}.")
                values = values.compress(common, axis)
                within[index] = factor._replace(levels=list(levels[common]))

        complete = np.isfinite(values).reshape(len(values), -1).all(axis=1)
        notes.append(self.left_out(~complete))
        between = {name: labels[complete] for name, labels in between.items()}
        terms = mixed_anova(values[complete], between, within, weighted=weighted, corrected=not self.as_published)
        return [Effect.of_term(measure, term, title=title).noting(*notes) for term in terms]

    def left_out(self, people: np.ndarray) -> str:
        """A note that names the people for whom `people` is true; empty if there are none."""
        if not people.any():
            return ""
        ids = self.design.study.participants["participant"][people]
        return f"Left out for missing data: {listing(ids, _MOST_NAMED)}."

    def _difference(self, measure: str, pair: tuple[str, str], samples: dict[str, np.ndarray], ranks: bool) -> Effect:
        first, second = pair
        if len(samples[second]) == 1:  # a single case comes first, as it is set against the others
            first, second = second, first
        if len(samples[first]) == 1:
            test = t_tests.crawford_howell(samples[first][0], samples[second])
        elif ranks:
            test = rank_tests.mann_whitney(samples[first], samples[second])
        else:
            test = t_tests.two_sample(samples[first], samples[second], pooled=self.as_published)
        return Effect(
            label=f"{measure}: {first} vs {second}",
            kind=Kind.DIFFERENCE,
            measure=measure,
            term=self.design.grouping.name,
            contrast=(first, second),
            test=test,
        )

    def _equivalence(self, measure: str, pair: tuple[str, str], samples: dict[str, np.ndarray]) -> Effect:
        first, second = pair
        return Effect(
            label=f"{measure}: {first} vs {second}, equivalence",
            kind=Kind.EQUIVALENCE,
            measure=measure,
            term=self.design.grouping.name,
            contrast=pair,
            test=t_tests.equivalence(samples[first], samples[second], self.equivalence[measure]),
        )

    def _omnibus(self, measure: str, values: np.ndarray, ranks: bool) -> list[Effect]:
        name = self.design.grouping.name
        groups = self.design.group_of_person
        if ranks:
            test = rank_tests.kruskal_wallis([values[groups == group] for group in self.design.groups])
            return [Effect.of_term(measure, Term((Part(name),), test))]
        known = np.isfinite(values)
        return [Effect.of_term(measure, term) for term in mixed_anova(values[known], {name: groups[known]})]

    def _too_many_groups(self, measure: str, title: str | None = None) -> Effect:
        return Effect.of_term(measure, Term((), untested(f"there are over {limits.GROUPS} groups")), title=title)
