"""Is this one patient impaired?"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens.analyses.compared import Compared, Measured
from cuelens.analyses.counted_trials import notes_on_people
from cuelens.analyses.design_tests import DesignTests
from cuelens.analyses.effect import Effect, Kind, Mean, tabulate, with_holm
from cuelens.analyses.measures import MEASURES, measure_units
from cuelens.analyses.phase_measures import name_phases
from cuelens.data.arrays import MISSING
from cuelens.data.design import Design
from cuelens.data.factors import LACKING, Columns
from cuelens.data.matching import SIMILAR_LENGTHS
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData, check_choice, listing
from cuelens.stats.t_tests import case_with_covariates

_CONTROL_PREFIXES = ("control", "ctrl", "healthy")
_OTHER_PERIOD = "No control had this in the same session, so practice is mixed in."


class _Case(NamedTuple):
    """One person in one phase and condition, and the controls measured alike."""

    person: int
    condition: str  # empty unless the user named within factors
    values: np.ndarray  # of each person of the design
    is_control: np.ndarray
    in_other_period: np.ndarray | None  # for each person, where the controls had the condition in several periods
    note: str


class Cases(Compared):
    """Each person outside the control group, tested against it. Each contrast is a case's id and the control group.

    Attributes:
        tests: A row for each case in each phase and condition, with any covariates in `adjust` held constant.
        people: Everyone's value of the measure in each phase and condition, over all its trials.
        measure: What was compared.
        controls: The control group.
        measured: The measure in each phase.
        tested: The effects behind `tests`.
        cases: For each of `measured`, its cases.
    """

    tests: pd.DataFrame
    people: pd.DataFrame
    measure: str
    controls: str
    measured: tuple[Measured, ...]
    tested: tuple[Effect, ...]
    cases: tuple[list[_Case], ...]

    @cached_property
    def comparisons(self) -> tuple[Effect, ...]:
        """The plain tests, and those with the named covariates, or else each likely confounder, held constant."""
        effects = []
        for measured, cases in zip(self.measured, self.cases):
            design = measured.tester.design
            others = [()] if design.adjust else [(name,) for name in measured.tester.confounders]
            for covariates in others:
                effects += _test_cases(replace(design, adjust=covariates), cases, self.measure, self.controls)
        return tuple(sorted([*self.tested, *name_phases(effects)], key=lambda effect: bool(effect.adjusted)))


def compare_cases(
    study: Study,
    controls: str | None = None,
    *,
    measure: str = "score",
    between: Columns = None,
    within: Columns = None,
    adjust: Columns = None,
    as_published: bool = False,
) -> Cases:
    """Crawford and Howell's two-sided test of each person outside the control group against that group.

    Each phase is tested on its own. Scores grow with practice, so the controls are scored on the sessions and the
    trials that the person has.

    Args:
        study: The data.
        controls: The control group: a level of a between factor. By default, the one whose name says so.
        measure: "score", "optimal" or "correct".
        between: The factors between people, as in `score`. A case meets the controls who share its other levels.
        within: The factors within people, as in `score`. Each condition is tested on its own.
        adjust: The covariates to hold constant, by the controls' regression (Crawford, Garthwaite & Ryan, 2011).
        as_published: As in `score`.

    Returns:
        The tables `tests`, `people`, `effects` and `cells`.
    """
    designs = Design.by_phase(study, between, within, adjust)
    check_choice("measure", measure, MEASURES)
    levels = list(dict.fromkeys(level for design in designs.values() for level in between_levels(design)))
    controls = controls or control_group(level for level in levels if ", " not in level)
    if controls is None:
        raise NotEnoughData("Single cases need a group of controls. Name it with --controls, or controls=.")
    check_choice("group", controls, levels)

    measured = []
    all_cases = []
    effects = []
    for design in designs.values():
        arrays = design.study.arrays
        values = measure_units(arrays, arrays.session_of_row, as_published)[measure]
        cases = list(_find_cases(design, controls, measure, as_published))
        if cases and np.isfinite(values).any():  # a test without feedback has no `correct`
            measured.append(Measured(measure, values, DesignTests(design, as_published=as_published)))
            all_cases.append(cases)
            effects += _test_cases(design, cases, measure, controls)
    if not effects:
        if all(at_level(design, controls).all() for design in designs.values()):
            raise NotEnoughData("Everyone is a control, so there is no single case to compare.")
        raise NotEnoughData(f"No phase gives a value of {measure} for both the controls and someone else.")

    effects = name_phases(effects)
    ids = [_ids(each.tester.design)[[case.person for case in cases]] for each, cases in zip(measured, all_cases)]
    return Cases(
        tests=tabulate(effects).assign(participant=np.concatenate(ids)),
        people=pd.concat([_people(each) for each in measured], ignore_index=True),
        measure=measure,
        controls=controls,
        measured=tuple(measured),
        tested=tuple(effects),
        cases=tuple(all_cases),
        notes=tuple(dict.fromkeys(note for each in measured for note in notes_on_people(each.tester.design))),
        as_published=as_published,
    )


def control_group(groups: Iterable[str]) -> str | None:
    """The one of these groups whose name says that it holds the controls, if there is exactly one."""
    names = [name for name in groups if name.casefold().startswith(_CONTROL_PREFIXES) or name.casefold() == "hc"]
    return names[0] if len(names) == 1 else None


def between_levels(design: Design) -> list[str]:
    """The names by which a user can pick people out: each between factor's levels, and their combinations."""
    return list(dict.fromkeys([*(level for factor in design.between for level in factor.levels), *design.groups]))


