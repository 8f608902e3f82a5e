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
MOST_PERIODS = 50  # each is a term of the model in every group


class Layout(NamedTuple):
    """A measure as `mixed_anova` takes it. The arrays have everyone in them, and `tested` says who counts."""

    values: np.ndarray  # people × the levels of each of `within`
    tested: np.ndarray
    between: dict[str, Factor]
    within: list[WithinFactor]  # the design's conditions, then the factors within a session
    periods: np.ndarray | None  # people × the conditions' levels × periods, if their order is in the model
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
        return [replace(Effect.of_term(measure, Term((), untested(str(reason))), title=title), adjusted=design.adjust)]
    tested = layout.tested
    between = layout.between
    terms = mixed_anova(
        layout.values[tested],
        {name: factor.codes[tested] for name, factor in between.items()},
        layout.within,
        covariates=design.adjustment[tested],
        periods=None if layout.periods is None else layout.periods[tested],
        follow_ups=follow_ups and all(len(factor.levels) <= limits.GROUPS for factor in layout.within),
        weighted=weighted,
        corrected=corrected,
    )
    if follow_ups and tested.any():
        terms += _lost_factors(design, _complete(design, layout.values))
    cells = None
    if not factors:
        labels = {name: factor.labels[tested] for name, factor in between.items()}
        cells = _long_table(layout.values[tested], labels, layout.within)

    effects = []
    for term in terms:
        parts = tuple(_with_level_names(part, between) for part in term.parts)
        effect = replace(
            Effect.of_term(measure, term._replace(parts=parts), title=title),
            within_factors=frozenset(part.factor for part in parts) - set(between),
            adjusted=design.adjust,
            means=term_means(cells, parts) if cells is not None and term.test.was_run else (),
        )
        effects.append(_with_order(design, effect, term.confounded or layout.periods is None).noting(*layout.notes))
    return _correct_follow_ups(effects, terms)


def single_cases(design: Design, people: np.ndarray) -> np.ndarray:
    """Those of `people` who are the only one at their level of a between factor.

    Where some combination of the factors has nobody, each of the others counts as a level.
    """
    alone = np.zeros(design.n_people, bool)
    for factor in design.between:
        alone |= _alone_in(factor, people)
    if _has_empty_cell(design, people & ~alone):
        alone |= _alone_in(design.grouping, people & ~alone)
    return alone


def _alone_in(factor: Factor, people: np.ndarray) -> np.ndarray:
    sizes = np.bincount(factor.codes[people], minlength=len(factor.levels))
    return people & (sizes[factor.codes] == 1) & (np.count_nonzero(sizes) > 1)


def _lost_factors(design: Design, complete: np.ndarray) -> list[Term]:
    """The between factors that missing data leave with one level, as when only patients have a covariate."""
    return [
        Term((Part(factor.name),), untested("only one of its levels has people with all the data that are needed"))
        for factor in design.between
        if len(set(factor.codes[complete])) == 1 < len(set(factor.codes[~design.lacks_conditions]))
    ]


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
    periods = _periods(design)
    notes = []
    for index, factor in enumerate(within):
        common = design.common_levels(_has_level(values, index))
        if common.all():
            continue
        if not common.any():
            raise NotEnoughData(f"the groups have no {factor.name} in common")
        levels = np.array(factor.levels)
        notes.append(f"Left out, as most of a group lack it: {factor.name} {listing(levels[~common])}.")
        within[index] = factor._replace(levels=list(levels[common]))
        values = values.compress(common, index + 1)
        if periods is not None and index < len(conditions):
            periods = periods.compress(common, index + 1)

    complete = _complete(design, values)
    alone = single_cases(design, complete)
    tested = complete & ~alone
    notes.append(left_out(design, ~complete & ~design.lacks_conditions))
    notes.append(naming(design, alone, "Left out of the ANOVA, as single cases"))
    if design.lacks_conditions.any():
        notes.append(f"Only the people who had {design.conditions.name} count.")
    between, note = between_factors(design, tested)
    return Layout(values, tested, between, within, periods, [*notes, note])


def _complete(design: Design, values: np.ndarray) -> np.ndarray:
    """Whether each person has every cell and every covariate."""
    return np.isfinite(values).reshape(design.n_people, -1).all(axis=1) & np.isfinite(design.adjustment).all(axis=1)


def _has_level(values: np.ndarray, factor: int) -> np.ndarray:
    """People × the levels of a within factor: whether a person has it in all their cells of the factors before it."""
    n_levels = values.shape[factor + 1]
    n_earlier = int(np.prod(values.shape[1 : factor + 1]))
    has = np.isfinite(values).reshape(len(values), n_earlier, n_levels, -1).any(axis=-1)
    has_earlier_cell = has.any(axis=-1, keepdims=True)
    return (has | ~has_earlier_cell).all(axis=1) & has.any(axis=1)


def _ordered_factors(design: Design) -> set[str]:
    """The within factors whose effect practice could pass for. A session or a phase is usually its own order."""
    if not design.is_repeated:
        return set()
    names = {factor.name for factor in design.within} - set(design.timeline.interleaved)
    return names if design.order_varies and len(design.within) == 1 else names - {"session", "phase"}


def _with_order(design: Design, effect: Effect, confounded: bool) -> Effect:
    """Mark an effect that involves the order of the conditions: as allowing for it, or as `confounded` with it."""
    ordered = _ordered_factors(design)
    if not any(part.factor in ordered and not part.trend for part in effect.parts):
        return effect
    return effect.noting(CONFOUNDED) if confounded else replace(effect, allows_for_period=design.order_varies)


def _periods(design: Design) -> np.ndarray | None:
    """People × the conditions × periods: 1 where a person had the condition. Interleaved levels each have their own."""
    if not _ordered_factors(design):
        return None
    interleaved = [factor.codes for factor in design.within if factor.name in design.timeline.interleaved]
    period = pd.Series(design.period).groupby([design.period, *interleaved]).ngroup().to_numpy()
    if period.max() >= MOST_PERIODS:
        return None
    return design.by_condition(np.eye(period.max() + 1)[period])


def between_factors(design: Design, people: np.ndarray) -> tuple[dict[str, Factor], str]:
    """The between factors by name, for a model of `people`; and a note if they cannot be crossed."""
    if _has_empty_cell(design, people):
        note = "Some combination of the between factors has nobody, so their combinations are one factor."
        return {design.grouping.name: design.grouping}, note
    return {factor.name: factor for factor in design.between}, ""


def _has_empty_cell(design: Design, people: np.ndarray) -> bool:
    n_combinations = np.prod([len(set(factor.codes[people])) for factor in design.between])
    return bool(len(set(design.grouping.codes[people])) < n_combinations)


def _with_level_names(part: Part, between: dict[str, Factor]) -> Part:
    """The ANOVA knows a between factor's levels by their codes."""
    if part.factor not in between or part.levels is None or part.trend:
        return part
    first, second = (between[part.factor].levels[int(code)] for code in part.levels)
    return part._replace(levels=(first, second))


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
