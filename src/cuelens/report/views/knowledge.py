"""Task knowledge."""

from cuelens.analyses.effect import select
from cuelens.analyses.knowledge import Knowledge
from cuelens.report import figures
from cuelens.report.view import Drawing, View
from cuelens.report.wording import claim_in_words, groups_in_words


class KnowledgeView(View[Knowledge]):
    title = "Task knowledge"

    def findings(self) -> list[str]:
        result = self.result
        cards = claim_in_words(
            select(result.comparisons, measure="probability", term="card"),
            claim="People rated the cards' probabilities differently",
            question="people told the cards apart",
        )
        description = "the agreement of ratings with an ideal observer (Fisher z)"
        knowledge = result.sessions["knowledge"]
        return cards + groups_in_words(result.tester, result.comparisons, "knowledge", knowledge, description)

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        task = self.result.tester.design.study.task
        caption = "Mean probability ratings with 95% intervals. Dotted lines mark the true probabilities."
        return {"probability_ratings": Drawing(caption, lambda: figures.probability_ratings(self.result.means, task))}


VIEW = KnowledgeView
