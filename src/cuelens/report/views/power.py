"""Shows the power of a planned study."""

import pandas as pd

from cuelens.planning.power import Power
from cuelens.report import figures
from cuelens.report.view import Drawing, View

_NOBODY_DIFFERS = (
    "No SD was given, so everyone in a group is the same. Real people differ, and power will be far lower."
)


class PowerView(View[Power]):
    title = "Power"
    shown = ("table", "populations")

    def findings(self) -> list[str]:
        by_test = self.result.table.groupby(["trials", "test"], sort=False)
        return [self._size_needed(trials, test, rows) for (trials, test), rows in by_test]

    def notes(self) -> list[str]:
        result = self.result
        notes = [
            f"Each figure rests on {result.runs:,} simulated studies of the {result.model} model, "
            f"tested two-sided at α = {result.alpha:g}."
        ]
        if (result.populations["sd"] == 0).all():
            notes.append(_NOBODY_DIFFERS)
        return [*notes, *super().notes()]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "The power of each test, with 95% intervals. The dotted line is the target."
        return {"power": Drawing(caption, lambda: figures.power_curves(self.result.table, self.result.target))}

    def _size_needed(self, trials: int, test: str, rows: pd.DataFrame) -> str:
        """The smallest size that gives one test enough power or, failing that, how the largest does."""
        target = self.result.target
        by_size = rows.sort_values("n", kind="stable")
        sufficient = by_size[by_size["power"] >= target]
        if sufficient.empty:
            return (
                f"With {trials:,} trials, the test of {test} stays below {target:.0%} power, "
                f"even with {_size_and_power(by_size.iloc[-1])}."
            )
        return (
            f"With {trials:,} trials, the smallest size tried that gives the test of {test} {target:.0%} power "
            f"is {_size_and_power(sufficient.iloc[0])}."
        )


def _size_and_power(row: pd.Series) -> str:
    """As in "9 patients and 16 controls: 25% [22%, 28%]"."""
    sizes = [f"{size:,} {column.removeprefix('n_')}" for column, size in row.items() if column.startswith("n_")]
    return f"{' and '.join(sizes)}: {row['power']:.0%} [{row['low']:.0%}, {row['high']:.0%}]"


VIEW = PowerView
