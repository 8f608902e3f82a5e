import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit
from support import CARDS, delta_chances

import cuelens as cl

SIGNALS = {"ideal": "outcome", "utilization": "response"}


@pytest.mark.parametrize(("source", "signal"), SIGNALS.items())
def test_weights_are_the_delta_rule_run_on_the_outcomes_or_the_responses(ragged, source, signal):
    session = "participant == 'sim06' and session == 2"
    trials = ragged.trials.query(session)
    weights = cl.trace_weights(ragged).weights.query(session)[source].to_numpy().reshape(-1, 4)
    p_rain = expit((weights * trials[CARDS].to_numpy()).sum(axis=1))
    assert p_rain == pytest.approx(delta_chances(trials.assign(outcome=trials[signal]), 0.5))


def test_a_correlation_is_pearsons_between_a_cards_two_weights(study):
    traced = cl.trace_weights(study)
    by_card = traced.weights.groupby(["participant", "card"])
    expected = [np.corrcoef(rows["utilization"], rows["ideal"])[0, 1] for _, rows in by_card]
    assert traced.correlations["r"].to_numpy() == pytest.approx(expected)


def test_coin_flippers_correlate_significantly_one_time_in_twenty_but_mostly_as_published():
    flippers = cl.simulate("random", 200, seed=1)
    by_default = cl.trace_weights(flippers).correlations
    as_published = cl.trace_weights(flippers, as_published=True).correlations
    assert by_default["significant"].mean() == pytest.approx(0.05, abs=0.02)
    assert as_published["significant"].mean() == pytest.approx(2 / 3, abs=0.08)


@pytest.mark.parametrize(("source", "signal"), SIGNALS.items())
def test_a_rolling_regression_is_the_penalised_logistic_fit_of_its_window(ragged, source, signal):
    session = "participant == 'sim06' and session == 1"
    window = ragged.trials.query(f"{session} and 60 < trial <= 90").dropna(subset=signal)
    cards = window[CARDS].to_numpy()
    side = np.where(window[signal] == "rain", 1, -1)

    def penalised_loss(weights):
        return np.logaddexp(0, -side * (cards @ weights)).sum() + 0.125 * weights @ weights

    expected = minimize(penalised_loss, np.zeros(4), tol=1e-9).x
    weights = cl.rolling_regression(ragged, window=30).weights.query(f"{session} and trial == 90")
    assert weights[source].to_numpy() == pytest.approx(expected, abs=1e-4)
