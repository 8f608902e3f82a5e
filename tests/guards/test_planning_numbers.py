"""The summaries of `power`, `recover` and `monte_carlo`. The simulations behind them are tested in tests/planning."""

import numpy as np
import pandas as pd
import pytest
from guards.expected import check_table
from guards.studies import planned
from scipy import stats
from statsmodels.stats.proportion import proportion_confint

import cuelens as cl


def test_power_has_jeffreys_interval_and_the_smallest_size_that_reaches_the_target():
    result = planned(cl.power)
    table = result.table
    low, high = proportion_confint((50 * table["power"]).round(), 50, method="jeffreys")
    assert list(table["low"]) == pytest.approx(np.where(table["power"] == 0, 0, low))
    assert list(table["high"]) == pytest.approx(np.where(table["power"] == 1, 1, high))
    assert set(zip(table["n_patient"], table["n_control"], table["n"])) == {(3, 4, 7), (12, 14, 26), (20, 24, 44)}

    enough = table[table["power"] >= 0.7]
    check_table(result.smallest, enough.loc[enough.groupby(["trials", "test"])["n"].idxmin()], ["trials", "test"])
    rates = pd.DataFrame({"group": ["patient", "control"], "mean": [0.1, 0.35], "sd": [0.05, 0.15]})
    check_table(result.populations.query("parameter == 'rate'"), rates, ["group"])


def test_recovery_summarises_its_own_estimates():
    result = planned(cl.recover)
    estimates = result.estimates.eval("error = fitted - true")
    rows = []
    for (parameter, method), people in estimates.groupby(["parameter", "method"]):
        row = {"parameter": parameter, "method": method, "bias": people["error"].mean()}
        row["rmse"] = np.linalg.norm(people["error"]) / np.sqrt(20)
        row["correlation"] = stats.pearsonr(people["true"], people["fitted"]).statistic
        row["coverage"] = people.eval("low <= true <= high").mean()
        rows.append(row)
    check_table(result.parameters, pd.DataFrame(rows), ["parameter", "method"])

    errors = estimates.query("method == 'individual'").set_index("parameter")["error"]
    assert list(result.tradeoffs["correlation"]) == pytest.approx(
        [stats.spearmanr(errors["rate"], errors["scaling"])[0]]
    )


def test_each_row_of_a_confusion_table_shares_out_what_generated_it():
    recovery = planned(cl.recover)
    clusters = planned(cl.monte_carlo).clusters.query("aic_margin").drop(columns="aic_margin")
    for table in (recovery.models, recovery.strategies, clusters):
        shares = table.set_index("true")
        assert list(shares.sum(axis=1)) == pytest.approx([1] * len(shares))
        assert (shares.idxmax(axis=1) == shares.index).mean() > 0.8
    verdicts = recovery.verdicts.set_index("true")
    assert list(verdicts.sum(axis=1)) == pytest.approx([1, 1])
    assert verdicts.at["delta", "gradual"] > verdicts.at["switching", "gradual"]
    assert verdicts.at["delta", "switching"] < verdicts.at["switching", "switching"]
