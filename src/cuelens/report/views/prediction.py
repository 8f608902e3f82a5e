"""Predicting responses from strategies."""

import numpy as np

from cuelens.analyses.effect import select
from cuelens.analyses.prediction import Prediction
from cuelens.report import figures
from cuelens.report.view import ComparedView, Drawing
from cuelens.report.wording import claim_in_words

_RIVALS = {"last_response": "the last response to the same cards", "other_person": "another person's strategy"}


class PredictionView(ComparedView[Prediction]):
    title = "Predicting responses from strategies"

    def descriptions(self) -> dict[str, str]:
        return {"gamma": "the gamma of a strategy's predictions"}

    def findings(self) -> list[str]:
        gamma = self.result.means.set_index("predictor").at["strategy", "mean"]
        if np.isnan(gamma):
            return ["Gamma is not defined for anyone: it needs both answers, and predictions that differ."]
        sentences = [f"The strategy of the latest trials predicts the next response with a mean gamma of {gamma:.2f}."]
        for rival, description in _RIVALS.items():
            sentences += claim_in_words(
                select(self.result.comparisons, contrast=("strategy", rival)),
                claim=f"It does better than {description}",
                opposite=f"It does worse than {description}",
                question=f"it does better than {description}",
            )
        return [" ".join(sentences), *(super().findings() if self.wording.stated() else ())]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = (
            "Mean gamma between each predictor and the response, with 95% intervals. "
            "The last two rows split the strategy's."
        )
        means = self.result.means.rename(columns={"mean": "gamma"})
        return {"response_prediction": Drawing(caption, lambda: figures.intervals(means, "predictor", ["gamma"]))}


VIEW = PredictionView
