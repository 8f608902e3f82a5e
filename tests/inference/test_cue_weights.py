import numpy as np
import pytest
from scipy import optimize, special
from support import CARDS

import cuelens as cl
from cuelens.inference.cue_weights import chance_correlations, rolling_weights


def scipy_ridge_logistic(trials, penalty):
    cards = trials[CARDS].to_numpy(float)
    rained = (trials["outcome"] == "rain").to_numpy()

    def gradient(weights):
        return (special.expit(cards @ weights) - rained) @ cards + penalty * weights

    return optimize.root(gradient, np.zeros(len(CARDS)), method="lm").x


@pytest.mark.parametrize(("window", "penalty"), [(50, 0.25), (2, 1e-4), (12, 1e-4), (500, 1e4)])
def test_every_window_is_scipys_ridge_logistic_regression(window, penalty):
    """Short windows separate perfectly, and some hold no outcome at all."""
    table = cl.simulate("delta", 2, trials=70, seed=1).trials
    table = table.assign(outcome=table["outcome"].mask(table["trial"].between(20, 24)))
    study = cl.read(table[~table["trial"].between(40, 43)])
    trials = study.trials
    expected = []
    for row in trials.itertuples():
        in_window = (trials["participant"] == row.participant) & trials["trial"].between(
            row.trial - window + 1, row.trial
        )
        expected.append(scipy_ridge_logistic(trials[in_window].dropna(subset="outcome"), penalty))
    assert rolling_weights(study.task, study.arrays, window, penalty) == pytest.approx(np.array(expected), abs=1e-5)


def test_chance_counts_are_those_of_a_plain_simulation_on_each_sessions_own_trials():
    table = cl.simulate("delta", 2, trials=60, missed=0.2, seed=1).trials
    study = cl.read(table.iloc[:-15])
    arrays = study.arrays
    ideal = np.random.default_rng(1).normal(size=(len(arrays.trial), 4)).cumsum(axis=0)
    r = np.array([[0.1, -0.3, 0.5, -0.7], [0.8, 0.6, -0.4, 0.2]])
    flips = np.random.default_rng(7).random((60, 30)) < 0.5

    expected = np.zeros(r.shape, int)
    for session in range(2):
        rows = arrays.rows_of(session)
        for responses in flips.T:
            weights = np.zeros(4)
            path = []
            for cards, answered, response in zip(
                study.trials[CARDS].to_numpy()[rows], arrays.answered[rows], responses
            ):
                path.append(weights)
                if answered:
                    weights = weights + 0.4 * (response - special.expit(weights @ cards)) * cards
            correlations = np.diag(np.corrcoef(np.transpose(path), ideal[rows].T), k=4)
            expected[session] += np.abs(correlations) >= np.abs(r[session])
    assert chance_correlations(study.task, arrays, 0.4, ideal, r, 30, 7).tolist() == expected.tolist()
