"""Which parameter values make a learner answer most like each person?"""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from cuelens.analyses.design import Bounds, Design
from cuelens.analyses.result import Result
from cuelens.analyses.wording import groups_in_words
from cuelens.data.arrays import MISSING
from cuelens.data.study import Study
from cuelens.errors import InputError, check_choice, check_number, listing
from cuelens.inference.engine import Engine
from cuelens.inference.maximum_likelihood import LEVELS, Estimation
from cuelens.models.catalogue import find_learner
from cuelens.models.learner import Learner, Parameter
from cuelens.report import figures
from cuelens.report.view import Drawing
from cuelens.stats.inference import tabulate

Ranges = Mapping[str, tuple[float, float]] | None


class Fit(Result):
    estimates: pd.DataFrame
    nll: float
    parameters: int  # how many values were estimated
    bic: float
    design: Design
    estimation: Estimation
    title = "Fitted learner"
    shown = ("tests", "estimates")

    @property
    def learner(self) -> Learner:
        return self.estimation.engine.learner

    @property
    def values(self) -> np.ndarray:
        """Sessions × parameters. A session without responses has typical values."""
        typical = {name: each.centre for name, each in self.learner.ranges.items()}
        return self.estimates[list(typical)].fillna(typical).to_numpy()

    @property
    def individual(self) -> list[str]:
        return [name for name, mode in zip(self.learner.ranges, self.estimation.modes) if mode == "individual"]

    @cached_property
    def trials(self) -> pd.DataFrame:
        """In-sample regressors. `prediction` is the learner's probability of the second outcome, before scaling."""
        study, values = self.design.study, self.values
        arrays = study.arrays
        log_odds, weights = self.estimation.engine.trace(arrays, values)
        unknown = self.estimates[list(self.learner.ranges)].isna().any(axis=1).to_numpy()[arrays.session_of_row]
        log_odds[unknown], weights[unknown] = np.nan, np.nan
        prediction, choice = expit(log_odds), expit(values[arrays.session_of_row, -1] * log_odds)
        return study.trial_table(
            prediction=prediction,
            prediction_error=np.where(arrays.outcome == MISSING, np.nan, arrays.outcome - prediction),
            p_second=choice,
            p_response=np.where(arrays.answered, np.where(arrays.response == 1, choice, 1 - choice), np.nan),
            **{f"weight{card}": column for card, column in enumerate(weights.T, 1)},
        )

    @cached_property
    def tests(self) -> pd.DataFrame:
        return tabulate(
            test for name in self.individual for test in self.design.compare(name, self.estimates[name], ranks=True)
        )

    def findings(self) -> list[str]:
        lines = [
            line
            for name in self.individual
            for line in groups_in_words(self.design, f"the fitted {name}", self.estimates[name], self.tests, name)
        ]
        by_group = self.design.study.with_groups(self.estimates).groupby("group")[list(self.learner.ranges)].first()
        for name, mode in zip(self.learner.ranges, self.estimation.modes):
            own = [
                f"{value:.3g}" + f" for {group}" * (mode == "group") for group, value in by_group[name].dropna().items()
            ]
            lines += [f"The fitted {name} is {listing(dict.fromkeys(own))}."] * (mode in LEVELS[:2])
        flagged = self.estimates["at_bound"].sum(), (~self.estimates["identified"]).sum()
        summary = (
            f"The {self.learner.name} learner fits with −log L = {self.nll:.2f} and BIC = {self.bic:.2f} "
            f"({self.parameters:,} parameters)."
        )
        return [*lines, summary + " Sessions with an estimate at a bound: {:,}; not identified: {:,}.".format(*flagged)]

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        table, names = self.design.study.with_groups(self.estimates), self.individual or ["nll"]
        return {
            "estimates": Drawing(
                "The estimates of each session, with each group's mean.", lambda: figures.people_by_group(table, names)
            )
        }


def fit(
    study: Study,
    learner: str | Learner = "delta",
    *,
    bounds: Ranges = None,
    intervals: bool = False,
    within: str | None = None,
    equivalence: Bounds = None,
    as_published: bool = False,
    **parameters: float | str,
) -> Fit:
    """Fit a learner by maximum likelihood, searching globally.

    A parameter is a number (fixed), "shared", "group" or "individual" (one value for each session). Left out,
    `scaling` is 1 and the others are individual. `intervals` adds 95% profile-likelihood intervals.
    """
    model = find_learner(learner)
    design = Design.of(study, within, equivalence, as_published, list(model.ranges))
    modes, limits = parameter_modes(model, parameters), parameter_bounds(model, bounds)
    answers = study.arrays.response_counts
    estimation = Estimation(
        Engine(model, study.task, as_published), study.arrays, study.group_of_session, modes, limits
    )
    values, nll, _ = found = estimation.solve()
    if not np.isfinite(nll).all():
        raise InputError(f"The learner {model.name!r} predicted NaN or infinity. Check its functions and its bounds.")

    columns: dict[str, Any] = dict(zip(model.ranges, values.T))
    count = 0
    for parameter in estimation.free:
        name, unit = list(model.ranges)[parameter], estimation.units[LEVELS.index(str(modes[parameter]))]
        informed = np.bincount(unit, answers) > 0
        count += informed.sum()
        ends = (
            dict(zip((f"{name}_low", f"{name}_high"), estimation.interval(parameter, values, nll).T))
            if intervals
            else {}
        )
        columns |= {
            label: np.where(informed[unit], column, np.nan) for label, column in ({name: columns[name]} | ends).items()
        }
    flags = {"at_bound": estimation.at_bound(values) & (answers > 0), "identified": estimation.identified(found)}
    bic = 2 * nll.sum() + count * np.log(answers.sum())
    return Fit(
        study.table(**columns, nll=nll, **flags),
        float(nll.sum()),
        int(count),
        float(bic),
        design,
        estimation,
        notes=design.notes,
    )


def parameter_modes(learner: Learner, given: Mapping[str, Any]) -> tuple[float | str, ...]:
    for name, mode in given.items():
        check_choice(f"parameter of {learner.name}", name, learner.ranges)
        if isinstance(mode, str):
            check_choice(f"level of {name}", mode, LEVELS)
        else:
            learner.check_value(name, mode)
    return tuple(mode if isinstance(mode, str) else float(mode) for mode in with_defaults(learner, given).values())


def with_defaults(learner: Learner, given: Mapping[str, Any]) -> dict[str, Any]:
    return {name: given.get(name, 1 if name == "scaling" else "individual") for name in learner.ranges}


def parameter_bounds(learner: Learner, bounds: Ranges) -> np.ndarray:
    """Parameters × (low, high)."""
    ranges = learner.ranges
    if not isinstance(bounds or {}, Mapping):
        raise InputError(f'Give bounds by name, as in {{"rate": (0, 1)}}, not as {bounds!r}.')
    for name, pair in dict(bounds or {}).items():
        check_choice(f"parameter of {learner.name}", name, ranges)
        if np.shape(pair) != (2,):
            raise InputError(f"The bounds of {name} must be (low, high), not {pair!r}.")
        low, high = (learner.check_value(name, end) for end in pair)
        ranges[name] = Parameter(low, check_number(f"The upper bound of {name}", high, low, 1e9))
    return np.array([[each.low, each.high] for each in ranges.values()], float)
