"""Self-insight."""

from cuelens.analyses.effect import select
from cuelens.analyses.insight import WITHIN_BLOCKS, Insight
from cuelens.report import figures
from cuelens.report.view import Drawing, View
from cuelens.report.wording import claim_in_words


class InsightView(View[Insight]):
    title = "Self-insight"

    def findings(self) -> list[str]:
        effects = select(self.result.comparisons, term="importance", trend="linear", subset=WITHIN_BLOCKS)
        relation = "a card's rated importance went with how much it was used"
        return claim_in_words(effects, claim=f"Within a block, {relation}", question=relation)

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "Mean absolute utilization by rated importance, with 95% intervals."
        return {"importance_ratings": Drawing(caption, lambda: figures.importance_ratings(self.result.means))}


VIEW = InsightView
