import pytest

import cuelens as cl


def test_a_longer_session_recovers_parameters_models_and_switches_better():
    short, long = (cl.recover("delta", 100, trials=trials, models=["patterns", "switching"]) for trials in (50, 600))
    assert (long.parameters["correlation"] > short.parameters["correlation"] + 0.1).all()
    assert long.parameters["coverage"].between(0.87, 1).all()
    assert long.models.set_index("true").to_numpy().diagonal().min() > 0.85 > short.models["delta"][0]
    assert long.switches["within_2"][1] > 2 * long.switches["within_2"][0] - 0.2


def test_rate_and_scaling_trade_off_on_a_users_own_task(clinic):
    found = cl.recover("delta", 100, task=clinic, trials=200, scaling=(1.2, 0.4))
    assert found.tradeoffs["correlation"][0] < -0.5
    assert found.strategies.set_index("true").sum(axis=1).to_numpy() == pytest.approx(1)
    errors = found.parameters.pivot(index="parameter", columns="method", values="rmse")
    assert (errors["pooled"] < errors["individual"]).all()
