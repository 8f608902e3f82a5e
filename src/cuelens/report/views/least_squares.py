"""Strategies by least squares."""

from cuelens.analyses.least_squares import LeastSquares
from cuelens.errors import listing
from cuelens.report import figures
from cuelens.report.view import Drawing, View


class LeastSquaresView(View[LeastSquares]):
    title = "Strategies by least squares"
    shown = ("tests", "sessions")
    caveats = ("This method has no random strategy, so it gives singleton to most people who only guess.",)

    def findings(self) -> list[str]:
        counts = self.result.sessions["kind"].value_counts()
        kinds = listing(f"{kind} in {count:,}" for kind, count in counts.items())
        return [f"By Gluck's least squares, the best fit was {kinds}."]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "The kind of strategy that fits best by least squares."
        return {"least_squares": Drawing(caption, lambda: figures.shares_by_group(self.result.sessions, "kind"))}


VIEW = LeastSquaresView
