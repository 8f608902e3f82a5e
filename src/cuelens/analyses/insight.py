"""Did people know which cards they relied on? Speekenbrink et al.'s analysis of the importance ratings."""

import numpy as np
import pandas as pd

from cuelens.analyses.design_tests import group_means
from cuelens.analyses.effect import Effect, Kind, tabulate, with_holm
from cuelens.analyses.result import Result
from cuelens.analyses.weight_paths import rated_weights
from cuelens.data.design import Design
from cuelens.data.factors import Columns
from cuelens.data.study import Study
from cuelens.stats.anova import Part, Term
from cuelens.stats.contrasts import polynomials, sum_coding
from cuelens.stats.inference import untested
from cuelens.stats.intervals import mean_intervals
from cuelens.stats.stratified_anova import stratified_anova
from cuelens.stats.t_tests import paired, two_sample

LEVELS = ("low", "moderate", "high")  # the thirds of the scale of importance
WITHIN_BLOCKS = "cards within a block"  # the stratum that shows insight: which card mattered more, just now


class Insight(Result):
    """Rated importance against how much each card was used.

    Attributes:
        ratings: Each rating with its third of the scale as `level`, and the card's absolute utilization as `use`.
        means: The mean `use` in each group, block and level.
        tests: The ANOVA in three strata, then high against low importance in each group and block.
        comparisons: The effects behind `tests`.
    """

    ratings: pd.DataFrame
    means: pd.DataFrame
    tests: pd.DataFrame
    comparisons: tuple[Effect, ...]


def self_insight(
    study: Study, *, between: Columns = None, within: Columns = None, adjust: Columns = None, as_published: bool = False
) -> Insight:
    """Importance, cut into thirds, against absolute utilization: between people, between blocks and within blocks.

    Args:
        study: The data, with importance ratings.
        between: The factors between people, as in `score`.
        within: The factors within people, as in `score`.
        adjust: The covariates, as in `score`.
        as_published: Use sequential sums of squares, and count every rating as independent, as the paper did.

    Returns:
        The tables `ratings`, `means` and `tests`.
    """
    design = Design.of(study, between, within, adjust)
    study = design.study
    ratings = design.with_groups(rated_weights(study, "importance")).drop(columns=["probability", "ideal"])
    third = np.digitize(ratings["importance"], [1 / 3, 2 / 3])
    ratings = ratings.assign(level=pd.Categorical.from_codes(third, LEVELS), use=ratings["utilization"].abs())

    contrasts = [
        _high_against_low(cell, f"{group}, block {block}", as_published)
        for (group, block), cell in ratings.groupby(["group", "block"])
    ]
    effects = _three_strata(ratings, as_published) + with_holm(contrasts)
    if as_published:
        means = mean_intervals(ratings, ["group", "block", "level"], "use")
    else:
        means = group_means(design, ratings, ["block", "level"], "use")
    return Insight(ratings, means, tabulate(effects), tuple(effects), as_published=as_published)


def _three_strata(ratings: pd.DataFrame, as_published: bool) -> list[Effect]:
    level = ratings["level"].cat.codes.to_numpy()
    _, linear, quadratic = polynomials(range(len(LEVELS)), 2)[level].T
    terms: dict[tuple[Part, ...], np.ndarray] = {
        (Part("importance", "linear"),): linear[:, None],
        (Part("importance", "quadratic"),): quadratic[:, None],
    }
    if ratings["group"].nunique() > 1:
        groups = sum_coding(ratings["group"].to_numpy(str))
        interactions = {(Part("group"), *parts): groups * column for parts, column in terms.items()}
        terms = {(Part("group"),): groups, **terms, **interactions}
    strata = {
        "between people": ratings.groupby("participant").ngroup().to_numpy(),
        "blocks within a person": ratings.groupby(["participant", "session", "block"]).ngroup().to_numpy(),
        WITHIN_BLOCKS: np.arange(len(ratings)),
    }
    effects = []
    for stratum, tests in stratified_anova(ratings["use"].to_numpy(), terms, strata, sequential=as_published).items():
        rows = [Term((), untested())] if tests is None else [Term(parts, test) for parts, test in tests.items()]
        effects += [Effect.of_term("use", row, title=f"use, {stratum}", subset=stratum) for row in rows]
    return effects


def _high_against_low(ratings: pd.DataFrame, subset: str, as_published: bool) -> Effect:
    high = ratings[ratings["level"] == "high"].set_index("participant")["use"]
    low = ratings[ratings["level"] == "low"].set_index("participant")["use"]
    if as_published:
        test = two_sample(high.to_numpy(), low.to_numpy(), pooled=True)
    else:
        high, low = high.groupby("participant").mean().align(low.groupby("participant").mean())
        test = paired(high.to_numpy(), low.to_numpy())
    return Effect(
        label=f"use, {subset}: high vs low importance",
        kind=Kind.DIFFERENCE,
        measure="use",
        term="importance",
        contrast=("high", "low"),
        subset=subset,
        test=test,
    )
