import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from support import CARDS, delta_chances

import cuelens as cl


def test_utilization_is_the_delta_rule_run_on_the_responses(ragged):
    own = ragged.trials.query("participant == 'sim06' and session == 2")
    weights = cl.trace_weights(ragged).weights.query("participant == 'sim06' and session == 2")
    for source, signal in {"ideal": "outcome", "utilization": "response"}.items():
        chances = expit((weights[source].to_numpy().reshape(-1, 4) * own[CARDS].to_numpy()).sum(axis=1))
        assert chances == pytest.approx(delta_chances(own.assign(outcome=own[signal]), 0.5))


def test_coin_flippers_correlate_significantly_one_time_in_twenty_but_mostly_as_published():
    flippers = cl.simulate("random", 200, seed=1)
    assert cl.trace_weights(flippers).correlations["significant"].mean() == pytest.approx(0.05, abs=0.02)
    assert cl.trace_weights(flippers, as_published=True).correlations["significant"].mean() == pytest.approx(
        2 / 3, abs=0.08
    )


def test_a_rolling_regression_is_the_penalised_logistic_fit_of_its_window(ragged):
    window = ragged.trials.query("participant == 'sim06' and session == 1 and 60 < trial <= 90").dropna(
        subset="response"
    )
    x, side = window[CARDS].to_numpy(), np.where(window["response"] == "rain", 1, -1)
    expected = minimize(lambda w: np.logaddexp(0, -side * (x @ w)).sum() + 0.125 * w @ w, np.zeros(4), tol=1e-9).x
    found = cl.rolling_regression(ragged, window=30).weights.query(
        "participant == 'sim06' and session == 1 and trial == 90"
    )
    assert found["utilization"].to_numpy() == pytest.approx(expected, abs=1e-4)
