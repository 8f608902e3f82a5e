"""Shows which of the two papers' numbers can be reproduced."""

from collections import Counter

from cuelens.papers.reproduction import AGREES, DIFFERS, NOT_COMPUTED, NOT_PUBLIC, PAPERS, Reproduction
from cuelens.report.view import Drawing, View


class ReproductionView(View[Reproduction]):
    title = "The two papers, recomputed"
    shown = ("disagreements", "readings", "clusters", "claims")

    def findings(self) -> list[str]:
        by_paper = self.result.claims.groupby("paper", sort=False)
        return [_tally(paper, Counter(claims["status"])) for paper, claims in by_paper]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        return self.result.simulations.drawings()


def _tally(paper: str, statuses: Counter[str]) -> str:
    """How many of one paper's claims have each status."""
    sentence = (
        f"{PAPERS[paper]}, {paper}: {statuses[AGREES]} numbers agree, {statuses[DIFFERS]} differ, "
        f"and {statuses[NOT_PUBLIC]} need data that are not public."
    )
    if statuses[NOT_COMPUTED]:
        sentence += f" These data cannot give {statuses[NOT_COMPUTED]} more."
    return sentence


VIEW = ReproductionView
