"""Which strategy fits by least squares? The method of Gluck, Shohamy and Myers (2002), which many labs still report."""

import numpy as np
import pandas as pd

from cuelens.analyses.design import Design, ratio
from cuelens.analyses.result import Result
from cuelens.data.study import Study
from cuelens.errors import check_count, check_number, listing
from cuelens.models.strategies import derive_strategies
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.association import contingency
from cuelens.stats.inference import tabulate


class LeastSquares(Result):
    sessions: pd.DataFrame  # the strategy, its score, and a column with the score of each
    tests: pd.DataFrame
    title = "Strategies by least squares"
    shown = ("tests", "sessions")

    def findings(self) -> list[str]:
        counts = self.sessions["kind"].value_counts()
        return [
            "By Gluck's least squares, "
            f"the best fit was {listing(f'{kind} in {count:,}' for kind, count in counts.items())}."
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        return {
            "least_squares": Drawing(
                "The kind of strategy that fits best by least squares.",
                lambda: figures.shares_by_group(self.sessions, "kind"),
            )
        }


def classify_least_squares(
    study: Study, *, tolerance: float = 0.1, block: int | None = None, multi_match: bool = True
) -> LeastSquares:
    """Score each strategy by Σ(nq − k)² / Σn² over patterns, for whole sessions or for blocks of `block` trials.

    The lowest wins if it is under `tolerance`; otherwise the strategy is "none". `multi_match` adds probability
    matching (Lagnado et al., 2006) to singleton, one-cue and multi-cue responding.
    """
    Design.of(study)
    check_number("tolerance", tolerance, 0, 1)
    task, arrays, table_1 = study.task, study.arrays, derive_strategies(study.task)
    rules = {
        "singleton": (
            "singleton",
            0.5 + np.sign(task.patterns @ np.round(task.marginals - 0.5, 9)) * (task.patterns.sum(axis=1) == 1) / 2,
        )
    }
    rules |= {
        name: ("one-cue", chances)
        for name, cluster, chances in zip(table_1.names, table_1.clusters, table_1.chances(1))
        if cluster == "single_cue"
    }
    rules |= {"multi_cue": ("multi-cue", 0.5 + task.optimal / 2)} | (
        {"multi_match": ("multi-match", task.probabilities)} if multi_match else {}
    )

    number = (arrays.trial - 1) // (2**20 if block is None else check_count("block", block))
    units, unit = np.unique(arrays.session_of_row * 2**20 + number, return_inverse=True)
    cell, size = unit * len(task.patterns) + arrays.pattern, len(units) * len(task.patterns)
    seen, seconds = (
        np.bincount(cell, each, size).reshape(len(units), -1) for each in (arrays.answered, arrays.response == 1)
    )
    scores = {
        name: ratio(((seen * chances - seconds) ** 2).sum(axis=1), (seen**2).sum(axis=1))
        for name, (_, chances) in rules.items()
    }
    matrix = np.column_stack(list(scores.values())).round(12)
    lowest = matrix.min(axis=1)
    best = np.where(np.isnan(lowest), -1, np.where(lowest < tolerance, matrix.argmin(axis=1), len(rules)))
    names = {"strategy": [*rules, "none"], "kind": [*(kind for kind, _ in rules.values()), "none"]}
    columns = {label: pd.Series(own).array.take(best, allow_fill=True) for label, own in names.items()}
    table = study.with_groups(study.table(units >> 20, block=units % 2**20 + 1, **columns, score=lowest, **scores))
    counts = pd.get_dummies(table["kind"]).groupby([table["participant"], table["group"]]).sum()
    tests = (
        [
            contingency(
                "kind of strategy: group", counts.to_numpy(), counts.index.get_level_values("group").to_numpy(str)
            )
        ]
        if len(study.groups) > 1
        else []
    )
    note = "This method has no random strategy, so it gives singleton to most people who only guess."
    return LeastSquares(table, tabulate(tests), notes=(note,))
