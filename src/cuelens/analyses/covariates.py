"""Do the groups differ in their covariates, and do covariates go with performance?"""

import numpy as np
import pandas as pd

from cuelens.analyses.design import WITHIN_GROUPS, Bounds, Design
from cuelens.analyses.performance import score
from cuelens.analyses.result import Result
from cuelens.data.study import Study, check_study
from cuelens.errors import NotEnoughData, listing
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.association import contingency
from cuelens.stats.inference import ALPHA, tabulate, with_holm
from cuelens.stats.means import mean_intervals

_MOST_CATEGORIES = 6


class Covariates(Result):
    people: pd.DataFrame
    means: pd.DataFrame
    group_tests: pd.DataFrame
    score_tests: pd.DataFrame
    title = "Covariates"
    shown = ("group_tests", "score_tests", "means")

    def findings(self) -> list[str]:
        lines = []
        within = self.score_tests[self.score_tests["test"].str.endswith(WITHIN_GROUPS)]
        claims = {
            "the groups differ in": self.group_tests[~self.group_tests["test"].str.endswith("equivalence")],
            "within the groups " * bool(len(within)) + "the score goes with": within
            if len(within)
            else self.score_tests,
        }
        for claim, tests in claims.items():
            if len(tests) and len(found := tests[tests["p"] < ALPHA]):
                lines.append(
                    f"Without correction for the number of tests, {claim} {listing(dict.fromkeys(found['covariate']))}."
                )
        return lines or [
            "The data leave open whether the groups differ in a covariate, and whether one goes with the score."
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        names = {name: name for name in self.means["covariate"].unique()[:12]}
        drawing = Drawing(
            "Each person's score against their covariates.",
            lambda: figures.scatter_by_group(
                self.people, "covariate", names, "value", "score", ("Covariate", "Score S")
            ),
        )
        return {"covariates": drawing} if names else {}


def numeric_covariates(study: Study) -> dict[str, np.ndarray]:
    table = study.participants.select_dtypes("number")
    return {name: column.to_numpy(float, na_value=np.nan) for name, column in table.items() if column.nunique() > 1}


def relate_covariates(study: Study, *, equivalence: Bounds = None, as_published: bool = False) -> Covariates:
    """Compare the groups on each column of `study.participants`, and correlate each numeric one with the score."""
    check_study(study)
    numeric = numeric_covariates(study)
    design = Design.of(study, None, equivalence, as_published, list(numeric))
    others = study.participants.drop(columns=["participant", "group", *numeric]).map(
        lambda value: str(value).casefold(), "ignore"
    )
    categorical = [name for name in others if 1 < others[name].nunique() <= _MOST_CATEGORIES and len(study.groups) > 1]
    if not numeric and not categorical:
        raise NotEnoughData("There are no covariates. Give a table of participants with, say, ages or memory scores.")
    scores = design.by_person(score(study).sessions["score"])
    by_group = [(name, test) for name, values in numeric.items() for test in design.compare_people(name, values)]
    by_group += [
        (name, contingency(f"{name}: group", pd.get_dummies(others[name]).to_numpy(int), design.groups, as_published))
        for name in categorical
    ]
    related = [design.correlate(f"score with {name}", scores, values) for name, values in numeric.items()]
    families = [with_holm(list(family)) for family in zip(*related)]
    people = pd.DataFrame({
        "participant": np.tile(study.participants["participant"], len(numeric)),
        "group": np.tile(design.groups, len(numeric)),
        "score": np.tile(scores, len(numeric)),
        "covariate": np.repeat(list(numeric), len(scores)),
        "value": np.ravel(list(numeric.values())),
    })  # fmt: skip
    skipped = [name for name in others if name not in categorical and others[name].nunique() > 1]
    return Covariates(
        people,
        mean_intervals(people, ["covariate", "group"], "value"),
        tabulate(test for _, test in by_group).assign(covariate=[name for name, _ in by_group]),
        tabulate(test for family in families for test in family).assign(covariate=list(numeric) * len(families)),
        notes=design.notes + (f"Not tested, as they hold text: {listing(skipped)}.",) * bool(skipped),
    )
