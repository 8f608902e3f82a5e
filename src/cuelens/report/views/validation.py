"""Cross-validation and the verdicts."""

from cuelens.analyses.counted_trials import phases_differ
from cuelens.analyses.validation import DECISIVE, NOT_ABOVE_CHANCE, Validation
from cuelens.errors import listing
from cuelens.report import figures
from cuelens.report.caveats import on_deck_only
from cuelens.report.view import Drawing, View

_VERDICTS_IN_WORDS = {
    "gradual": "learned gradually",
    "switching": "followed distinct strategies",
    "undecided": "could be either",
    NOT_ABOVE_CHANCE: "did not score reliably above chance",
}


class ValidationView(View[Validation]):
    title = "Gradual or switching?"
    shown = ("models", "people")

    def findings(self) -> list[str]:
        models = self.result.models
        best = models.loc[models["log_loss"].idxmin()]
        commonest = models.loc[models["protected_exceedance"].idxmax()]
        counts = self.result.people["verdict"].value_counts()
        verdicts = listing(f"{counts.get(verdict, 0):,} {words}" for verdict, words in _VERDICTS_IN_WORDS.items())
        return [
            *on_deck_only(self.result.design.study, [f"Of {len(self.result.people):,} people, {verdicts}."]),
            f"The model that predicts new people best is “{best['model']}”, "
            f"with a log loss of {best['log_loss']:.3f} (chance: 0.693). "
            f"The model that fits the most people is “{commonest['model']}” with a protected probability of "
            f"{commonest['protected_exceedance']:.2f}.",
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        result = self.result
        factors = ["switching_over_gradual", "switching_over_plain"]
        # Evidence grows with the responses behind it, so groups that answered different phases are not set apart.
        evidence = result.people.assign(group="all") if phases_differ(result.design) else result.people
        return {
            "held_out_loss": Drawing(
                "The log loss of each model on people that it has not seen. Lower is better.",
                lambda: figures.ranked_models(result.models, "log_loss", "Log loss"),
            ),
            "switching_evidence": Drawing(
                "Each person's log Bayes factor for switching against the best gradual learner, "
                "and against the best plain one, which has no habits. Dotted lines mark a factor of 3.",
                lambda: figures.people_by_group(evidence, factors, (-DECISIVE, DECISIVE)),
            ),
            "predictive_checks": Drawing(
                "The observed learning curve (line), and the range of 95% of those that each model simulates (band).",
                lambda: figures.predictive_checks(result.checks),
            ),
        }


VIEW = ValidationView
