"""Which weights does a regression on the latest trials give? Lagnado et al.'s (2006) rolling regression."""

from functools import cached_property

import numpy as np
import pandas as pd

from cuelens.analyses.design import Design
from cuelens.analyses.lens import SOURCES, weight_table
from cuelens.analyses.result import Result
from cuelens.data.arrays import MISSING
from cuelens.data.study import Study
from cuelens.errors import NotEnoughData, check_count, check_number, listing
from cuelens.inference.cue_weights import rolling_weights
from cuelens.report import figures
from cuelens.report.view import Drawing


class Rolling(Result):
    weights: pd.DataFrame  # `trial` is the last of its window
    design: Design
    title = "Rolling regression"
    shown = ("last_window",)

    @cached_property
    def last_window(self) -> pd.DataFrame:
        last = self.weights.drop_duplicates(["participant", "session", "card"], keep="last")
        return self._means(last, ["card"])

    def _means(self, table: pd.DataFrame, by: list[str]) -> pd.DataFrame:
        if self.design.study.arrays.n_sessions > len(self.design.groups):
            table = table.groupby(["participant", *by], as_index=False)[list(SOURCES)].mean()
        return self.design.study.with_groups(table).groupby(["group", *by], as_index=False)[list(SOURCES)].mean()

    def findings(self) -> list[str]:
        cards = self.design.study.task.cards
        return [
            f"In the last window, the mean utilization for {group} was "
            f"{listing(f'{u:z.2f} ({name})' for u, name in zip(own['utilization'], cards))}."
            for group, own in self.last_window.dropna(subset="utilization").groupby("group")
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = (
            "Mean weights of regressions of the responses (solid) and the outcomes (dashed), "
            "by the window's last trial."
        )
        task = self.design.study.task
        return {
            "rolling_regression": Drawing(
                caption, lambda: figures.weights_by_group(self._means(self.weights, ["card", "trial"]), task)
            )
        }


def rolling_regression(study: Study, *, window: int = 50, penalty: float = 0.25) -> Rolling:
    """Logistic regressions, without an intercept, on each run of `window` trials.

    Short windows separate perfectly, so `penalty` × w² / 2 is added to −log L: the default is a normal prior of SD 2.
    """
    design, arrays = Design.of(study), study.arrays
    rows = np.flatnonzero(arrays.trial >= check_count("window", window, 2))
    if not len(rows):
        raise NotEnoughData(f"Rolling regression needs sessions of at least {window} trials.")
    check_number("penalty", penalty, 1e-4, 1e4)
    signals = zip(SOURCES, (arrays.response, arrays.outcome))
    paths, first = {}, arrays.rows_after(arrays.session_of_row[rows], arrays.trial[rows] - window)
    for source, signal in signals:
        seen = np.append(0, np.cumsum(signal != MISSING))
        paths[source] = rolling_weights(study.task, arrays._replace(outcome=signal), window, penalty)[rows]
        paths[source][seen[rows + 1] == seen[first]] = np.nan
    return Rolling(weight_table(study, rows, paths), design)
