"""Task knowledge."""

from cuelens.analyses.effect import select
from cuelens.analyses.knowledge import Knowledge
from cuelens.report import figures
from cuelens.report.view import Drawing, View
from cuelens.report.wording import Wording, claim_in_words


class KnowledgeView(View[Knowledge]):
    title = "Task knowledge"

    def findings(self) -> list[str]:
        result = self.result
        wording = Wording(result.comparisons)
        cards = claim_in_words(
            select(result.comparisons, measure="probability", term="card"),
            claim="People rated the cards' probabilities differently",
            question="people told the cards apart",
        )
        return cards + [wording.sentence(effect) for effect in wording.stated("knowledge")]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        task = self.result.tester.design.study.task
        caption = "Mean probability ratings with 95% intervals. Dotted lines mark the true probabilities."
        return {"probability_ratings": Drawing(caption, lambda: figures.probability_ratings(self.result.means, task))}


VIEW = KnowledgeView
