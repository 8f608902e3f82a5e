"""Do the groups differ in their covariates, and do covariates go with performance?"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.analyses.compared import Compared, Measured
from cuelens.analyses.counted_trials import comparable_scores, notes_on_people
from cuelens.analyses.design_tests import Bounds, DesignTests, check_equivalence
from cuelens.analyses.effect import Effect, Kind, tabulate, with_holm
from cuelens.analyses.measures import mean_scores
from cuelens.data.design import Design
from cuelens.data.factors import Columns, Factor
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData, listing
from cuelens.stats.intervals import mean_intervals
from cuelens.stats.regression import regress

_MOST_CATEGORIES = 6  # a column of text with more is taken for free text, such as comments


class Covariates(Compared):
    """The participants' other columns, against their groups and their scores.

    Attributes:
        people: A row for each person and numeric covariate.
        means: Each group's mean of each numeric covariate.
        group_tests: Whether the groups differ in each covariate.
        score_tests: Whether each numeric covariate goes with the score.
        measured: The numeric covariates.
        group_effects: The effects behind `group_tests`, whose measure is the covariate.
        score_effects: Those behind `score_tests`, whose term is the covariate.
    """

    people: pd.DataFrame
    means: pd.DataFrame
    group_tests: pd.DataFrame
    score_tests: pd.DataFrame
    measured: tuple[Measured, ...]
    group_effects: tuple[Effect, ...]
    score_effects: tuple[Effect, ...]

    @cached_property
    def comparisons(self) -> tuple[Effect, ...]:
        return (*self.group_effects, *self.score_effects)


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
        within: The factors within people, as in `score`. The score is then also correlated in each condition.
        adjust: The covariates to hold constant in the tests of the others. The plain tests are given too.
        equivalence: For any covariate, the smallest difference that would matter.
        as_published: Use Student's t and the asymptotic χ², as the papers did.

    Returns:
        The tables `people`, `means`, `group_tests`, `score_tests`, `effects` and `cells`.
    """
    design = Design.of(study, between, within, adjust, split_sessions=True)
    study = design.study
    numeric = design.covariates
    bounds = check_equivalence(equivalence, numeric)
    tester = DesignTests(replace(design, adjust=()), bounds, as_published, finds_confounders=False)
    texts = study.participants.drop(
        columns=["participant", *numeric, *(factor.name for factor in design.between)], errors="ignore"
    )
    texts = texts.map(lambda value: str(value).casefold(), na_action="ignore")
    varying = [name for name in texts if texts[name].nunique() > 1]
    categorical = [name for name in varying if texts[name].nunique() <= _MOST_CATEGORIES and len(design.groups) > 1]
    skipped = [name for name in varying if name not in categorical]
    notes = notes_on_people(design)
    if skipped:
        notes += (
            f"Not tested, as they hold text: {listing(skipped)}. To compare the levels of one, give it as between.",
        )
    if not numeric and not categorical:
        raise NotEnoughData(
            " ".join(
                ["There are no covariates. Give a table of participants with, say, ages or memory scores.", *notes]
            )
        )

    measured = tuple(_as_measure(tester, name, values, design.adjust) for name, values in numeric.items())
    group_effects = [effect for covariate in measured for effect in covariate.compare()]
    too_few = np.isnan(design.by_person(np.zeros(study.arrays.n_sessions)))
    texts = texts.assign(participant=study.participants["participant"])[~too_few]
    group_effects += [tester.compare_categories(name, texts, name) for name in categorical]

    scores = comparable_scores(design)
    score_effects = _correlate_all(tester, scores)
    if design.adjust:
        score_effects += with_holm([_slope(design, scores, name) for name in numeric if name not in design.adjust])
    if design.within_named:
        session_scores = mean_scores(design.in_shared_phases.study.arrays)
        for code, level in enumerate(design.conditions.levels):
            in_condition = design.by_person(np.where(design.conditions.codes == code, session_scores, np.nan))
            subset = f"{design.conditions.name} {level}"
            for effect in _correlate_all(tester, in_condition):
                score_effects.append(replace(effect, label=f"{effect.label}, {subset}", subset=subset))

    people = pd.DataFrame(
        {
            "participant": np.tile(study.participants["participant"], len(numeric)),
            "group": np.tile(design.group_of_person, len(numeric)),
            "score": np.tile(scores, len(numeric)),
            "covariate": np.repeat(list(numeric), len(scores)),
            "value": np.ravel(list(numeric.values())),
        }
    )
    return Covariates(
        people=people,
        means=mean_intervals(people[np.tile(~too_few, len(numeric))], ["covariate", "group"], "value"),
        group_tests=tabulate(group_effects).assign(covariate=[effect.measure for effect in group_effects]),
        score_tests=tabulate(score_effects).assign(covariate=[effect.term for effect in score_effects]),
        measured=measured,
        group_effects=tuple(group_effects),
        score_effects=tuple(score_effects),
        notes=notes,
        as_published=as_published,
    )


def _as_measure(tester: DesignTests, name: str, values: np.ndarray, adjust: tuple[str, ...]) -> Measured:
    """A covariate, under the design without its within factors, since a person has one value."""
    person = tester.design.study.person_of_session
    one_condition = Factor("session", ("1",), np.zeros(len(person), int))
    others = tuple(covariate for covariate in adjust if covariate != name)
    design = replace(tester.design, within=(one_condition,), within_named=False, adjust=others)
    return Measured(name, values[person], replace(tester, design=design))


def _correlate_all(tester: DesignTests, scores: np.ndarray) -> list[Effect]:
    """The correlations over all people are one family of tests, and those within groups are another."""
    correlations = [
        tester.correlate("score", name, scores, values) for name, values in tester.design.covariates.items()
    ]
    return [effect for family in zip(*correlations) for effect in with_holm(family)]


def _slope(design: Design, scores: np.ndarray, name: str) -> Effect:
    """The score's regression on one covariate, within groups and with those in `adjust` held constant."""
    columns = np.column_stack([design.covariates[name], design.adjustment])
    known = np.isfinite(scores) & np.isfinite(columns).all(axis=1)
    groups = pd.get_dummies(design.group_of_person[known], drop_first=True).to_numpy()
    predictors = {str(index): column for index, column in enumerate(np.hstack([columns[known], groups]).T)}
    return Effect(
        label=f"score with {name}, adjusted for {listing(design.adjust)}",
        kind=Kind.ASSOCIATION,
        measure="score",
        term=name,
        phase=design.phase,
        adjusted=design.adjust,
        test=next(iter(regress(scores[known], predictors).values())),
    )