def at_level(design: Design, level: str) -> np.ndarray:
    """Whether each person is at one of `between_levels`. Where factors share the name, the first one's is meant."""
    factor = next((factor for factor in design.between if level in factor.levels), design.grouping)
    return factor.labels == level


def _find_cases(design: Design, controls: str, measure: str, as_published: bool) -> Iterator[_Case]:
    """Each person who is no control, in each of their conditions."""
    arrays = design.study.arrays
    person = design.study.person_of_session
    condition = design.conditions.codes
    is_control = at_level(design, controls)
    if not is_control.any():
        return
    usable = (arrays.response_counts > 0) & ~design.too_few_answers
    last_trials = arrays.last_answered_trials
    control_sessions = is_control[person] & usable

    @cache  # most cases have the same trials
    def measure_sessions(horizon: float | None) -> np.ndarray:
        counted = arrays
        if horizon is not None:
            counted = arrays._replace(response=np.where(arrays.trial <= horizon, arrays.response, MISSING))
        return measure_units(counted, arrays.session_of_row, as_published)[measure]

    @cache  # and the same sessions
    def measure_people(kept: bytes, horizon: float | None) -> np.ndarray:
        return design.by_person(np.where(np.frombuffer(kept, bool), measure_sessions(horizon), np.nan))

    for case in np.flatnonzero(~is_control).tolist():
        peers = _peers(design, is_control, case)
        peer_sessions = control_sessions & peers[person]
        for code in np.unique(condition[person == case]) if design.within_named else [LACKING]:
            sessions = person == case
            if design.within_named:
                sessions &= condition == code
            kept = _sessions_alike(design, sessions, peer_sessions)
            horizon = _horizon(last_trials[sessions & usable & kept], last_trials[peer_sessions])
            notes = [f"Everyone is scored up to trial {horizon:.0f}."] if horizon else []
            in_other_period = None
            if design.within_named:
                elsewhere = ~np.isin(design.period, design.period[sessions])
                if elsewhere[kept & peer_sessions].all():
                    notes.append(_OTHER_PERIOD)
                elif elsewhere[kept & peer_sessions].any():
                    in_other_period = design.by_person(np.where(kept, elsewhere, np.nan))
            name = "" if code == LACKING else design.conditions.levels[code]
            yield _Case(case, name, measure_people(kept.tobytes(), horizon), peers, in_other_period, " ".join(notes))


def _peers(design: Design, is_control: np.ndarray, case: int) -> np.ndarray:
    """The controls who share the case's level of each between factor in which any of them do."""
    peers = is_control
    for factor in design.between:
        alike = peers & (factor.codes == factor.codes[case])
        if alike.any():
            peers = alike
    return peers


def _sessions_alike(design: Design, sessions: np.ndarray, control_sessions: np.ndarray) -> np.ndarray:
    """The sessions that count: in the case's conditions or, if no control had those, as late in the order."""
    condition = design.conditions.codes
    kept = np.isin(condition, np.intersect1d(condition[sessions], condition[control_sessions]))
    if kept.any() and design.is_repeated:
        return kept
    if not design.within_named:
        return np.ones(len(sessions), bool)
    same_period = np.isin(design.period, design.period[sessions])
    if not same_period[control_sessions].any():
        return sessions | control_sessions
    return sessions | (control_sessions & same_period)


def _horizon(case_lengths: np.ndarray, control_lengths: np.ndarray) -> float | None:
    """The last trial to score, or None where the lengths are alike."""
    if not len(case_lengths) or not len(control_lengths):
        return None
    shorter, longer = sorted([case_lengths.min(), np.median(control_lengths)])
    return shorter if shorter < SIMILAR_LENGTHS * longer else None


def _test_cases(design: Design, cases: list[_Case], measure: str, controls: str) -> list[Effect]:
    """One family of tests, with the design's covariates held constant."""
    ids = _ids(design)
    adjusted = f", adjusted for {listing(design.adjust)}" if design.adjust else ""
    effects = []
    for case in cases:
        covariates = design.adjustment
        if case.in_other_period is not None:
            covariates = np.column_stack([covariates, case.in_other_period])
        value = case.values[case.person]
        control_values = case.values[case.is_control]
        name = f"{ids[case.person]} ({case.condition})" if case.condition else ids[case.person]
        effect = Effect(
            label=f"{measure}: {name} vs {controls}{adjusted}",
            kind=Kind.DIFFERENCE,
            measure=measure,
            term="participant",
            contrast=(name, controls),
            phase=design.phase,
            adjusted=design.adjust,
            allows_for_period=case.in_other_period is not None,
            means=(Mean(name, value, np.nan, 1), Mean.of(controls, control_values)),
            stated=True,
            test=case_with_covariates(value, control_values, covariates[case.person], covariates[case.is_control]),
        )
        effects.append(effect.noting(case.note) if case.note else effect)
    return with_holm(effects)


def _people(measured: Measured) -> pd.DataFrame:
    design = measured.tester.design
    person = design.study.person_of_session
    keys = {"participant": _ids(design)[person], "group": design.group_of_person[person], "phase": design.phase}
    if design.within_named:
        keys |= {factor.name: factor.labels for factor in design.within}
    sessions = pd.DataFrame({**keys, measured.name: design.usable(measured.values)})
    return sessions.groupby(list(keys), sort=False, as_index=False).mean()


def _ids(design: Design) -> np.ndarray:
    return design.study.participants["participant"].to_numpy()
