"""Is this one patient impaired?"""

import numpy as np
import pandas as pd

from cuelens import figures
from cuelens.analyses.design import Design
from cuelens.analyses.performance import MEASURES, score
from cuelens.analyses.result import Drawing, Result
from cuelens.errors import NotEnoughData, check_choice, listing
from cuelens.stats.inference import ALPHA, tabulate, with_holm
from cuelens.stats.means import crawford_howell
from cuelens.study import Study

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
            f"Taken one at a time, {len(below):,} of {len(self.tests):,} people lay reliably below {self.controls} in "
            f"{self.measure}{who}. That does not show that the others are unimpaired."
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
    """Crawford and Howell's two-sided test of each person outside the group `controls` against that group."""
    design = Design.of(study, as_published=as_published)
    check_choice("measure", measure, MEASURES)
    if controls is None:
        likely = [group for group in study.groups if group.casefold().startswith(_CONTROL_NAMES)]
        if len(likely) != 1:
            raise NotEnoughData("Single cases need a group of controls. Name it with --controls, or controls=.")
        controls = likely[0]
    check_choice("group", controls, study.groups)
    values, is_control = (
        design.by_person(score(study, as_published=as_published).sessions[measure]),
        design.groups == controls,
    )
    if is_control.all():
        raise NotEnoughData("Everyone is a control, so there is no single case to compare.")
    ids = study.participants["participant"]
    tests = [
        crawford_howell(f"{measure}: {ids[case]} vs {controls}", values[case], values[is_control])
        for case in np.flatnonzero(~is_control)
    ]
    people = study.participants[["participant", "group"]].assign(**{measure: values})
    return Cases(
        tabulate(with_holm(tests)).assign(participant=list(ids[~is_control])),
        people,
        measure,
        controls,
        notes=design.notes,
    )
