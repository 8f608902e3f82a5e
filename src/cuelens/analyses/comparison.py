"""Which of Speekenbrink et al.'s models fits best?"""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from cuelens import progress
from cuelens.analyses.design import Design
from cuelens.analyses.fitting import fit, with_defaults
from cuelens.analyses.result import Result
from cuelens.data.study import Study
from cuelens.errors import InputError, NotEnoughData, as_names
from cuelens.inference.maximum_likelihood import LEVELS
from cuelens.models.associative import FIXED_RATES
from cuelens.models.catalogue import find_learner
from cuelens.models.learner import Learner
from cuelens.report import figures
from cuelens.report.view import Drawing

Model = tuple[str | Learner, Mapping[str, Any]]
_SCALINGS = (1, "individual")
TABLE_4: list[Model] = [
    *(
        (name, {"rate": rate, "scaling": scaling})
        for name in FIXED_RATES
        for rate in (FIXED_RATES[name], *LEVELS)
        for scaling in _SCALINGS
    ),
    *(("bayes", {"scaling": scaling}) for scaling in _SCALINGS),
]


class Comparison(Result):
    models: pd.DataFrame
    chance_nll: float  # of flipping a coin
    title = "Model comparison"
    shown = ("ranking",)

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """The models and the coin flip, best first."""
        settings = self.models.drop(columns=["learner", "parameters", "nll", "bic"]).to_dict("records")
        names = [
            ", ".join([name, *(f"{k} {v}" for k, v in own.items() if pd.notna(v))])
            for name, own in zip(self.models["learner"], settings)
        ]
        coin = pd.DataFrame(
            {"model": ["coin flip"], "parameters": 0, "nll": self.chance_nll, "bic": 2 * self.chance_nll}
        )
        table = pd.concat([self.models.assign(model=names)[list(coin)], coin]).sort_values(
            "bic", kind="stable", ignore_index=True
        )
        return table.assign(bic_above_best=table["bic"] - table["bic"].min())

    def findings(self) -> list[str]:
        best, second = self.ranking.head(2).itertuples()
        against = f" and {2 * self.chance_nll - best.bic:,.1f} below a coin flip's" * (
            "coin flip" not in (best.model, second.model)
        )
        return [
            f"The best model by BIC is “{best.model}”. "
            f"Its BIC is {second.bic_above_best:,.1f} below that of “{second.model}”{against}."
        ]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        caption = "How far each model's BIC lies above the best. Lower is better."
        return {
            "model_comparison": Drawing(
                caption, lambda: figures.ranked_models(self.ranking, "bic_above_best", "BIC above the best")
            )
        }


def compare(
    study: Study, models: Iterable[Model | str | Learner] | None = None, *, as_published: bool = False
) -> Comparison:
    """Fit several models: by default the 18 of Table 4, otherwise learners or (learner, parameters) pairs."""
    notes, rows = list(Design.of(study, as_published=as_published).notes), []
    chosen = as_names(TABLE_4 if models is None else models)
    for done, model in enumerate(chosen):
        progress.announce("comparing models", done, len(chosen))
        name, given = model if isinstance(model, tuple) and len(model) == 2 else (model, {})
        if not isinstance(given, Mapping):
            raise InputError(f'A model is a learner, or a pair such as ("delta", {{"rate": 0.2}}), not {model!r}.')
        learner = find_learner(name)
        if models is None and "group" in given.values() and len(study.groups) < 2:
            notes.append("The models with a rate for each group are left out, as there is one group.")
            continue
        try:
            found = fit(study, learner, as_published=as_published, **given)
        except NotEnoughData as lack:
            notes.append(f"{learner.name} is left out. {lack}")
            continue
        modes = with_defaults(learner, given)
        rows.append(
            {"learner": learner.name, **modes, "parameters": found.parameters, "nll": found.nll, "bic": found.bic}
        )
    if not rows:
        raise InputError(f"There is no model to compare. {' '.join(notes)}")
    ends = {"parameters": int, "nll": float, "bic": float}
    table = pd.DataFrame(rows, dtype=object).astype(ends)
    table = table[[*table.columns.drop(list(ends)), *ends]]
    return Comparison(table, float(study.arrays.answered.sum() * np.log(2)), notes=tuple(dict.fromkeys(notes)))
