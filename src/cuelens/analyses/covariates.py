"""Do the groups differ in their covariates, and do covariates go with performance?"""

import numpy as np
import pandas as pd

from cuelens.analyses.design_tests import Bounds, DesignTests, check_equivalence
from cuelens.analyses.effect import Effect, tabulate, with_holm
from cuelens.analyses.measures import mean_scores
from cuelens.analyses.result import Result
from cuelens.data.design import Design
from cuelens.data.factors import Columns
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData, listing
from cuelens.stats.intervals import mean_intervals

_MOST_CATEGORIES = 6  # a column of text with more is taken for free text, such as comments


class Covariates(Result):
    """The participants' other columns, against their groups and their scores.

    Attributes:
        people: A row for each person and numeric covariate.
        means: Each group's mean of each numeric covariate.
        group_tests: Whether the groups differ in each covariate.
        score_tests: Whether each numeric covariate goes with the score.
        group_effects: The effects behind `group_tests`, whose measure is the covariate.
        score_effects: Those behind `score_tests`, whose term is the covariate.
    """

    people: pd.DataFrame
    means: pd.DataFrame
    group_tests: pd.DataFrame
    score_tests: pd.DataFrame
    group_effects: tuple[Effect, ...]
    score_effects: tuple[Effect, ...]


def relate_covariates(
    study: Study,
    *,
    between: Columns = None,
    within: Columns = None,
    adjust: Columns = None,
    equivalence: Bounds = None,
    as_published: bool = False,
) -> Covariates:
    """Compare the groups on each column of `study.participants`, and correlate each numeric one with the score.

    Args:
        study: The data, with covariates in its table of participants.
        between: The factors between people, as in `score`.
        within: The factors within people, as in `score`.
        adjust: The covariates, as in `score`.
        equivalence: For any covariate, the smallest difference that would matter.
        as_published: Use Student's t and the asymptotic χ², as the papers did.

    Returns:
        The tables `people`, `means`, `group_tests` and `score_tests`.
    """
    design = Design.of(study, between, within, adjust)
    study = design.study
    numeric = design.covariates
    tester = DesignTests(design, check_equivalence(equivalence, numeric), as_published)
    texts = study.participants.drop(columns=["participant", "group", *numeric])
    texts = texts.map(lambda value: str(value).casefold(), na_action="ignore")
    varying = [name for name in texts if texts[name].nunique() > 1]
    categorical = [name for name in varying if texts[name].nunique() <= _MOST_CATEGORIES and len(design.groups) > 1]
    if not numeric and not categorical:
        raise NotEnoughData("There are no covariates. Give a table of participants with, say, ages or memory scores.")

    group_effects = [effect for name, values in numeric.items() for effect in tester.compare_people(name, values)]
    texts = texts.assign(participant=study.participants["participant"])
    group_effects += [tester.compare_categories(name, texts, name) for name in categorical]

    scores = design.by_person(mean_scores(study.arrays))
    correlations = [tester.correlate("score", name, scores, values) for name, values in numeric.items()]
    # The correlations over all people are one family of tests, and those within groups are another.
    score_effects = [effect for family in zip(*correlations) for effect in with_holm(family)]

    people = pd.DataFrame(
        {
            "participant": np.tile(study.participants["participant"], len(numeric)),
            "group": np.tile(design.group_of_person, len(numeric)),
            "score": np.tile(scores, len(numeric)),
            "covariate": np.repeat(list(numeric), len(scores)),
            "value": np.ravel(list(numeric.values())),
        }
    )
    skipped = [name for name in varying if name not in categorical]
    return Covariates(
        people=people,
        means=mean_intervals(people, ["covariate", "group"], "value"),
        group_tests=tabulate(group_effects).assign(covariate=[effect.measure for effect in group_effects]),
        score_tests=tabulate(score_effects).assign(covariate=[effect.term for effect in score_effects]),
        group_effects=tuple(group_effects),
        score_effects=tuple(score_effects),
        notes=(f"Not tested, as they hold text: {listing(skipped)}.",) if skipped else (),
        as_published=as_published,
    )
