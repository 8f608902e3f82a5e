"""Which weights does a regression on the latest trials give? Lagnado et al.'s (2006) rolling regression."""

from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.analyses.categories import usable_rows
from cuelens.analyses.compared import Compared, Measured
from cuelens.analyses.counted_trials import Spans, counted_rows, curve_of_session, notes_on_responses
from cuelens.analyses.design_tests import DesignTests
from cuelens.analyses.effect import Effect, tabulate
from cuelens.analyses.weight_paths import SOURCES, card_use, teaching_signals, weight_table
from cuelens.data.arrays import MISSING
from cuelens.data.design import Design
from cuelens.data.factors import Columns
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData, check_count, check_number
from cuelens.inference.cue_weights import rolling_weights


class Rolling(Compared):
    """Regression weights of the responses (`utilization`) and of the outcomes (`ideal`) in a moving window.

    Attributes:
        weights: A row for each card in each window. `trial` is the window's last.
        design: The study and its factors.
        window: The number of trials in each regression.
        penalty: On the weights.
    """

    weights: pd.DataFrame
    design: Design
    window: int
    penalty: float

    @cached_property
    def tests(self) -> pd.DataFrame:
        return tabulate(self.comparisons)

    @cached_property
    def measured(self) -> tuple[Measured, ...]:
        """`card_use` is the last window's mean utilization, in the direction of each card's likelier outcome."""
        design = self.design.matched
        study = design.study
        weights = self.weights if design is self.design else _regress(design, self.window, self.penalty)
        utilization = weights["utilization"].to_numpy().reshape(-1, len(study.task.cards))
        rows = np.flatnonzero(study.arrays.trial >= self.window)
        last = pd.Series(card_use(study, rows, utilization)).groupby(study.arrays.session_of_row[rows]).last()
        return (Measured("card_use", last.reindex(range(study.arrays.n_sessions)).to_numpy(), DesignTests(design)),)

    @cached_property
    def comparisons(self) -> tuple[Effect, ...]:
        return tuple(self.measured[0].compare())

    @cached_property
    def last_window(self) -> pd.DataFrame:
        """Each group's mean weights in its sessions' last windows."""
        study = self.design.study
        rows = np.flatnonzero(study.arrays.trial >= self.window)
        last = self.weights[np.isin(rows + 1, study.arrays.offsets).repeat(len(study.task.cards))]
        return self._group_means(last, ["card"])

    def means_by_trial(self) -> pd.DataFrame:
        """Each group's mean weights in each window."""
        return self._group_means(self.weights, ["card", "trial"])

    def _group_means(self, weights: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        sources = list(SOURCES)
        weights = usable_rows(self.design, weights)
        study = self.design.study
        if study.arrays.n_sessions == self.design.n_people and not study.task.has_phases:
            weights = self.design.with_groups(weights)
        else:  # a person's sessions share one vote, unless they end under different probabilities
            weights = weights.assign(group=curve_of_session(self.design)[study.find_sessions(weights)])
            weights = weights.groupby(["participant", "group", *by], as_index=False)[sources].mean()
        return weights.groupby(["group", *by], as_index=False)[sources].mean()


def rolling_regression(
    study: Study,
    *,
    window: int = 50,
    penalty: float = 0.25,
    between: Columns = None,
    within: Columns = None,
    adjust: Columns = None,
) -> Rolling:
    """Logistic regressions on the cards, without an intercept, in each run of `window` trials.

    A window that holds a trial which was only watched has no utilization, and one that reaches into a test
    without feedback has no ideal weights.

    Args:
        study: The data.
        window: The number of trials in each regression.
        penalty: Short windows separate perfectly, so `penalty` × w² / 2 is added to −log L. The default is a normal
            prior with an SD of 2.
        between: The factors between people, as in `score`.
        within: The factors within people, as in `score`.
        adjust: The covariates, as in `score`.

    Returns:
        The tables `weights`, `last_window`, `tests`, `effects` and `cells`.
    """
    design = Design.of(study, between, within, adjust)
    if design.study.arrays.last_trials.max() < check_count("window", window, 2):
        raise NotEnoughData(f"Rolling regression needs sessions of at least {window} trials.")
    check_number("penalty", penalty, 1e-4, 1e4)
    return Rolling(_regress(design, window, penalty), design, window, penalty, notes=notes_on_responses(design))


def _regress(design: Design, window: int, penalty: float) -> pd.DataFrame:
    study = design.study
    arrays = study.arrays
    last_rows = np.flatnonzero(arrays.trial >= window)
    first_rows = arrays.rows_after(arrays.session_of_row[last_rows], arrays.trial[last_rows] - window)

    has_feedback = (np.bincount(arrays.phase, arrays.outcome != MISSING) > 0)[arrays.phase]
    counted = {"utilization": counted_rows(design), "ideal": has_feedback}
    paths = {}
    for source, taught in teaching_signals(arrays).items():
        weights = rolling_weights(study.task, taught, window, penalty)[last_rows]
        signals_before = np.append(0, np.cumsum(taught.outcome != MISSING))
        weights[signals_before[last_rows + 1] == signals_before[first_rows]] = np.nan  # a window with nothing to fit
        if counted[source].any() and not counted[source].all():
            # With fewer trials in the window the penalty weighs more, so the weights would fade for that reason alone.
            spans = Spans.of(arrays, counted[source])
            weights[~np.isin(last_rows, spans.rows[spans.arrays.trial >= window])] = np.nan
        paths[source] = weights
    return weight_table(study, last_rows, paths)
