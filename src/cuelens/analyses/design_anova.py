"""Laying a measure out for the ANOVA of a design: who is in it, which levels, which periods."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.analyses.effect import Effect, Mean, with_holm
from cuelens.analyses.omissions import left_out, naming
from cuelens.data.design import Design
from cuelens.data.factors import Factor
from cuelens.errors import NotEnoughData, listing
from cuelens.stats.anova import Part, Term, WithinFactor, mixed_anova
from cuelens.stats.inference import untested

CONFOUNDED = "The order of the conditions does not vary, so this effect cannot be told from practice."
MOST_PERIODS = 12  # with more, as when sessions are split by a factor that changes often, order means little


class Layout(NamedTuple):
    """A measure as `mixed_anova` takes it. The arrays have everyone in them, and `tested` says who counts."""

    values: np.ndarray  # people × the levels of each of `within`
    tested: np.ndarray
    between: dict[str, Factor]
    within: list[WithinFactor]
    periods: np.ndarray | None
    notes: list[str]


def design_anova(
    design: Design,
    measure: str,
    values: np.ndarray,
    factors: Sequence[WithinFactor] = (),
    *,
    title: str | None = None,
    follow_ups: bool = False,
    weighted: bool = False,
    corrected: bool = True,
) -> list[Effect]:
    """The mixed ANOVA of the design's factors and covariates, and of any factors that vary within a session.

    A level that most of a group lacks is left out; then so is anyone with a missing cell, and anyone who is alone in
    their group. All are named. People who lack the within factors are not in it.

    Args:
        design: The factors.
        measure: The measure's name.
        values: Sessions × the levels of each of `factors`, with NaN where a cell is missing.
        factors: The factors within a session, such as the block.
        title: How the rows' labels begin. By default, with the measure.
        follow_ups: As in `mixed_anova`. Each factor's pairs of levels get Holm's correction.
        weighted: As in `mixed_anova`.
        corrected: As in `mixed_anova`.
    """
    try:
        layout = lay_out(design, values, factors)
    except NotEnoughData as reason:
        return [Effect.of_term(measure, Term((), untested(str(reason))), title=title)]
    values, tested, between, within, periods, notes = layout
    terms = mixed_anova(
        values[tested],
        {name: factor.codes[tested] for name, factor in between.items()},
        within,
        covariates=design.adjustment[tested],
        periods=None if periods is None else periods[tested],
        follow_ups=follow_ups,
        weighted=weighted,
        corrected=corrected,
    )
    cells = None
    if not factors:
        labels = {name: factor.labels[tested] for name, factor in between.items()}
        cells = _long_table(values[tested], labels, within)
    ordered = {factor.name for factor in design.within} - {"session", "phase"}  # which are their own order

    effects = []
    for term in terms:
        # The ANOVA names a between factor's levels by their codes.
        parts = [
            part._replace(levels=_two_levels(between[part.factor].levels, part)) if part.factor in between else part
            for part in term.parts
        ]
        effect = Effect.of_term(measure, term._replace(parts=tuple(parts)), title=title)
        crossed = bool(ordered & {part.factor for part in parts})
        effect = replace(
            effect,
            within_factors=frozenset(part.factor for part in parts) - set(between),
            adjusted=design.adjust,
            allows_for_period=crossed and design.order_varies and not term.confounded,
            means=() if cells is None or not parts else term_means(cells, parts),
        )
        effects.append(effect.noting(CONFOUNDED if crossed and term.confounded else "", *notes))
    return _correct_follow_ups(effects, terms)


def lay_out(design: Design, values: np.ndarray, factors: Sequence[WithinFactor] = ()) -> Layout:
    """Arrange `values` as `design_anova` describes. Any further axis, as for several studies, stays last.

    Raises:
        NotEnoughData: If there can be no ANOVA. Its text is the reason, as a clause.
    """
    if len(design.groups) > limits.GROUPS:
        raise NotEnoughData(f"there are over {limits.GROUPS} groups")
    conditions = design.within if design.is_repeated else ()
    within = [*(WithinFactor(factor.name, factor.levels) for factor in conditions), *factors]
    values = design.by_condition(values) if conditions else design.by_person(values)
    periods = None
    if design.within_named and conditions and design.period.max() < MOST_PERIODS:
        periods = design.by_condition(np.eye(design.period.max() + 1)[design.period])

    notes = []
    for index, factor in enumerate(within):
        axis = index + 1
        other_axes = tuple(set(range(1, values.ndim)) - {axis})
        common = design.common_levels(np.isfinite(values).any(axis=other_axes))
        if not common.any():
            raise NotEnoughData(f"the groups have no {factor.name} in common")
        if not common.all():
            levels = np.array(factor.levels)
            notes.append(f"Left out, as most of a group lack it: {factor.name} {listing(levels[~common])}.")
            within[index] = factor._replace(levels=list(levels[common]))
            values = values.compress(common, axis)
            if periods is not None and index < len(conditions):
                periods = periods.compress(common, axis)

    complete = np.isfinite(values).reshape(len(values), -1).all(axis=1) & np.isfinite(design.adjustment).all(axis=1)
    alone = single_cases(design, complete)
    tested = complete & ~alone
    notes.append(left_out(design, ~complete & ~design.lacks_conditions))
    notes.append(naming(design, alone, "Left out of the ANOVA, as single cases"))
    if design.lacks_conditions.any():
        notes.append(f"Only the people who had {design.conditions.name} are in this test.")
    between, note = between_factors(design, tested)
    notes.append(note)
    return Layout(values, tested, between, within, periods, notes)


def single_cases(design: Design, people: np.ndarray) -> np.ndarray:
    """Those of `people` who are the only one at their level of a between factor."""
    alone = np.zeros(design.n_people, bool)
    for factor in design.between:
        sizes = np.bincount(factor.codes[people], minlength=len(factor.levels))
        if (sizes > 0).sum() > 1:
            alone |= people & (sizes[factor.codes] == 1)
    return alone


def between_factors(design: Design, people: np.ndarray) -> tuple[dict[str, Factor], str]:
    """The between factors by name, for a model of `people`; and a note if they cannot be crossed."""
    n_combinations = np.prod([len(set(factor.codes[people])) for factor in design.between])
    if len(set(design.grouping.codes[people])) < n_combinations:
        note = "Some combination of the between factors has nobody, so their combinations are one factor."
        return {design.grouping.name: design.grouping}, note
    return {factor.name: factor for factor in design.between}, ""


def _two_levels(levels: Sequence[str], part: Part) -> tuple[str, str] | None:
    if part.levels is None:
        return None
    first, second = part.levels
    return levels[int(first)], levels[int(second)]


def _long_table(values: np.ndarray, between: dict[str, np.ndarray], within: Sequence[WithinFactor]) -> pd.Series:
    """Each person's value in each condition, indexed by the person and every factor."""
    person, *positions = np.indices(values.shape).reshape(values.ndim, -1)
    index = {"participant": person, **{name: labels[person] for name, labels in between.items()}}
    index |= {factor.name: np.array(factor.levels)[position] for factor, position in zip(within, positions)}
    return pd.Series(values.ravel(), pd.MultiIndex.from_frame(pd.DataFrame(index)))


def term_means(cells: pd.Series, parts: Sequence[Part]) -> tuple[Mean, ...]:
    """The plain means over people at the levels that a term compares."""
    names = [part.factor for part in parts]
    people = cells.groupby(["participant", *names], sort=False).mean()
    means = {", ".join(levels): cell.to_numpy() for levels, cell in people.groupby(names)}
    pair = parts[0].levels if len(parts) == 1 else None
    return tuple(Mean.of(level, means[level]) for level in pair or means)


def _correct_follow_ups(effects: list[Effect], terms: list[Term]) -> list[Effect]:
    families: dict[str, list[Effect]] = {}
    for effect, term in zip(effects, terms):
        if term.follow_up:
            families.setdefault(effect.term, []).append(effect)
    overall = [effect for effect, term in zip(effects, terms) if not term.follow_up]
    return overall + [effect for family in families.values() for effect in with_holm(family)]
