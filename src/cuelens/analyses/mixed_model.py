"""What makes an optimal response likelier? A mixed logistic regression of single trials."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from cuelens import limits
from cuelens.analyses.anova_layout import between_factors, single_cases
from cuelens.analyses.compared import Compared, Measured
from cuelens.analyses.design_tests import DesignTests
from cuelens.analyses.effect import TIME, Effect, tabulate
from cuelens.analyses.group_pairs import condition_pairs
from cuelens.analyses.mixed_fit import LOG_ODDS, FittedModel, OptimalTrials
from cuelens.analyses.omissions import left_out, naming, restrictions
from cuelens.analyses.phase_measures import name_phases
from cuelens.data.design import Design
from cuelens.data.factors import LACKING, Columns, Factor
from cuelens.data.study import Study, session_labels
from cuelens.errors import InputError, NotEnoughData, listing


@dataclass(frozen=True, eq=False)
class PhaseModel:
    """The model of one phase.

    Attributes:
        model: With the covariates that the user named, if any.
        measured: Each session's observed log-odds.
        effects: The plain effects, and then the adjusted ones.
    """

    model: FittedModel
    measured: Measured
    effects: list[Effect]


class MixedModel(Compared):
    """A mixed logistic regression for each phase. Estimates are in log-odds of an optimal response.

    Attributes:
        phases: The model of each phase that allows one.
    """

    phases: tuple[PhaseModel, ...]

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        """The fixed effects. `se` is the model's own, as lme4 gives it; `t`, `p` and the interval use `robust_se`."""
        return pd.concat([phase.model.coefficients() for phase in self.phases], ignore_index=True)

    @cached_property
    def random_effects(self) -> pd.DataFrame:
        """The SD over people of each random effect, and its correlations in `r_intercept`, `r_time` and so on."""
        return pd.concat([phase.model.random_effects() for phase in self.phases], ignore_index=True)

    @cached_property
    def fits(self) -> pd.DataFrame:
        """Each model's covariates, people, responses and log likelihood, and whether its variances are `singular`."""
        return pd.DataFrame([phase.model.summary() for phase in self.phases])

    @cached_property
    def tests(self) -> pd.DataFrame:
        return tabulate(self.comparisons)

    @cached_property
    def measured(self) -> tuple[Measured, ...]:
        return tuple(phase.measured for phase in self.phases)

    @cached_property
    def comparisons(self) -> tuple[Effect, ...]:
        return tuple(name_phases([effect for phase in self.phases for effect in phase.effects]))


def mixed_model(study: Study, *, between: Columns = None, within: Columns = None, adjust: Columns = None) -> MixedModel:
    """Mixed logistic regression of whether each response was optimal, on the design's factors and on time.

    Each phase has its own model. Factors are sum-coded, and time runs from −½ to ½. People have correlated random
    intercepts, slopes of time and slopes of the within factors. Patterns with no likelier outcome are left out.

    Args:
        study: The data.
        between: The columns that differ between people. By default, the group.
        within: The columns that differ within a person, such as "drug". By default, the session.
        adjust: The covariates to hold constant. By default, any in which the groups differ and which goes with the
            score, though only in `effects`. The plain effects are given too.

    Returns:
        The tables `effects`, `coefficients`, `random_effects`, `fits`, `cells` and `tests`.
    """
    designs = Design.by_phase(study, between, within, adjust)
    phases = []
    notes: list[str] = []
    for name, design in designs.items():
        if TIME in [*(factor.name for factor in (*design.between, *design.within)), *design.adjust]:
            raise InputError(f"In a mixed model, {TIME!r} is the course of a phase. Give your column another name.")
        try:
            phases.append(_model_phase(design, study, notes))
        except NotEnoughData as reason:
            notes.append(f"The {name} phase has no model. {reason}" if len(designs) > 1 else str(reason))
    if not phases:
        raise NotEnoughData(" ".join(notes))
    return MixedModel(tuple(phases), notes=tuple(dict.fromkeys(notes)))


def _model_phase(design: Design, study: Study, notes: list[str]) -> PhaseModel:
    """The plain and the adjusted models of one phase of `study`. Why any but the main one failed joins `notes`."""
    if len(design.groups) > limits.GROUPS:
        raise NotEnoughData(f"There are over {limits.GROUPS} groups.")
    tester = DesignTests(design)
    design = design.matched
    trials = OptimalTrials(design)
    model, effects = _analyse(trials, study, notes)
    if design.adjust:
        effects = _analyse(OptimalTrials(replace(design, adjust=())), study, notes)[1] + effects
    between = {factor.name for factor in design.between}
    for covariate in tester.confounders:
        try:
            adjusted = _analyse(OptimalTrials(replace(design, adjust=(covariate,))), study, notes)[1]
        except NotEnoughData as reason:
            notes.append(f"The groups differ in {covariate}, which could not be held constant. {reason}")
            continue
        effects += [effect for effect in adjusted if effect.term != TIME and set(effect.factors) <= {*between, TIME}]
    return PhaseModel(
        model, Measured(LOG_ODDS, trials.log_odds, tester.matched), tester.finish(effects, restrictions(design))
    )


