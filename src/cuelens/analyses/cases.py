"""Is this one patient impaired?"""

from functools import cache

import numpy as np
import pandas as pd

from cuelens.analyses import performance
from cuelens.analyses.design import ALIKE, Design
from cuelens.analyses.performance import MEASURES
from cuelens.analyses.result import Result
from cuelens.data.arrays import MISSING
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData, check_choice, listing
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.inference import ALPHA, tabulate, with_holm
from cuelens.stats.means import crawford_howell

_CONTROL_NAMES = ("control", "ctrl", "healthy")


class Cases(Result):
    tests: pd.DataFrame
    people: pd.DataFrame
    measure: str
    controls: str
    title = "Single cases"

    def findings(self) -> list[str]:
        below = self.tests[(self.tests["p"] < ALPHA) & (self.tests["statistic"] < 0)]
        who = f": {listing(below['participant'])}" if len(below) else ""
        return [
            "Taken one at a time, "
            f"{len(below):,} of {self.tests['p'].count():,} people lay reliably below {self.controls} in "
            f"{self.measure}{who}."
            + " That does not show that the others are unimpaired."
            * (len(below) < len(self.tests))
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        return {
            "cases": Drawing(
                "Each person, with their group's mean.", lambda: figures.people_by_group(self.people, [self.measure])
            )
        }


def compare_cases(
    study: Study, controls: str | None = None, *, measure: str = "score", as_published: bool = False
) -> Cases:
    """Crawford and Howell's two-sided test of each person outside the group `controls` against that group.

    The controls are scored on the sessions and the trials that the person has.
    """
    design = Design.of(study, as_published=as_published)
    check_choice("measure", measure, MEASURES)
    if (controls := controls or control_group(study)) is None:
        raise NotEnoughData("Single cases need a group of controls. Name it with --controls, or controls=.")
    check_choice("group", controls, study.groups)
    is_control, ids = design.groups == controls, study.participants["participant"]
    if is_control.all():
        raise NotEnoughData("Everyone is a control, so there is no single case to compare.")
    arrays, person, level = study.arrays, study.person_of_session, design.conditions[0]
    usual = np.median((lasts := arrays.last_answered_trials)[is_control[person]])
    shared = set(level[is_control[person]]) if arrays.n_sessions > len(ids) else set()

    @cache
    def values(levels: frozenset[int], horizon: float) -> np.ndarray:
        kept = (np.isin(level, list(levels)) | (not levels))[arrays.session_of_row] & (arrays.trial <= horizon)
        counted = arrays._replace(response=np.where(kept, arrays.response, MISSING))
        return design.by_person(performance.measure(study.task, counted, arrays.session_of_row, as_published)[measure])

    tests = []
    for case in np.flatnonzero(~is_control):
        own = lasts[person == case].min()
        horizon = min(own, usual) if min(own, usual) < ALIKE * max(own, usual) else np.inf
        found = values(frozenset(level[person == case]) & shared, horizon)
        test = crawford_howell(f"{measure}: {ids[case]} vs {controls}", found[case], found[is_control])
        tests.append(test.noting(f"Everyone is scored up to trial {horizon:.0f}." * bool(0 < horizon < np.inf)))
    people = study.participants[["participant", "group"]].assign(**{measure: values(frozenset(), np.inf)})
    return Cases(
        tabulate(with_holm(tests)).assign(participant=list(ids[~is_control])),
        people,
        measure,
        controls,
        notes=design.notes,
    )


def control_group(study: Study) -> str | None:
    """The one group whose name says that it holds the controls."""
    likely = [
        group for group in study.groups if group.casefold().startswith(_CONTROL_NAMES) or group.casefold() == "hc"
    ]
    return likely[0] if len(likely) == 1 else None
