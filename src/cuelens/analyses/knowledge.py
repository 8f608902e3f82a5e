"""Did people know what each card predicts? Speekenbrink et al.'s analysis of the probability ratings."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit

from cuelens.analyses.covariates import numeric_covariates
from cuelens.analyses.design import Bounds, Design
from cuelens.analyses.lens import weight_paths
from cuelens.analyses.performance import score
from cuelens.analyses.result import Result
from cuelens.analyses.wording import effect_in_words, groups_in_words
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData
from cuelens.models.associative import FIXED_RATES
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.anova import Factor
from cuelens.stats.association import correlate_runs, correlation, fisher_z
from cuelens.stats.inference import Inference, tabulate, varies
from cuelens.stats.regression import regress


class Knowledge(Result):
    ratings: pd.DataFrame  # beside the objective probability and the ideal observer's
    sessions: pd.DataFrame  # `r` of the ratings with the ideal observer's probabilities; `knowledge` is its Fisher z
    means: pd.DataFrame
    tests: pd.DataFrame
    design: Design
    title = "Task knowledge"

    def findings(self) -> list[str]:
        what = "the agreement of ratings with an ideal observer (Fisher z)"
        return [
            *effect_in_words(
                self.tests,
                "probability: card",
                "People rated the cards' probabilities differently",
                "people told the cards apart",
            ),
            *groups_in_words(self.design, what, self.sessions["knowledge"], self.tests, "knowledge"),
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "Mean probability ratings with 95% intervals. Dotted lines mark the true probabilities."
        return {
            "probability_ratings": Drawing(
                caption, lambda: figures.probability_ratings(self.means, self.design.study.task)
            )
        }


def task_knowledge(
    study: Study, *, within: str | None = None, equivalence: Bounds = None, as_published: bool = False
) -> Knowledge:
    """Probability ratings against the cards' true probabilities, and against what each person had seen."""
    design = Design.of(study, within, equivalence, as_published, ["knowledge"])
    table, session = rated_weights(design, "probability")
    card, block, rating = (table[name].to_numpy() for name in ("card", "block", "probability"))
    table = table.assign(objective=study.task.marginals[card - 1], model=expit(table["ideal"])).drop(
        columns=["importance", "utilization"]
    )

    blocks, place = np.unique(block, return_inverse=True)
    cells = np.full((study.arrays.n_sessions, len(blocks), len(study.task.cards)), np.nan)
    cells[session, place, card - 1] = rating
    found = design.anova("probability", cells, [Factor("block", list(blocks)), Factor("card", study.task.cards)])
    found += [_pooled(group, own, as_published) for group, own in study.with_groups(table).groupby("group")]

    raters, starts, counts = np.unique(session, return_index=True, return_counts=True)
    r = np.full(study.arrays.n_sessions, np.nan)
    r[raters] = np.where(counts > 3, correlate_runs(rating, table["model"].to_numpy(), starts), np.nan)
    others = {"score": design.by_person(score(study).sessions["score"])}
    found += design.compare("knowledge", fisher_z(r))
    for name, values in [*others.items(), *numeric_covariates(study).items()]:
        found += design.correlate(f"knowledge with {name}", design.by_person(r), values)
    means = design.group_means(table, ["block", "card"], "probability")
    return Knowledge(table, study.table(r=r, knowledge=fisher_z(r)), means, tabulate(found), design, notes=design.notes)


def rated_weights(design: Design, scale: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The ratings on one scale with the weights after the trial that they follow, and the session of each."""
    study = design.study
    table = study.ratings.dropna(subset=scale).reset_index(drop=True)
    if table.empty:
        raise NotEnoughData(f"There are no {scale} ratings. Give a table of ratings.")
    session, arrays = design.session_of(table), study.arrays
    row = arrays.rows_after(session, table["trial"].to_numpy()) - 1
    begun = row >= arrays.offsets[session]
    paths = weight_paths(study, FIXED_RATES["delta"], after=True)
    return table.assign(**{source: path[row, table["card"] - 1] * begun for source, path in paths.items()}), session


def _pooled(group: str, table: pd.DataFrame, as_published: bool) -> Inference:
    """The slope of standardised variables is their correlation, and can have a standard error by person."""
    test, (rating, objective) = (
        f"ratings with the objective probabilities, {group}",
        table[["probability", "objective"]].to_numpy().T,
    )
    if as_published or not (varies(rating) and varies(objective)):
        return correlation(test, rating, objective)
    (found,) = regress(
        test, rating / rating.std(), {"r": objective / objective.std()}, table["participant"].to_numpy(str)
    )
    return replace(found, test=test, effect="r", low=np.maximum(found.low, -1), high=np.minimum(found.high, 1))
