"""How well did each person do?"""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtr

from cuelens.analyses.design_tests import Bounds, DesignTests, check_equivalence, group_means
from cuelens.analyses.effect import Effect, Kind, tabulate
from cuelens.analyses.measures import MEASURES, measure_units, number_blocks, z_against_shuffling
from cuelens.analyses.result import Result
from cuelens.data.design import Design
from cuelens.data.study import Study
from cuelens.errors import check_count
from cuelens.stats.anova import WithinFactor
from cuelens.stats.correlation import correlation
from cuelens.stats.inference import ALPHA
from cuelens.stats.t_tests import one_sample

_GUESSING = 0.5  # the score of someone who flips a coin


class Performance(Result):
    """Scores by block and by session.

    In its tables `score` is S, `optimal` and `correct` are proportions, and `missed` counts trials without a response.

    Attributes:
        blocks: A row for each block of each session.
        tester: The design and its tests.
    """

    blocks: pd.DataFrame
    tester: DesignTests

    @cached_property
    def sessions(self) -> pd.DataFrame:
        """Whole sessions. `z` tests each score against that of the same answers in a random order."""
        study = self.tester.design.study
        measures = measure_units(study.arrays, study.arrays.session_of_row, self.as_published)
        z = z_against_shuffling(study.arrays)
        p = 2 * ndtr(-np.abs(z))
        above_chance = (p < ALPHA) & (z > 0)
        return study.table(group=study.sessions["group"], **measures, z=z, p_chance=p, above_chance=above_chance)

    @cached_property
    def curve(self) -> pd.DataFrame:
        """Each group's mean of each measure in each block, with its 95% interval."""
        return self._curve(self.blocks, ["block"])

    @cached_property
    def tests(self) -> pd.DataFrame:
        return tabulate(self.comparisons)

    @cached_property
    def matched_measures(self) -> dict[str, np.ndarray]:
        """Each session's measures on the trials that every group has."""
        arrays = self.tester.design.matched.study.arrays
        return measure_units(arrays, arrays.session_of_row, self.as_published)

    @cached_property
    def comparisons(self) -> tuple[Effect, ...]:
        design = self.tester.design
        effects = []
        for measure in MEASURES:
            effects += self.tester.matched.compare_groups(measure, self.matched_measures[measure])
            if measure != "correct":  # which is the score plus the luck of the outcomes
                effects += self._block_anova(measure)

        scores = design.by_person(self.sessions["score"])
        for group in design.groups:
            test = one_sample(scores[design.group_of_person == group], _GUESSING)
            label = f"score: {group} vs chance"
            effects.append(Effect(label=label, kind=Kind.CHANCE, measure="score", subset=group, test=test))
        test = correlation(scores, design.by_person(self.sessions["optimal"]))
        effects.append(
            Effect(label="score with optimal", kind=Kind.ASSOCIATION, measure="score", term="optimal", test=test)
        )
        return tuple(effects)

    def curve_by_condition(self) -> pd.DataFrame:
        """`curve` for each level of the within factor, which is in the column `condition`."""
        design = self.tester.design
        condition = design.conditions.labels[design.study.find_sessions(self.blocks)]
        return self._curve(self.blocks.assign(condition=condition), ["condition", "block"])

    def _curve(self, blocks: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        curves = [group_means(self.tester.design, blocks, by, name).assign(measure=name) for name in MEASURES]
        return pd.concat(curves, ignore_index=True)

    def _block_anova(self, measure: str) -> list[Effect]:
        study = self.tester.design.study
        block = self.blocks["block"].to_numpy()
        cells = np.full((study.arrays.n_sessions, block.max()), np.nan)
        cells[study.find_sessions(self.blocks), block - 1] = self.blocks[measure]
        factor = WithinFactor("block", range(1, block.max() + 1), trends=2)
        weighted = self.as_published and measure == "optimal"  # as in the paper's footnote 4
        return self.tester.anova(measure, cells, [factor], title=f"{measure} by block", weighted=weighted)


def score(
    study: Study,
    *,
    block: int | None = None,
    within: str | None = None,
    equivalence: Bounds = None,
    as_published: bool = False,
) -> Performance:
    """The score S (Speekenbrink et al., Eq. 6) and the proportions optimal and correct, with their tests.

    Args:
        study: The data.
        block: The number of trials in a block. By default, the task's.
        within: The column that stands for a person's sessions in tests, such as "drug". By default, the session.
        equivalence: The smallest difference in the score that would matter, or one for each measure.
        as_published: Repeat the paper's conventions. Patterns with no likelier outcome then count as not optimal,
            and are otherwise left out of `optimal`.

    Returns:
        The tables `blocks`, `sessions`, `curve` and `tests`.
    """
    tester = DesignTests(Design.of(study, within=within), check_equivalence(equivalence, MEASURES), as_published)
    size = check_count("block", study.task.block if block is None else block)
    block_of_trial, session, number = number_blocks(study.arrays, size)
    blocks = study.table(session, block=number, **measure_units(study.arrays, block_of_trial, as_published))
    return Performance(blocks, tester, as_published=as_published)
