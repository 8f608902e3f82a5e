"""Which weights does a regression on the latest trials give? Lagnado et al.'s (2006) rolling regression."""

from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.analyses.result import Result
from cuelens.analyses.weight_paths import SOURCES, teaching_signals, weight_table
from cuelens.data.arrays import MISSING
from cuelens.data.design import Design
from cuelens.data.factors import Columns
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData, check_count, check_number
from cuelens.inference.cue_weights import rolling_weights


class Rolling(Result):
    """Regression weights of the responses (`utilization`) and of the outcomes (`ideal`) in a moving window.

    Attributes:
        weights: A row for each card in each window. `trial` is the window's last.
        design: The study and its groups.
    """

    weights: pd.DataFrame
    design: Design

    @cached_property
    def last_window(self) -> pd.DataFrame:
        """Each group's mean weights in its sessions' last windows."""
        last = self.weights.drop_duplicates(["participant", "session", "card"], keep="last")
        return self._group_means(last, ["card"])

    def means_by_trial(self) -> pd.DataFrame:
        """Each group's mean weights in each window."""
        return self._group_means(self.weights, ["card", "trial"])

    def _group_means(self, weights: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        sources = list(SOURCES)
        if self.design.study.arrays.n_sessions > self.design.n_people:  # a person's sessions share one vote
            weights = weights.groupby(["participant", *by], as_index=False)[sources].mean()
        return self.design.with_groups(weights).groupby(["group", *by], as_index=False)[sources].mean()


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

    Args:
        study: The data.
        window: The number of trials in each regression.
        penalty: Short windows separate perfectly, so `penalty` × w² / 2 is added to −log L. The default is a normal
            prior with an SD of 2.
        between: The factors between people, as in `score`.
        within: The factors within people, as in `score`.
        adjust: The covariates, as in `score`.

    Returns:
        The tables `weights` and `last_window`.
    """
    design = Design.of(study, between, within, adjust)
    study = design.study
    arrays = study.arrays
    last_rows = np.flatnonzero(arrays.trial >= check_count("window", window, 2))
    if not len(last_rows):
        raise NotEnoughData(f"Rolling regression needs sessions of at least {window} trials.")
    check_number("penalty", penalty, 1e-4, 1e4)
    first_rows = arrays.rows_after(arrays.session_of_row[last_rows], arrays.trial[last_rows] - window)

    paths = {}
    for source, taught in teaching_signals(arrays).items():
        weights = rolling_weights(study.task, taught, window, penalty)[last_rows]
        signals_before = np.append(0, np.cumsum(taught.outcome != MISSING))
        weights[signals_before[last_rows + 1] == signals_before[first_rows]] = np.nan  # a window with nothing to fit
        paths[source] = weights
    return Rolling(weight_table(study, last_rows, paths), design)
