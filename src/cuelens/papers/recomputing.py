"""Our value for each claim of the two papers, under the claim's label. Nothing here sees the printed values."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit

from cuelens.analyses.cases import control_group
from cuelens.analyses.comparison import compare
from cuelens.analyses.fitting import fit
from cuelens.analyses.lens import trace_weights
from cuelens.analyses.performance import score
from cuelens.data.study import Study
from cuelens.data.task import Task
from cuelens.papers.monte_carlo import MonteCarlo

Values = Iterator[tuple[str, float]]
_COLUMNS = {"F": "statistic", "MSe": "mse", "p": "p"}


def speekenbrink(study: Study) -> dict[str, float]:
    """With two groups, the one that is not called control stands for the amnesic one."""
    controls = control_group(study) if len(study.groups) == 2 else None
    groups = {group: "control" if group == controls else "amnesic" for group in study.groups if controls}
    return dict([*_task(study.task), *_performance(study, groups), *_models(study, groups), *_lens(study)])


def _task(task: Task) -> Values:
    for card, (marginal, validity) in enumerate(zip(task.marginals, task.validities), 1):
        yield from {f"task: P(rain) given card {card}": marginal, f"task: validity of card {card}": validity}.items()
    chances = expit(task.patterns @ task.validities)
    hessian = (task.patterns.T * task.frequencies * chances * (1 - chances)) @ task.patterns / task.trials
    yield "task: optimal decreasing rate", 1 / np.linalg.eigvalsh(hessian).max()


def _performance(study: Study, groups: dict[str, str]) -> Values:
    found = score(study, as_published=True)
    for measure, name, unit in (("score", "score", 1), ("optimal", "percent optimal", 100)):
        for effect, words in {
            "block (linear)": "linear trend",
            "group": "group",
            "group × block (linear)": "group x linear trend",
        }.items():
            for symbol, column in _COLUMNS.items():
                yield (
                    f"{name}: {words}, {symbol}",
                    _value(found.tests, f"{measure} by block: {effect}", column) * unit ** (2 * (symbol == "MSe")),
                )
    for row in found.curve[(found.curve["measure"] == "optimal") & found.curve["group"].isin(groups)].itertuples():
        yield f"percent optimal: {groups[row.group]}, block {row.block}, mean", 100 * row.mean
        yield f"percent optimal: {groups[row.group]}, block {row.block}, SD", 100 * row.sd
    yield "percent optimal: r with the score", _value(found.tests, "score with optimal", "statistic")


def _models(study: Study, groups: dict[str, str]) -> Values:
    found = compare(study, as_published=True)
    yield from ((f"Table 4: {row.model}, -log L", row.nll) for row in found.ranking.itertuples())
    yield "coin flip: BIC", 2 * found.chance_nll
    for name, learner, parameter in (("rate", "delta", "rate"), ("Bayesian scaling", "bayes", "scaling")):
        if groups and learner in set(found.models["learner"]):
            fitted = fit(study, learner, as_published=True, scaling="individual" if parameter == "scaling" else 1)
            people = pd.Series(fitted.tester.design.by_person(fitted.estimates[parameter])).groupby(
                fitted.tester.design.group_of_person
            )
            for group, values in people:
                yield from {
                    f"{name}: {groups[group]}, mean": values.mean(),
                    f"{name}: {groups[group]}, SD": values.std(),
                }.items()
            test = fitted.tests.iloc[0]
            if test["symbol"] == "U":
                yield f"{name}: Mann-Whitney U", min(test["statistic"], people.count().prod() - test["statistic"])
                yield f"{name}: one-sided p", test["p"] / 2


def _lens(study: Study) -> Values:
    found = trace_weights(study, as_published=True)
    tests = found.tests
    for test in tests["test"]:
        yield from (
            (f"{test.replace('×', 'x')}, {symbol}", _value(tests, test, column)) for symbol, column in _COLUMNS.items()
        )
    others = tests[tests["test"] != "weights: group × card × source"]
    for measure, claim in {"weights": "largest other F with group", "utilization": "largest F with group"}.items():
        yield f"{measure}: {claim}", others.loc[others["test"].str.startswith(f"{measure}: group"), "statistic"].max()
    for card, own in found.correlations.groupby("card"):
        ranked = _value(tests, f"score with r(u, w) of card {card}", "statistic")
        values = {
            "mean": own["r"].mean(),
            "SD": own["r"].std(),
            "people significant": own["significant"].sum(),
            "rank correlation with the score": ranked,
        }
        yield from ((f"r(u, w): card {card}, {name}", value) for name, value in values.items())
    for name, column in {"Wilks' lambda": "wilks", "F": "statistic", "p": "p"}.items():
        yield f"MANOVA: {name}", _value(tests, "r(u, w): group", column)


def _value(tests: pd.DataFrame, test: str, column: str) -> float:
    return tests.loc[tests["test"] == test, column].max() if column in tests else np.nan


def meeter(simulations: MonteCarlo) -> dict[str, float]:
    identified = simulations.identification.set_index(["trials", "errors", "consistency"])["identified"]
    windows, reversions = simulations.switches.set_index("method").loc["windows"], simulations.gradual["any_reversion"]
    shares = {
        "24 trials, no errors: percent identified": identified[24, 0, 0.95],
        "24 trials, 10% errors: percent identified": identified[24, 0.1, 0.95],
        "40 trials: percent identified": identified[40, 0.025, 0.95],
        "96 trials: percent of switches detected": windows["detected"],
        "96 trials: percent false alarms": windows["false_alarms"],
        "96 trials: percent placed within 2 trials": windows["within_2"],
        "96 trials: percent more placed within 5 trials": windows["within_5"] - windows["within_2"],
        "96 trials: percent in an area of insecurity": windows["insecure_but_covered"],
        "96 trials: percent with both strategies right": windows["both_strategies"] / max(windows["detected"], 1e-9),
        "96 trials: percent spurious single fits": simulations.spurious["share"].iloc[0],
        "footnote 9: lowest percent with a reversion": reversions.min(),
        "footnote 9: highest percent with a reversion": reversions.max(),
    }
    table = simulations.clusters.query("aic_margin").drop(columns="aic_margin").set_index("true").stack()
    return {claim: 100 * share for claim, share in shares.items()} | {
        f"Table 2: {true} ascribed {found}": share for (true, found), share in table.items()
    }
