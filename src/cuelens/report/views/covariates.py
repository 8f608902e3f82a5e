"""Covariates against the groups and the score."""

from cuelens.analyses.covariates import Covariates
from cuelens.analyses.effect import Kind
from cuelens.errors import listing
from cuelens.report import figures
from cuelens.report.view import Drawing, View
from cuelens.stats.inference import ALPHA

_MOST_PANELS = 12


class CovariatesView(View[Covariates]):
    title = "Covariates"
    shown = ("group_tests", "score_tests", "means")

    def findings(self) -> list[str]:
        differences = [effect for effect in self.result.group_effects if effect.kind is not Kind.EQUIVALENCE]
        unmatched = dict.fromkeys(effect.measure for effect in differences if effect.test.p < ALPHA)
        # Where there are groups, a covariate that only marks them must not be said to go with the score.
        within_groups = [effect for effect in self.result.score_effects if effect.adjusted]
        related = [effect.term for effect in within_groups or self.result.score_effects if effect.test.p < ALPHA]

        claims = []
        if unmatched:
            claims.append(f"the groups differ in {listing(unmatched)}")
        if related:
            where = "within the groups " if within_groups else ""
            claims.append(f"{where}the score goes with {listing(related)}")
        if not claims:
            return [
                "The data leave open whether the groups differ in a covariate, and whether one goes with the score."
            ]
        return [f"Without correction for the number of tests, {claim}." for claim in claims]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        titles = {name: name for name in self.result.means["covariate"].unique()[:_MOST_PANELS]}
        if not titles:
            return {}
        labels = ("Covariate", "Score S")
        drawing = Drawing(
            "Each person's score against their covariates.",
            lambda: figures.scatter_by_group(self.result.people, "covariate", titles, "value", "score", labels),
        )
        return {"covariates": drawing}


VIEW = CovariatesView
