import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import GROUPS, grid_nll

import cuelens as cl


def grid_posterior(group):
    """By integration: a table of populations with their mean, SD and probability, and each person's mean rate."""
    edges = special.expit(np.linspace(-12, 6, 601))
    rates = edges[1:] + edges[:-1]
    nll = np.array([grid_nll(trials, rates, [1])[:, 0] for _, trials in group.trials.groupby("participant")])
    likelihoods = np.exp(nll.min(axis=1, keepdims=True) - nll)

    logit_mean, log_spread = np.reshape(np.meshgrid(np.linspace(-4.5, 1, 200), np.linspace(-3, 1, 20)), (2, -1))
    mean = special.expit(logit_mean)
    a = np.exp(-2 * log_spread) / (1 - mean)
    b = np.exp(-2 * log_spread) / mean
    masses = np.diff(stats.beta.cdf(edges, a[:, None], b[:, None]))
    evidence = masses @ likelihoods.T
    prior = stats.norm.pdf(logit_mean, special.logit(0.1), 1.5) * stats.norm.pdf(log_spread, np.log(0.7), 0.8)
    posterior = prior * evidence.prod(axis=1)
    posterior /= posterior.sum()

    populations = pd.DataFrame({"mean": 2 * mean, "sd": 2 * stats.beta.std(a, b), "probability": posterior})
    weights = (posterior[:, None] / np.maximum(evidence, 1e-300)).T @ masses * likelihoods
    ends = np.array([np.interp([0.025, 0.975], row.cumsum(), 2 * edges[1:]) for row in weights])
    return populations, pd.DataFrame({"rate": weights @ rates, "rate_low": ends[:, 0], "rate_high": ends[:, 1]})


def central_interval(values, weights):
    return np.quantile(values, [0.025, 0.975], weights=weights, method="inverted_cdf")


@pytest.fixture(scope="module")
def on_a_grid(study):
    return {group: grid_posterior(study.select(group=group)) for group in study.groups}


@pytest.fixture(scope="module")
def pooled(study):
    return cl.fit_hierarchical(study)


@pytest.mark.parametrize("group", ["control", "patient"])
def test_the_posterior_is_that_of_integration_on_a_grid(study, pooled, on_a_grid, group):
    populations, people = on_a_grid[group]
    row = pooled.groups.set_index("group").loc[group]
    assert row["mean"] == pytest.approx(populations["probability"] @ populations["mean"], abs=0.004)
    assert row["sd"] == pytest.approx(populations["probability"] @ populations["sd"], abs=0.004)
    interval = central_interval(populations["mean"], populations["probability"])
    assert [row["low"], row["high"]] == pytest.approx(interval, rel=0.06)  # points are sparse in the far tails

    estimates = pooled.estimates[study.sessions["group"] == group]
    assert estimates["rate"].to_numpy() == pytest.approx(people["rate"].to_numpy(), abs=0.004)
    assert estimates[list(people)].to_numpy() == pytest.approx(people.to_numpy(), rel=0.03)


def test_a_difference_is_the_first_groups_posterior_less_the_seconds(pooled, on_a_grid):
    control, patient = (on_a_grid[group][0].groupby("mean")["probability"].sum() for group in ("control", "patient"))
    gaps = np.subtract.outer(control.index.to_numpy(), patient.index.to_numpy()).ravel()
    weights = np.outer(control, patient).ravel()
    row = pooled.differences.iloc[0]
    assert (row["first"], row["second"]) == ("control", "patient")
    assert row["difference"] == pytest.approx(weights @ gaps, abs=0.004)
    assert [row["low"], row["high"]] == pytest.approx(central_interval(gaps, weights), abs=0.01)
    assert row["p_first_higher"] == pytest.approx(weights @ (gaps > 0), abs=0.01)


def test_intervals_cover_the_truth_and_pooling_beats_individual_fits():
    rng = np.random.default_rng(0)
    covered = []
    pooled_errors = []
    single_errors = []
    for seed, people in enumerate([25] * 4 + [110] * 6):
        mean_rate = rng.uniform(0.15, 0.4)
        traits = {"rate": (mean_rate, mean_rate * rng.uniform(0.4, 0.9)), "scaling": (1.2, rng.uniform(0.3, 0.8))}
        study = cl.simulate("delta", people, seed=seed, **traits)
        truth = study.truth[list(traits)]
        pooled = cl.fit_hierarchical(study, scaling="individual").estimates
        single = cl.fit(study, scaling="individual").estimates
        covered += [truth[name].between(pooled[f"{name}_low"], pooled[f"{name}_high"]) for name in traits]
        pooled_errors.append(((pooled[list(traits)] - truth) ** 2).mean())
        single_errors.append(((single[list(traits)] - truth) ** 2).mean())
    assert 0.93 <= np.concatenate(covered).mean() <= 0.97
    assert (np.mean(pooled_errors, axis=0) < np.mean(single_errors, axis=0) / 2).all()


def test_a_planted_difference_between_groups_is_found():
    pooled = cl.fit_hierarchical(cl.simulate("delta", 30, groups=GROUPS, seed=1))
    difference = pooled.differences.iloc[0]
    assert 0 < difference["low"] < 0.25 < difference["high"]
    assert list(pooled.groups["sd"]) == pytest.approx([0.15, 0.05], rel=0.4)


def test_repeated_sessions_do_not_narrow_a_groups_interval(study):
    twice = cl.read(pd.concat([study.trials, study.trials.assign(session=2)]))
    once, again = (cl.fit_hierarchical(each).groups[["low", "high"]].to_numpy() for each in (study, twice))
    assert again == pytest.approx(once, abs=0.005)


def test_a_group_of_guessers_leaves_the_rate_unknown_when_the_scaling_is_free():
    for seed in range(3):
        rate = cl.fit_hierarchical(cl.simulate("random", 9, seed=seed), scaling="individual").groups.iloc[0]
        assert rate["high"] > 20 * rate["low"]
