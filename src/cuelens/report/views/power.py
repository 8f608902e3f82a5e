"""Shows the power of a planned study."""

import pandas as pd

from cuelens.analyses.reversals import REVERSAL_MEASURES
from cuelens.data.design import ALL_PHASES
from cuelens.data.task import LEARNING
from cuelens.data.tidy import ONE_GROUP
from cuelens.errors import listing
from cuelens.planning.power import Power, question_columns
from cuelens.report import figures
from cuelens.report.view import Drawing, View

_NOBODY_DIFFERS = (
    "No SD was given, so everyone in a group is the same. Real people differ, and power will be far lower."
)


class PowerView(View[Power]):
    title = "Power"
    shown = ("table", "populations")

    def findings(self) -> list[str]:
        table = self.result.table
        by_test = table.groupby(question_columns(table), sort=False)
        return [self._size_needed(rows) for _, rows in by_test]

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
        table = self.result.table
        named = table.assign(
            panel=[self._panel(row) for _, row in table.iterrows()],
            test=[self._curve(row) for _, row in table.iterrows()],
        )
        return {"power": Drawing(caption, lambda: figures.power_curves(named, self.result.target))}

    def _curve(self, row: pd.Series) -> str:
        """A figure has a line for each measure and, where that has several, each phase."""
        table = self.result.table
        if "phase" in row and table["phase"][table["test"] == row["test"]].nunique() > 1:
            return f"{_measure(row)} ({row['phase']})"
        return _measure(row)

    def _panel(self, row: pd.Series) -> str:
        """A figure has a panel for each comparison and length."""
        if "term" not in row:
            return f"{row['trials']} trials"
        lines = [_comparison(row)]
        if row["adjusted"]:
            lines.append(f"adjusted for {row['adjusted']}")
        if self.result.table["trials"].nunique() > 1:
            lines.append(f"{row['trials']} trials")
        return "\n".join(lines)

    def _test_name(self, row: pd.Series) -> str:
        """As in "score", or "stress × load on score, adjusted for age,"."""
        if "term" not in row:
            return row["test"]
        name = f"{_comparison(row)} on {_measure(row)}"
        if row["phase"] != ALL_PHASES and (self.result.table["phase"] != LEARNING).any():
            name += f" in the {row['phase']} phase"
        return f"{name}, adjusted for {row['adjusted']}," if row["adjusted"] else name

    def _size_needed(self, rows: pd.DataFrame) -> str:
        """The smallest size that gives one test enough power or, failing that, how the largest does."""
        trials = rows["trials"].iloc[0]
        test = self._test_name(rows.iloc[0])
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


def _measure(row: pd.Series) -> str:
    return row["test"].replace("_", " ") if row["test"] in REVERSAL_MEASURES else row["test"]


def _comparison(row: pd.Series) -> str:
    """As in "med", "stress × load" or "patient (off) vs control"."""
    return row["contrast"].replace(" - ", " vs ") or row["term"].replace(":", " × ")


def _size_and_power(row: pd.Series) -> str:
    """As in "9 patients and 16 controls: 25% [22%, 28%]"."""
    sizes = {column.removeprefix("n_"): size for column, size in row.items() if column.startswith("n_")}
    if list(sizes) == [ONE_GROUP]:
        people = f"{row['n']:,} people"
    elif len(sizes) == 2:
        people = " and ".join(f"{size:,} {group}" for group, size in sizes.items())
    elif len(set(sizes.values())) == 1:
        people = f"{row['n'] // len(sizes):,} in each of the {len(sizes)} groups"
    else:
        people = f"{row['n']:,} people in groups of {listing(f'{size:,}' for size in sizes.values())}"
    return f"{people}: {row['power']:.0%} [{row['low']:.0%}, {row['high']:.0%}]"


VIEW = PowerView
