"""Strategies by least squares."""

from cuelens.analyses.least_squares import LeastSquares
from cuelens.errors import listing
from cuelens.report import figures
from cuelens.report.category_wording import shares_in_words
from cuelens.report.view import ComparedView, Drawing


class LeastSquaresView(ComparedView[LeastSquares]):
    title = "Strategies by least squares"
    shown = ("tests", "sessions")
    caveats = ("This method has no random strategy, so it gives singleton to most people who only guess.",)

    def descriptions(self) -> dict[str, str]:
        return {share.name: f"the {share.name}" for share in self.result.measured}

    def findings(self) -> list[str]:
        counts = self.result.sessions["kind"].value_counts()
        kinds = listing(f"{kind} in {count:,}" for kind, count in counts.items())
        shares = shares_in_words(self.wording, self.result.measured, "the kind of strategy")
        return [f"By Gluck's least squares, the best fit was {kinds}.", *shares]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "The kind of strategy that fits best by least squares."
        return {"least_squares": Drawing(caption, lambda: figures.shares_by_group(self.result.comparable(), "kind"))}


VIEW = LeastSquaresView
