"""What the analyses that compare people have in common: cell means, and a table of effects."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from cuelens.analyses.design_tests import DesignTests
from cuelens.analyses.effect import Effect
from cuelens.analyses.result import Result


class Measured(NamedTuple):
    """One measure, ready to be compared."""

    name: str
    values: np.ndarray  # for each session of the tester's design
    tester: DesignTests
    ranks: bool = False  # whether plain groups are compared by ranks

    def compare(self) -> list[Effect]:
        return self.tester.compare(self.name, self.values, ranks=self.ranks)


class Compared(Result):
    """A result that compares people. A subclass gives `measured` and `comparisons`, as fields or cached properties.

    Attributes:
        measured: The measures that the design's factors are tested on.
        comparisons: Every test, including those of `measured`.
    """

    if TYPE_CHECKING:

        @cached_property
        def measured(self) -> tuple[Measured, ...]: ...

        @cached_property
        def comparisons(self) -> tuple[Effect, ...]: ...

    @cached_property
    def effects(self) -> pd.DataFrame:
        """A row for each question of the design, with its estimate, interval, p and sentence."""
        return self._view().effects_table()

    @cached_property
    def cells(self) -> pd.DataFrame:
        """The mean of each measure in each group and condition, with its SD, n and 95% interval."""
        tables = [measured.tester.cell_means(measured.name, measured.values) for measured in self.measured]
        if not tables:
            return pd.DataFrame(columns=["measure", "phase", "group", "mean", "sd", "n", "low", "high"])
        table = pd.concat(tables, ignore_index=True)
        statistics = ["mean", "sd", "n", "low", "high"]
        return table[[*table.columns.drop(statistics), *statistics]]
