"""Did people know what each card predicts? Speekenbrink et al.'s analysis of the probability ratings."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from cuelens.analyses.design_tests import Bounds, DesignTests, check_equivalence, group_means
from cuelens.analyses.effect import Effect, Kind, tabulate
from cuelens.analyses.measures import mean_scores
from cuelens.analyses.result import Result
from cuelens.analyses.weight_paths import rated_weights
from cuelens.data.design import Design
from cuelens.data.factors import Columns
from cuelens.data.study import Study
from cuelens.stats.anova import WithinFactor
from cuelens.stats.correlation import correlate_runs, correlation, fisher_z
from cuelens.stats.inference import Estimate, Inference, varies
from cuelens.stats.regression import regress

_FEWEST_RATINGS = 4  # for a session's correlation: with three, Fisher's z has no finite variance


class Knowledge(Result):
    """Rated probabilities against the true ones, and against what each person had seen.

    Attributes:
        ratings: Each rating, beside the card's `objective` probability and the ideal observer's, `model`.
        sessions: `r` of the ratings with the ideal observer's probabilities; `knowledge` is its Fisher z.
        means: The mean rating in each group, block and card.
        tests: The ANOVA of the ratings, their correlations, and the groups' knowledge.
        comparisons: The effects behind `tests`.
        tester: The design and its tests.
    """

    ratings: pd.DataFrame
    sessions: pd.DataFrame
    means: pd.DataFrame
    tests: pd.DataFrame
    comparisons: tuple[Effect, ...]
    tester: DesignTests


def task_knowledge(
    study: Study,
    *,
    between: Columns = None,
    within: Columns = None,
    adjust: Columns = None,
    equivalence: Bounds = None,
    as_published: bool = False,
) -> Knowledge:
    """Probability ratings against the cards' true probabilities, and against what each person had seen.

    Args:
        study: The data, with probability ratings.
        between: The factors between people, as in `score`.
        within: The factors within people, as in `score`.
        adjust: The covariates, as in `score`.
        equivalence: The smallest difference in `knowledge` that would matter.
        as_published: Count every rating as independent in the pooled correlations, as the paper did.

    Returns:
        The tables `ratings`, `sessions`, `means` and `tests`.
    """
    design = Design.of(study, between, within, adjust)
    study = design.study
    tester = DesignTests(design, check_equivalence(equivalence, ["knowledge"]), as_published)
    ratings = rated_weights(study, "probability").drop(columns=["importance", "utilization"])
    ratings = ratings.assign(objective=study.task.marginals[ratings["card"] - 1], model=expit(ratings["ideal"]))
    r = _session_correlations(study, ratings)

    effects = _rating_anova(tester, ratings)
    for group, group_ratings in design.with_groups(ratings).groupby("group"):
        effect = Effect(
            label=f"ratings with the objective probabilities, {group}",
            kind=Kind.ASSOCIATION,
            measure="probability",
            term="objective",
            subset=group,
            test=_pooled_correlation(group_ratings, as_published),
        )
        effects.append(effect)
    effects += tester.compare("knowledge", fisher_z(r))
    for name, values in [("score", design.by_person(mean_scores(study.arrays))), *design.covariates.items()]:
        effects += tester.correlate("knowledge", name, design.by_person(r), values)

    return Knowledge(
        ratings=ratings,
        sessions=study.table(r=r, knowledge=fisher_z(r)),
        means=group_means(design, ratings, ["block", "card"], "probability"),
        tests=tabulate(effects),
        comparisons=tuple(effects),
        tester=tester,
        as_published=as_published,
    )


def _session_correlations(study: Study, ratings: pd.DataFrame) -> np.ndarray:
    """Each session's r of its ratings with the ideal observer's probabilities, or NaN."""
    sessions, starts, counts = np.unique(study.find_sessions(ratings), return_index=True, return_counts=True)
    r = np.full(study.arrays.n_sessions, np.nan)
    r[sessions] = correlate_runs(ratings["probability"].to_numpy(), ratings["model"].to_numpy(), starts)
    r[sessions[counts < _FEWEST_RATINGS]] = np.nan
    return r


def _rating_anova(tester: DesignTests, ratings: pd.DataFrame) -> list[Effect]:
    study = tester.design.study
    blocks, block = np.unique(ratings["block"], return_inverse=True)
    cells = np.full((study.arrays.n_sessions, len(blocks), len(study.task.cards)), np.nan)
    cells[study.find_sessions(ratings), block, ratings["card"] - 1] = ratings["probability"]
    factors = [WithinFactor("block", list(blocks)), WithinFactor("card", study.task.cards)]
    return tester.anova("probability", cells, factors)


def _pooled_correlation(ratings: pd.DataFrame, as_published: bool) -> Inference:
    """The correlation of all these ratings with the objective probabilities."""
    rating = ratings["probability"].to_numpy()
    objective = ratings["objective"].to_numpy()
    if as_published or not (varies(rating) and varies(objective)):
        return correlation(rating, objective)
    # The slope between standardised variables is their correlation, and a slope's error can be clustered by person.
    people = ratings["participant"].to_numpy(str)
    (slope,) = regress(rating / rating.std(), {"objective": objective / objective.std()}, people).values()
    r = Estimate(*np.clip(slope.estimate, -1, 1))
    return replace(slope, estimate=r, effect="r", effect_size=r)
