"""Self-insight."""

from cuelens.analyses.effect import select
from cuelens.analyses.insight import WITHIN_BLOCKS, Insight
from cuelens.report import figures
from cuelens.report.rating_phases import drawings_by_phase, phase_clause
from cuelens.report.view import ComparedView, Drawing
from cuelens.report.wording import claim_in_words


class InsightView(ComparedView[Insight]):
    title = "Self-insight"

    def descriptions(self) -> dict[str, str]:
        return {"insight": "the agreement of rated importance with use (Fisher z)"}

    def findings(self) -> list[str]:
        lines = []
        for effect in select(self.result.comparisons, term="importance", trend="linear", subset=WITHIN_BLOCKS):
            when = phase_clause(self.result.means, effect.phase)
            relation = f"a card's rated importance went with how much it was used{when}"
            opposite = f"Within a block, cards that were rated as more important were used less{when}"
            lines += claim_in_words([effect], claim=f"Within a block, {relation}", opposite=opposite, question=relation)
        return lines + super().findings()

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        return drawings_by_phase(
            "importance_ratings",
            "Mean absolute utilization by rated importance{}, with 95% intervals.",
            self.result.means,
            lambda means, _: figures.importance_ratings(means),
        )


VIEW = InsightView
