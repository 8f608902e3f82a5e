"""How well did each person do?"""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cuelens.analyses.design import Bounds, Design, ratio
from cuelens.analyses.result import Result
from cuelens.analyses.wording import effect_in_words, groups_in_words
from cuelens.data.arrays import MISSING, TrialArrays
from cuelens.data.study import Study
from cuelens.data.task import Task
from cuelens.errors import check_count
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.anova import Factor
from cuelens.stats.association import correlation
from cuelens.stats.inference import ALPHA, tabulate
from cuelens.stats.means import one_sample

MEASURES = ("score", "optimal", "correct")


class Performance(Result):
    """`score` is S; `optimal` and `correct` are proportions; `missed` counts trials without a response."""

    blocks: pd.DataFrame
    design: Design
    title = "Performance"
    shown = ("tests", "sessions")

    @cached_property
    def sessions(self) -> pd.DataFrame:
        """Whole sessions. `z` tests each score against that of the same answers in a random order."""
        study, arrays = self.design.study, self.design.study.arrays
        columns = measure(study.task, arrays, arrays.session_of_row, self.design.as_published)
        edge, side = (
            each - ratio(arrays.sum_by_session(each * arrays.answered), arrays.response_counts)[arrays.session_of_row]
            for each in (study.task.probabilities[arrays.pattern], arrays.response)
        )
        products = [
            arrays.sum_by_session(a * b * arrays.answered).round(12)
            for a, b in ((edge, side), (edge, edge), (side, side))
        ]
        z = ratio(products[0] * np.sqrt(np.maximum(arrays.response_counts - 1, 0)), np.sqrt(products[1] * products[2]))
        p = 2 * ndtr(-np.abs(z))
        return study.table(
            group=study.sessions["group"], **columns, z=z, p_chance=p, above_chance=(p < ALPHA) & (z > 0)
        )

    @cached_property
    def _matched(self) -> dict[str, np.ndarray]:
        study = self.design.matched.study
        return measure(study.task, study.arrays, study.arrays.session_of_row, self.design.as_published)

    @cached_property
    def curve(self) -> pd.DataFrame:
        curves = [self.design.group_means(self.blocks, ["block"], name).assign(measure=name) for name in MEASURES]
        return pd.concat(curves, ignore_index=True)

    @cached_property
    def tests(self) -> pd.DataFrame:
        design, found = self.design, []
        people = {name: design.by_person(self.sessions[name]) for name in MEASURES}
        session, block = design.session_of(self.blocks), self.blocks["block"].to_numpy()
        for name in MEASURES:
            found += design.matched.compare_groups(name, self._matched[name])
            if name != "correct":
                cells = np.full((len(self.sessions), block.max()), np.nan)
                cells[session, block - 1] = self.blocks[name]
                factor, weighted = (
                    Factor("block", range(1, block.max() + 1), trends=2),
                    design.as_published and name == "optimal",
                )
                found += design.anova(f"{name} by block", cells, [factor], weighted)
        found += [
            one_sample(f"score: {group} vs chance", people["score"][design.groups == group], 0.5)
            for group in design.study.groups
        ]
        return tabulate([*found, correlation("score with optimal", people["score"], people["optimal"])])

    def findings(self) -> list[str]:
        trend = (
            "Scores rose over the blocks (the linear trend)",
            "scores changed steadily over the blocks",
            "Scores fell over the blocks (the linear trend)",
        )
        return [
            f"The score was reliably above chance in {self.sessions['above_chance'].sum():,} of "
            f"{len(self.sessions):,} sessions.",
            *effect_in_words(self.tests, "score by block: block (linear)", *trend),
            *groups_in_words(self.design.matched, "the score", self._matched["score"], self.tests, "score"),
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "The score and the proportion of optimal responses by block: means over people, with 95% intervals."
        drawings = {"learning_curves": Drawing(caption, lambda: figures.learning_curves(self.curve))}
        if 1 < len(self.design.conditions[1]) <= 4:
            caption = f"The same, for each {self.design.within or 'session'}."
            drawings["learning_curves_within"] = Drawing(caption, lambda: figures.learning_curves(self._curve_within()))
        return drawings

    def _curve_within(self) -> pd.DataFrame:
        codes, levels = self.design.conditions
        blocks = self.blocks.assign(
            level=np.array([f", {level}" for level in levels])[codes[self.design.session_of(self.blocks)]]
        )
        curve = pd.concat(
            self.design.group_means(blocks, ["level", "block"], name).assign(measure=name) for name in MEASURES
        )
        return curve.assign(group=curve["group"] + curve["level"])


def score(
    study: Study,
    *,
    block: int | None = None,
    within: str | None = None,
    equivalence: Bounds = None,
    as_published: bool = False,
) -> Performance:
    """The score S (Speekenbrink et al., Eq. 6) and the proportions optimal and correct, in blocks of `block` trials.

    Patterns with no likelier outcome are left out of `optimal`; `as_published` counts them as not optimal.
    """
    design = Design.of(study, within, equivalence, as_published, MEASURES)
    arrays, size = study.arrays, check_count("block", study.task.block if block is None else block)
    owner, number = arrays.session_of_row, (arrays.trial - 1) // size + 1
    begins = (np.diff(owner, prepend=-1) | np.diff(number, prepend=-1)) != 0
    columns = measure(study.task, arrays, np.cumsum(begins) - 1, as_published)
    return Performance(
        study.table(owner[begins], block=number[begins].astype(np.int64), **columns), design, notes=design.notes
    )


def measure(task: Task, arrays: TrialArrays, unit: np.ndarray, as_published: bool = False) -> dict[str, np.ndarray]:
    """The measures of each unit, given the unit of each trial."""
    answered, side, best = arrays.answered, 2 * arrays.response - 1, task.optimal[arrays.pattern]

    def mean(values: np.ndarray, counted: np.ndarray) -> np.ndarray:
        return ratio(np.bincount(unit, values * counted), np.bincount(unit, counted))

    return {
        "score": mean(trial_scores(task, arrays), answered),
        "optimal": mean(side == best, answered if as_published else answered & (best != 0)),
        "correct": mean(arrays.response == arrays.outcome, answered & (arrays.outcome != MISSING)),
        "missed": np.bincount(unit, ~answered).astype(np.int64),
    }


def mean_scores(task: Task, arrays: TrialArrays) -> np.ndarray:
    """The score of each whole session."""
    return ratio(arrays.sum_by_session(trial_scores(task, arrays) * arrays.answered), arrays.response_counts)


def trial_scores(task: Task, arrays: TrialArrays) -> np.ndarray:
    """The probability that each response is correct. It means nothing on missed trials."""
    return 0.5 + (task.probabilities - 0.5)[arrays.pattern] * (2 * arrays.response - 1)
