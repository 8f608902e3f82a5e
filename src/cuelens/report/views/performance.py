"""Scores and learning curves."""

import pandas as pd

from cuelens.analyses.other_factors import other_factors
from cuelens.analyses.performance import Performance
from cuelens.analyses.reversals import REVERSAL_MEASURES
from cuelens.errors import listing
from cuelens.report import figures
from cuelens.report.curves import curves_over_phases, order_remark
from cuelens.report.view import ComparedView, Drawing
from cuelens.report.wording import reliability_in_words

_MOST_CONDITIONS = 4  # more lines for each group would hide each other
_PLOTTED = ("score", "optimal")


class PerformanceView(ComparedView[Performance]):
    title = "Performance"
    shown = ("cells", "tests", "reversals", "sessions")
    headline_measures = ("score", *REVERSAL_MEASURES)

    def findings(self) -> list[str]:
        sessions = self.result.sessions
        above_chance = []
        for phase, rows in sessions.groupby("phase", sort=False):
            where = f" in the {phase} phase" if sessions["phase"].nunique() > 1 else ""
            count = f"{rows['above_chance'].sum():,} of {len(rows):,} sessions"
            above_chance.append(f"The score{where} was reliably above chance in {count}.")
        reliability = reliability_in_words(self.result.reliability)
        return [*super().findings(), *self._other_factors(), *above_chance, *reliability]

    def _other_factors(self) -> list[str]:
        """Names what a reader might take for tested, and says how to test it."""
        design = next(iter(self.result.phases.values())).design
        options = other_factors(self.result.study, design)
        lines = []
        for option, factors in (("between", design.between), ("within", design.within if design.within_named else ())):
            columns = [column for column in options if options[column] == option]
            if not columns:
                continue
            kept = [factor.name for factor in factors if len(factor.levels) > 1]
            example = ",".join([*kept, columns[0]])
            lines.append(
                f"Not analysed, though it could be a factor {option} people: {listing(columns)}. "
                f"To test {columns[0]}, use --{option} {example} ({option}= in Python)."
            )
        return lines

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "The score and the proportion of optimal responses by block: means over people, with 95% intervals."
        drawings = {"learning_curves": Drawing(caption, lambda: figures.learning_curves(self._curves(False)))}
        design = next(iter(self.result.phases.values())).design
        conditions = design.conditions
        if 1 < len(conditions.levels) <= _MOST_CONDITIONS:
            caption = f"The same, for each {conditions.name}." + order_remark(design)
            drawings["learning_curves_within"] = Drawing(caption, lambda: figures.learning_curves(self._curves(True)))
        return drawings

    def _curves(self, by_condition: bool) -> pd.DataFrame:
        return curves_over_phases(self.result.phases.values(), _PLOTTED, by_condition=by_condition)


VIEW = PerformanceView
