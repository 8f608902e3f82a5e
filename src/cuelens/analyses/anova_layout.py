"""Laying a measure out for the ANOVA of a design: who is in it, which levels, which periods."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.analyses.omissions import left_out, naming
from cuelens.data.design import Design
from cuelens.data.factors import Factor
from cuelens.errors import NotEnoughData, listing
from cuelens.stats.anova import WithinFactor

MOST_PERIODS = 50  # each is a term of the model in every group


class Layout(NamedTuple):
    """A measure as `mixed_anova` takes it. The arrays have everyone in them, and `tested` says who counts."""

    values: np.ndarray  # people × the levels of each of `within`
    tested: np.ndarray
    between: dict[str, Factor]
    within: list[WithinFactor]  # the design's conditions, then the factors within a session
    periods: np.ndarray | None  # people × the conditions' levels × periods, if their order is in the model
    notes: list[str]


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

    complete = complete_people(design, values)
    alone = single_cases(design, complete)
    tested = complete & ~alone
    notes.append(left_out(design, ~complete & ~design.lacks_conditions))
    notes.append(naming(design, alone, "Left out of the ANOVA, as single cases"))
    if design.lacks_conditions.any():
        notes.append(f"Only the people who were tested at each level of {design.conditions.name} count.")
    between, note = between_factors(design, tested)
    return Layout(values, tested, between, within, periods, [*notes, note])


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


def between_factors(design: Design, people: np.ndarray) -> tuple[dict[str, Factor], str]:
    """The between factors by name, for a model of `people`; and a note if they cannot be crossed."""
    if _has_empty_cell(design, people):
        note = "Some combination of the between factors has nobody, so their combinations are one factor."
        return {design.grouping.name: design.grouping}, note
    return {factor.name: factor for factor in design.between}, ""


def complete_people(design: Design, values: np.ndarray) -> np.ndarray:
    """Whether each person has every cell and every covariate."""
    return np.isfinite(values).reshape(design.n_people, -1).all(axis=1) & np.isfinite(design.adjustment).all(axis=1)


def ordered_factors(design: Design) -> set[str]:
    """The within factors whose effect practice could pass for. A session or a phase is usually its own order."""
    if not design.is_repeated:
        return set()
    names = {factor.name for factor in design.within} - set(design.timeline.interleaved)
    return names if design.order_varies and len(design.within) == 1 else names - {"session", "phase"}


def _alone_in(factor: Factor, people: np.ndarray) -> np.ndarray:
    sizes = np.bincount(factor.codes[people], minlength=len(factor.levels))
    return people & (sizes[factor.codes] == 1) & (np.count_nonzero(sizes) > 1)


def _has_empty_cell(design: Design, people: np.ndarray) -> bool:
    n_combinations = np.prod([len(set(factor.codes[people])) for factor in design.between])
    return bool(len(set(design.grouping.codes[people])) < n_combinations)


def _has_level(values: np.ndarray, factor: int) -> np.ndarray:
    """People × the levels of a within factor: whether a person has it in all their cells of the factors before it."""
    n_levels = values.shape[factor + 1]
    n_earlier = int(np.prod(values.shape[1 : factor + 1]))
    has = np.isfinite(values).reshape(len(values), n_earlier, n_levels, -1).any(axis=-1)
    has_earlier_cell = has.any(axis=-1, keepdims=True)
    return (has | ~has_earlier_cell).all(axis=1) & has.any(axis=1)


def _periods(design: Design) -> np.ndarray | None:
    """People × the conditions × periods: 1 where a person had the condition. Interleaved levels each have their own."""
    if not ordered_factors(design):
        return None
    interleaved = [factor.codes for factor in design.within if factor.name in design.timeline.interleaved]
    period = pd.Series(design.period).groupby([design.period, *interleaved]).ngroup().to_numpy()
    if period.max() >= MOST_PERIODS:
        return None
    return design.by_condition(np.eye(period.max() + 1)[period])
