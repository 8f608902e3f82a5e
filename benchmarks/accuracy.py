"""How often the answers are right, in simulations whose truth is known, and on the amnesia study."""

import numpy as np
import pandas as pd

import cuelens as cl
from benchmarks.measure import AMNESIA, header, row
from cuelens.inference import strategy_chain
from cuelens.models.catalogue import LEARNERS
from cuelens.models.strategies import derive_strategies
from cuelens.planning.switch_recovery import switching_series


def show(table):
    header(*table)
    for cells in table.round(3).itertuples(index=False):
        row(*cells)
    print()


def false_alarms_at_95_percent_detection():
    task = cl.load_task()
    answers, (arrays, at, _) = (
        derive_strategies(task).answers,
        switching_series(task, 96, 0.025, 60_000, np.random.default_rng(1)),
    )
    one_group = strategy_chain.Sharing.within(np.zeros(arrays.n_sessions, int))
    chain = strategy_chain.estimate(arrays, answers, strategy_chain.first_guess(arrays, answers), one_group)
    p = strategy_chain.smooth(arrays, answers, chain).p_switch
    return np.mean(p[at == 0] >= np.quantile(p[at > 0], 0.05))


def pooling(studies=300):
    """Two groups of 12, with populations that differ from study to study and owe nothing to the priors."""
    rng, rows = np.random.default_rng(2), []
    for seed in range(studies):
        groups = {
            group: {
                "rate": (mean := rng.uniform(0.1, 0.5), mean * rng.uniform(0.3, 0.9)),
                "scaling": (rng.uniform(0.7, 1.8), rng.uniform(0.2, 0.6)),
            }
            for group in "ab"
        }
        study = cl.simulate("delta", 12, groups=groups, seed=seed)
        pooled, single = (
            cl.fit_hierarchical(study, scaling="individual"),
            cl.fit(study, scaling="individual", intervals=True),
        )
        for name in ("rate", "scaling"):
            truth, means = study.truth[name], np.array([own[name][0] for own in groups.values()])
            for method, table in {"a person, pooled": pooled.estimates, "a person, alone": single.estimates}.items():
                rows.append(
                    (
                        name,
                        method,
                        truth.between(table[f"{name}_low"], table[f"{name}_high"]).mean(),
                        ((table[name] - truth) ** 2).mean(),
                    )
                )
            for method, table, column, true in [
                ("a group's mean", pooled.groups, "mean", means),
                ("their difference", pooled.differences, "difference", means[0] - means[1]),
            ]:
                own = table[table["parameter"] == name]
                rows.append(
                    (
                        name,
                        method,
                        ((own["low"] <= true) & (true <= own["high"])).mean(),
                        ((own[column] - true) ** 2).mean(),
                    )
                )
    table = (
        pd.DataFrame(rows, columns=["parameter", "estimate", "coverage", "rmse"])
        .groupby(["parameter", "estimate"], sort=False)
        .mean()
    )
    return table.assign(rmse=np.sqrt(table["rmse"])).reset_index()


def run():
    if AMNESIA.exists():
        found = cl.cross_validate(cl.read(AMNESIA))
        show(found.models[["model", "log_loss", "best_for", "protected_exceedance"]])
        show(found.people["verdict"].value_counts().reset_index())
    show(cl.monte_carlo(seed=1).switches[["method", "detected", "false_alarms", "within_2", "within_5"]])
    print(f"False alarms where p_switch detects 95%: {false_alarms_at_95_percent_detection():.1%}\n")
    show(cl.recover("delta", 200, models=LEARNERS, seed=1).verdicts)
    show(pooling())
