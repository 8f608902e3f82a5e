"""Single cases against the controls."""

from cuelens.analyses.cases import Cases
from cuelens.analyses.effect import select
from cuelens.errors import listing
from cuelens.report import figures
from cuelens.report.view import Drawing, View
from cuelens.stats.inference import ALPHA


class CasesView(View[Cases]):
    title = "Single cases"

    def findings(self) -> list[str]:
        result = self.result
        tested = select(result.comparisons)
        below = [
            effect.contrast[0]
            for effect in tested
            if effect.contrast and effect.test.p < ALPHA and effect.test.estimate.value < 0  # p before correction
        ]
        finding = (
            f"Taken one at a time, {len(below):,} of {len(tested):,} people lay reliably below {result.controls} "
            f"in {result.measure}"
        )
        finding += f": {listing(below)}." if below else "."
        if len(below) < len(result.comparisons):
            finding += " That does not show that the others are unimpaired."
        return [finding]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        result = self.result
        caption = "Each person, with their group's mean."
        return {"cases": Drawing(caption, lambda: figures.people_by_group(result.people, [result.measure]))}


VIEW = CasesView
