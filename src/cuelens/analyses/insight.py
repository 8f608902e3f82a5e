"""Did people know which cards they relied on? Speekenbrink et al.'s analysis of the importance ratings."""

import numpy as np
import pandas as pd

from cuelens.analyses.design import Design
from cuelens.analyses.knowledge import rated_weights
from cuelens.analyses.result import Result
from cuelens.analyses.wording import effect_in_words
from cuelens.data.study import Study
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.anova import TRENDS, between_terms, polynomials
from cuelens.stats.inference import Inference, tabulate, with_holm
from cuelens.stats.means import mean_intervals, paired, t_test
from cuelens.stats.regression import stratified_anova

LEVELS = ("low", "moderate", "high")


class Insight(Result):
    ratings: pd.DataFrame  # with their third of the scale, and the card's absolute utilization as `use`
    means: pd.DataFrame
    tests: pd.DataFrame
    title = "Self-insight"

    def findings(self) -> list[str]:
        test, claim = (
            "use, cards within a block: importance (linear)",
            "a card's rated importance went with how much it was used",
        )
        return effect_in_words(self.tests, test, f"Within a block, {claim}", claim)

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "Mean absolute utilization by rated importance, with 95% intervals."
        return {"importance_ratings": Drawing(caption, lambda: figures.importance_ratings(self.means))}


def self_insight(study: Study, *, as_published: bool = False) -> Insight:
    """Importance, cut into thirds, against absolute utilization: between people, between blocks and within blocks."""
    design = Design.of(study, as_published=as_published)
    table, session = rated_weights(design, "importance")
    level = np.digitize(table["importance"], [1 / 3, 2 / 3])
    table = study.with_groups(table).assign(
        level=pd.Categorical.from_codes(level, LEVELS), use=table["utilization"].abs()
    )
    table = table.drop(columns=["probability", "ideal"])

    trends = {
        f"importance ({name})": column[level, None] for name, column in zip(TRENDS, polynomials(range(3), 2).T[1:])
    }
    groups = dict(between_terms({"group": table["group"].to_numpy(str)}, len(table)))[("group",)]
    terms = (
        {"group": groups, **trends, **{f"group × {name}": groups * trend for name, trend in trends.items()}}
        if groups.size
        else trends
    )
    strata = {
        "between people": study.person_of_session[session],
        "blocks within a person": session * (table["block"].max() + 1) + table["block"].to_numpy(),
        "cards within a block": np.arange(len(table)),
    }
    found = stratified_anova("use", table["use"].to_numpy(), terms, strata, sequential=as_published)
    found += with_holm(
        [
            _high_against_low(f"use, {group}, block {block}: high vs low importance", own, as_published)
            for (group, block), own in table.groupby(["group", "block"])
        ]
    )
    by = ["block", "level"]
    means = mean_intervals(table, ["group", *by], "use") if as_published else design.group_means(table, by, "use")
    return Insight(table, means, tabulate(found), notes=design.notes)


def _high_against_low(test: str, table: pd.DataFrame, as_published: bool) -> Inference:
    high, low = (table[table["level"] == level].set_index("participant")["use"] for level in ("high", "low"))
    if as_published:
        return t_test(test, high.to_numpy(), low.to_numpy(), pooled=True)
    high, low = high.groupby(level=0).mean().align(low.groupby(level=0).mean())
    return paired(test, high.to_numpy(), low.to_numpy())
