import numpy as np
import pandas as pd
import pytest
from scipy import special, stats
from support import GROUPS, grid_nll

import cuelens as cl


def test_the_posterior_is_that_of_integration_on_a_grid(study):
    controls = study.select(group="control")
    edges = special.expit(np.linspace(-12, 6, 601))
    rates = edges[1:] + edges[:-1]
    likelihoods = np.exp(
        [
            -(own := grid_nll(trials, rates, [1])[:, 0]) + own.min()
            for _, trials in controls.trials.groupby("participant")
        ]
    )
    logit, spread = (each.ravel() for each in np.meshgrid(np.linspace(-4, 1, 60), np.linspace(-3, 1, 50)))
    mean = special.expit(logit)
    mass = np.diff(
        stats.beta.cdf(edges, *(np.exp(-2 * spread[:, None]) / share[:, None] for share in (1 - mean, mean)))
    )
    evidence = mass @ likelihoods.T
    posterior = (
        evidence.prod(axis=1)
        * stats.norm.pdf(logit, special.logit(0.1), 1.5)
        * stats.norm.pdf(spread, np.log(0.7), 0.8)
    )
    posterior /= posterior.sum()

    found = cl.fit_hierarchical(controls)
    assert found.groups["mean"][0] == pytest.approx(2 * posterior @ mean, abs=0.004)
    assert found.estimates["rate"].to_numpy() == pytest.approx(
        posterior @ (mass @ (likelihoods * rates).T / np.maximum(evidence, 1e-300)), abs=0.004
    )


def test_intervals_cover_the_truth_and_pooling_beats_individual_fits():
    rng, errors, covered = np.random.default_rng(0), [], []
    for seed, people in enumerate([25] * 4 + [110] * 6):
        traits = {
            "rate": (mean := rng.uniform(0.15, 0.4), mean * rng.uniform(0.4, 0.9)),
            "scaling": (1.2, rng.uniform(0.3, 0.8)),
        }
        study = cl.simulate("delta", people, seed=seed, **traits)
        pooled, single = (
            cl.fit_hierarchical(study, scaling="individual").estimates,
            cl.fit(study, scaling="individual").estimates,
        )
        covered += [study.truth[name].between(pooled[f"{name}_low"], pooled[f"{name}_high"]) for name in traits]
        errors.append([((table[list(traits)] - study.truth[list(traits)]) ** 2).mean() for table in (pooled, single)])
    assert 0.93 <= np.concatenate(covered).mean() <= 0.97
    pooled, single = np.mean(errors, axis=0)
    assert (pooled < single / 2).all()


def test_a_planted_difference_between_groups_is_found():
    found = cl.fit_hierarchical(cl.simulate("delta", 30, groups=GROUPS, seed=1))
    difference = found.differences.iloc[0]
    assert 0 < difference["low"] < 0.25 < difference["high"]
    assert list(found.groups["sd"]) == pytest.approx([0.15, 0.05], rel=0.4)


def test_repeated_sessions_do_not_narrow_a_groups_interval(study):
    twice = cl.read(pd.concat([study.trials, study.trials.assign(session=2)]))
    once, again = (cl.fit_hierarchical(each).groups[["low", "high"]].to_numpy() for each in (study, twice))
    assert again == pytest.approx(once, abs=0.005)


def test_a_group_of_guessers_leaves_the_rate_unknown_when_the_scaling_is_free():
    for seed in range(3):
        rate = cl.fit_hierarchical(cl.simulate("random", 9, seed=seed), scaling="individual").groups.iloc[0]
        assert rate["high"] > 20 * rate["low"]