def _analyse(trials: OptimalTrials, study: Study, notes: list[str]) -> tuple[FittedModel, list[Effect]]:
    """The model of the design's factors, with its effects and the comparisons with people who lack the conditions."""
    design = trials.design
    person = design.study.person_of_session
    usable = np.isfinite(trials.log_odds) & np.isfinite(design.adjustment).all(axis=1)[person]
    within = design.within if design.is_repeated else ()
    sessions, omissions = _choose_sessions(design, usable, within)
    between, note = between_factors(design, _has_any(design, sessions))
    by_session = [replace(factor, codes=factor.codes[person]) for factor in between.values()]
    model = FittedModel.of(trials, sessions, by_session, within)

    groups = set(design.study.sessions["group"][sessions])
    subset = groups.pop() if len(groups) == 1 < len(study.groups) else ""
    effects = [replace(effect, subset=subset).noting(*omissions, note) for effect in model.effects]
    for sides, note in _outsider_pairs(design, np.where(usable, trials.log_odds, np.nan)):
        try:
            effects.append(_compare_sides(trials, sides).noting(note))
        except NotEnoughData as reason:
            notes.append(f"{' and '.join(sides.levels)} were not compared in the {design.phase} phase. {reason}")
    return model, effects


def _choose_sessions(design: Design, usable: np.ndarray, within: tuple[Factor, ...]) -> tuple[np.ndarray, list[str]]:
    """The sessions for the model of the design's factors, and notes on the others.

    The rules are the ANOVA's, but someone who lacks one condition keeps the others.
    """
    person = design.study.person_of_session
    sessions = usable & (design.conditions.codes != LACKING) if within else usable.copy()
    notes = []
    for factor in within:
        has_level = np.zeros((design.n_people, len(factor.levels)), bool)
        has_level[person[sessions], factor.codes[sessions]] = True
        common = design.common_levels(has_level)
        if not common.any():
            raise NotEnoughData(f"The groups have no {factor.name} in common.")
        rare = np.array(factor.levels)[~common & has_level.any(axis=0)]
        if len(rare):
            notes.append(f"Left out, as most of a group lack it: {factor.name} {listing(rare)}.")
        sessions &= common[factor.codes]

    present = _has_any(design, sessions)
    alone = single_cases(design, present)
    absent = np.where(design.lacks_conditions, ~_has_any(design, usable), ~present)
    notes.append(left_out(design, absent))
    short = design.too_few_answers & ~absent[person]
    if short.any():
        labels = listing(session_labels(design.study.sessions)[short])
        notes.append(f"Sessions left out for having under a third of the usual number of answers: {labels}.")
    notes.append(naming(design, alone, "Left out of the model, as single cases"))
    if design.lacks_conditions.any():
        notes.append(f"Only the people who were tested at the levels of {design.conditions.name} count.")
    return sessions & ~alone[person], notes


def _outsider_pairs(design: Design, log_odds: np.ndarray) -> Iterator[tuple[Factor, str]]:
    """Each condition against the people who lack the conditions, and those people's groups with each other.

    Yields:
        A factor that sorts some sessions into two sides, and a note.
    """
    person = design.study.person_of_session
    usable = np.isfinite(log_odds)

    def sides(names: tuple[str, str], first: np.ndarray, second: np.ndarray) -> Factor:
        return Factor(design.grouping.name, names, np.select([first & usable, second & usable], [0, 1], LACKING))

    for pair in condition_pairs(design, log_odds):
        outsiders = pair.outsiders[person] & (pair.period_weights > 0)[design.period]
        yield sides((pair.name, pair.reference_name), pair.sessions, outsiders), pair.note
    lacks = design.lacks_conditions[person] & design.shared_sessions
    group = design.group_of_person[person]
    for first, second in combinations(sorted(set(group[lacks])), 2):
        yield sides((first, second), lacks & (group == first), lacks & (group == second)), ""


def _compare_sides(trials: OptimalTrials, sides: Factor) -> Effect:
    """The difference between two sets of people, from a model of them alone."""
    design = trials.design
    for code, name in enumerate(sides.levels):
        people = _has_any(design, sides.codes == code)
        if people.sum() < 2:
            raise NotEnoughData(naming(design, people, "A single case is left out") or f"Nobody is left in {name}.")
    model = FittedModel.of(trials, sides.codes != LACKING, [sides])
    difference = next(effect for effect in model.effects if effect.contrast)
    return replace(difference, label=f"{LOG_ODDS}: {' vs '.join(sides.levels)}")


def _has_any(design: Design, sessions: np.ndarray) -> np.ndarray:
    """Whether each person has one of these sessions."""
    return np.bincount(design.study.person_of_session, sessions) > 0
