"""What are each person's and each group's parameters, once people are allowed to inform each other?"""

from itertools import combinations

import numpy as np
import pandas as pd

from cuelens import progress
from cuelens.analyses.design import Design
from cuelens.analyses.fitting import parameter_modes
from cuelens.analyses.result import Result
from cuelens.data.study import Study
from cuelens.errors import InputError, NotEnoughData, listing
from cuelens.inference.engine import Engine
from cuelens.inference.hierarchical import effective_size, pool, weighted_quantiles
from cuelens.inference.population import Population
from cuelens.models.catalogue import find_learner
from cuelens.models.learner import Learner
from cuelens.report import figures
from cuelens.report.view import Drawing

_ENDS = np.array([0.025, 0.975])
_LEVELS = (np.arange(400) + 0.5) / 400
_FEW_POINTS = 20


class Hierarchy(Result):
    """Estimates are posterior means, and intervals are central 95% credible intervals."""

    estimates: pd.DataFrame
    groups: pd.DataFrame  # the mean of each parameter in each population, and its SD without estimation noise
    differences: pd.DataFrame  # between those means
    design: Design
    population: Population
    title = "Pooled estimates"
    shown = ("groups", "differences", "estimates")

    def findings(self) -> list[str]:
        lines = []
        for name, rows in self.groups.groupby("parameter", sort=False):
            means = (
                f"{row.mean:.2f} [{row.low:.2f}, {row.high:.2f}]" + f" for {row.group}" * (len(rows) > 1)
                for row in rows.itertuples()
            )
            line = (
                f"The {self.population.learner.name} learner's mean {name}, with its 95% interval, is {listing(means)}."
            )
            for row in self.differences[self.differences["parameter"] == name].head(6).itertuples():
                verdict = "leaves open whether they differ" if row.low <= 0 <= row.high else "excludes zero"
                line += f" For {row.first} less {row.second}, the interval [{row.low:.2f}, {row.high:.2f}] {verdict}."
            lines.append(line)
        return lines

    def drawings(self, people: list[str] | None = None) -> dict[str, Drawing]:
        sessions, remark = self.design.drawn(people)
        caption = "Each session's pooled estimates, with 95% intervals." + remark
        return {
            "pooled_estimates": Drawing(
                caption,
                lambda: figures.intervals(
                    sessions.merge(self.estimates), "label", self.population.names, suffixed=True
                ),
            )
        }


def fit_hierarchical(study: Study, learner: str | Learner = "delta", **parameters: float | str) -> Hierarchy:
    """Fit a learner with partial pooling: within each group, each parameter has a beta distribution between its bounds.

    A parameter is a number (fixed) or "individual". Left out, `scaling` is 1 and the others are individual.
    """
    design, model = Design.of(study), find_learner(learner)
    population = Population(model, parameter_modes(model, parameters))
    if {"shared", "group"} & set(population.modes) or not population.free:
        raise InputError(
            'A hierarchical fit needs each parameter to be a number or "individual", '
            'and one or more to be "individual".'
        )
    engine, arrays, person = Engine(model, study.task), study.arrays, study.person_of_session
    answered = arrays.response_counts > 0
    counts = 1 / np.maximum(np.bincount(person, answered), 1)[person]  # a person's sessions share one vote
    estimates, points = (
        np.full((arrays.n_sessions, len(population.free), 3), np.nan),
        np.full(arrays.n_sessions, np.nan),
    )
    means, rows, thin = {}, [], []
    for place, group in enumerate(study.groups):
        progress.announce("pooling estimates", place, len(study.groups))
        if not len(sessions := np.flatnonzero((study.group_of_session == place) & answered)):
            raise NotEnoughData(f"Nobody in the group {group} gave a response.")
        found = pool(engine, population, arrays.take(sessions), counts[sessions])
        values = population.values(found.places)[..., population.free]
        for session, own, weights in zip(sessions, values, found.weights):
            estimates[session] = [[weights @ each, *weighted_quantiles(each, weights, _ENDS)] for each in own.T]
        points[sessions], weights = effective_size(found.weights), found.population_weights
        thin += [group] * bool(effective_size(weights) < _FEW_POINTS or points[sessions].min() < _FEW_POINTS)
        for name, mean, sd in zip(population.names, *(each.T for each in population.moments(found.populations))):
            means[name, group] = weighted_quantiles(mean, weights, _LEVELS)
            rows.append((name, group, weights @ mean, *weighted_quantiles(mean, weights, _ENDS), weights @ sd))

    differences = []
    for name in population.names:
        for first, second in combinations(study.groups[:12], 2):
            gaps = np.subtract.outer(means[name, first], means[name, second])
            differences.append((name, first, second, gaps.mean(), *np.quantile(gaps, _ENDS), np.mean(gaps > 0)))
    columns = {
        name + end: estimates[:, place, side]
        for place, name in enumerate(population.names)
        for side, end in enumerate(("", "_low", "_high"))
    }
    note = f"Some intervals for {listing(thin)} rest on under {_FEW_POINTS} effective points, and are rough."
    return Hierarchy(
        study.table(**columns, effective_points=points),
        pd.DataFrame(rows, columns=["parameter", "group", "mean", "low", "high", "sd"]),
        pd.DataFrame(
            differences, columns=["parameter", "first", "second", "difference", "low", "high", "p_first_higher"]
        ),
        design,
        population,
        notes=(note,) * bool(thin),
    )
