"""Is this one patient impaired?"""

from functools import cache

import numpy as np
import pandas as pd

from cuelens.analyses.effect import Effect, Kind, tabulate, with_holm
from cuelens.analyses.measures import MEASURES, measure_units
from cuelens.analyses.result import Result
from cuelens.data.arrays import MISSING
from cuelens.data.design import SIMILAR_LENGTHS, Design
from cuelens.data.factors import Columns
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData, check_choice
from cuelens.stats.t_tests import crawford_howell

_CONTROL_PREFIXES = ("control", "ctrl", "healthy")


class Cases(Result):
    """Each person outside the control group, tested against it.

    Attributes:
        tests: A row for each case.
        people: Everyone's value of the measure, over all their trials.
        comparisons: The effects behind `tests`. Each contrast is the case's id and the control group.
        measure: What was compared.
        controls: The control group.
    """

    tests: pd.DataFrame
    people: pd.DataFrame
    comparisons: tuple[Effect, ...]
    measure: str
    controls: str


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

    Scores grow with practice, so the controls are scored on the sessions and the trials that the person has.

    Args:
        study: The data.
        controls: The control group. By default, the one whose name says so.
        measure: "score", "optimal" or "correct".
        between: The factors between people, as in `score`.
        within: The factors within people, as in `score`.
        adjust: The covariates, as in `score`.
        as_published: As in `score`.

    Returns:
        The tables `tests` and `people`.
    """
    design = Design.of(study, between, within, adjust)
    study = design.study
    check_choice("measure", measure, MEASURES)
    controls = controls or control_group(study)
    if controls is None:
        raise NotEnoughData("Single cases need a group of controls. Name it with --controls, or controls=.")
    check_choice("group", controls, design.groups)
    is_control = design.group_of_person == controls
    if is_control.all():
        raise NotEnoughData("Everyone is a control, so there is no single case to compare.")

    @cache  # most cases have the same sessions and trials
    def measure_people(conditions: frozenset[int], horizon: float | None) -> np.ndarray:
        return _measure_people(design, measure, conditions, horizon, as_published)

    person = study.person_of_session
    condition = design.conditions.codes
    last_trials = study.arrays.last_answered_trials
    usual_length = np.median(last_trials[is_control[person]])
    control_conditions = frozenset(condition[is_control[person]] if len(person) > design.n_people else ())
    ids = study.participants["participant"]
    effects = []
    for case in np.flatnonzero(~is_control):
        horizon = _horizon(last_trials[person == case].min(), usual_length)
        values = measure_people(control_conditions.intersection(condition[person == case]), horizon)
        effect = Effect(
            label=f"{measure}: {ids[case]} vs {controls}",
            kind=Kind.DIFFERENCE,
            measure=measure,
            term="participant",
            contrast=(ids[case], controls),
            test=crawford_howell(values[case], values[is_control]),
        )
        effects.append(effect.noting(f"Everyone is scored up to trial {horizon:.0f}.") if horizon else effect)

    effects = with_holm(effects)
    tests = tabulate(effects).assign(participant=list(ids[~is_control]))
    people = study.participants[["participant", "group"]].assign(**{measure: measure_people(frozenset(), None)})
    return Cases(tests, people, tuple(effects), measure, controls, as_published=as_published)


def control_group(study: Study) -> str | None:
    """The one group whose name says that it holds the controls, if there is exactly one."""
    names = [name for name in study.groups if name.casefold().startswith(_CONTROL_PREFIXES) or name.casefold() == "hc"]
    return names[0] if len(names) == 1 else None


def _horizon(case_length: float, control_length: float) -> float | None:
    """The last trial to score, or None where the lengths are alike."""
    shorter, longer = sorted([case_length, control_length])
    return shorter if shorter < SIMILAR_LENGTHS * longer else None


def _measure_people(
    design: Design, measure: str, conditions: frozenset[int], horizon: float | None, as_published: bool
) -> np.ndarray:
    """Each person's value in these conditions (all, if there are none), up to this trial."""
    arrays = design.study.arrays
    session = arrays.session_of_row
    kept = np.ones(len(session), bool)
    if conditions:
        kept &= np.isin(design.conditions.codes, list(conditions))[session]
    if horizon is not None:
        kept &= arrays.trial <= horizon
    counted = arrays._replace(response=np.where(kept, arrays.response, MISSING))
    return design.by_person(measure_units(counted, session, as_published)[measure])
