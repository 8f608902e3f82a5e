"""Strategies and groups."""

from cuelens.analyses.effect import select
from cuelens.analyses.strategy_groups import StrategyGroups
from cuelens.report import figures
from cuelens.report.view import Drawing, View
from cuelens.report.wording import Wording, claim_in_words


class StrategyGroupsView(View[StrategyGroups]):
    title = "Strategies and groups"
    shown = ("tests", "window_tests", "counts", "performance")
    caveats = (
        "Gradual learners who differ only in speed also differ in these strategies and counts. "
        "A difference here does not show that anyone used strategies.",
    )

    def findings(self) -> list[str]:
        result = self.result
        wording = Wording(result.comparisons)
        lines = [wording.sentence(effect) for effect in wording.stated("switches")]
        lines += claim_in_words(
            select(result.comparisons, measure="end cluster"),
            claim="The groups ended on different strategies",
            question="the groups ended on different strategies",
        )
        windows = select(result.window_comparisons)
        if windows:
            differing = sum(effect.test.is_reliable for effect in windows)
            lines.append(
                "After Holm's correction, "
                f"the groups' strategies differ reliably in {differing} of {len(windows)} windows."
            )
        return lines

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        table = self.result.tester.design.with_groups(self.result.sessions)
        drawing = Drawing(
            "Each session's first change and its count of changes, beside the count of its fitted gradual learner.",
            lambda: figures.people_by_group(table, ["first_switch", "switches", "gradual_switches"]),
        )
        return {"switch_counts": drawing}


VIEW = StrategyGroupsView
