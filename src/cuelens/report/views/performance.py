"""Scores and learning curves."""

import pandas as pd

from cuelens.analyses.effect import select
from cuelens.analyses.performance import Performance
from cuelens.report import figures
from cuelens.report.view import Drawing, View
from cuelens.report.wording import claim_in_words, groups_in_words

_MOST_CONDITIONS = 4  # more lines for each group would hide each other


class PerformanceView(View[Performance]):
    title = "Performance"
    shown = ("tests", "sessions")

    def findings(self) -> list[str]:
        result = self.result
        above_chance = result.sessions["above_chance"]
        trend = claim_in_words(
            select(result.comparisons, measure="score", term="block", trend="linear"),
            claim="Scores rose over the blocks (the linear trend)",
            opposite="Scores fell over the blocks (the linear trend)",
            question="scores changed steadily over the blocks",
        )
        scores = result.matched_measures["score"]
        return [
            f"The score was reliably above chance in {above_chance.sum():,} of {len(above_chance):,} sessions.",
            *trend,
            *groups_in_words(result.tester.matched, result.comparisons, "score", scores, "the score"),
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "The score and the proportion of optimal responses by block: means over people, with 95% intervals."
        drawings = {"learning_curves": Drawing(caption, lambda: figures.learning_curves(self.result.curve))}
        conditions = self.result.tester.design.conditions
        if 1 < len(conditions.levels) <= _MOST_CONDITIONS:
            drawings["learning_curves_within"] = Drawing(
                f"The same, for each {conditions.name}.", lambda: figures.learning_curves(self._curve_by_condition())
            )
        return drawings

    def _curve_by_condition(self) -> pd.DataFrame:
        """A line for each group in each condition."""
        curve = self.result.curve_by_condition()
        return curve.assign(group=curve["group"] + ", " + curve["condition"])


VIEW = PerformanceView
