"""The ANOVA of a design, as effects with their means and their notes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.analyses.anova_layout import complete_people, lay_out, ordered_factors
from cuelens.analyses.effect import Effect, Mean, with_holm
from cuelens.data.design import Design
from cuelens.data.factors import Factor
from cuelens.errors import NotEnoughData
from cuelens.stats.anova import Part, Term, WithinFactor, mixed_anova
from cuelens.stats.inference import untested

CONFOUNDED = "The order of the conditions does not vary, so this effect cannot be told from practice."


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
        terms += _lost_factors(design, complete_people(design, layout.values))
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


def _lost_factors(design: Design, complete: np.ndarray) -> list[Term]:
    """The between factors that missing data leave with one level, as when only patients have a covariate."""
    return [
        Term((Part(factor.name),), untested("only one of its levels has people with all the data that are needed"))
        for factor in design.between
        if len(set(factor.codes[complete])) == 1 < len(set(factor.codes[~design.lacks_conditions]))
    ]


def _with_order(design: Design, effect: Effect, confounded: bool) -> Effect:
    """Mark an effect that involves the order of the conditions: as allowing for it, or as `confounded` with it."""
    ordered = ordered_factors(design)
    if not any(part.factor in ordered and not part.trend for part in effect.parts):
        return effect
    return effect.noting(CONFOUNDED) if confounded else replace(effect, allows_for_period=design.order_varies)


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
    return tuple(Mean.of(level, means[level]) for level in pair or sorted(means, key=_in_order_of_size))


def _in_order_of_size(cell: str) -> list[tuple[float, str]]:
    """Sorts a dose of 50 before one of 100."""
    return [(np.nan_to_num(pd.to_numeric(level, errors="coerce"), nan=np.inf), level) for level in cell.split(", ")]


def _correct_follow_ups(effects: list[Effect], terms: list[Term]) -> list[Effect]:
    families: dict[str, list[Effect]] = {}
    for effect, term in zip(effects, terms):
        if term.follow_up:
            families.setdefault(effect.term, []).append(effect)
    overall = [effect for effect, term in zip(effects, terms) if not term.follow_up]
    return overall + [effect for family in families.values() for effect in with_holm(family)]
