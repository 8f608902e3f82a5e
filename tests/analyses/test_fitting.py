import numpy as np
import pandas as pd
import pytest
from support import grid_nll

import cuelens as cl

RATES, SCALINGS = 2 * np.linspace(0, 1, 201) ** 2, 20 * np.linspace(0, 1, 121) ** 2


@pytest.fixture(scope="module")
def grids(study):
    return np.array(
        [grid_nll(trials, RATES, np.append(SCALINGS, 1)) for _, trials in study.trials.groupby("participant")]
    )


def test_nobodys_fit_is_worse_than_a_dense_grids(study, grids):
    gaps = cl.fit(study, rate="individual", scaling="individual").estimates["nll"] - grids.min(axis=(1, 2))
    assert gaps.between(-0.05, 0.001).all()


def test_each_mixture_of_levels_reaches_its_optimum(study, grids):
    groups = np.split(grids, [8])
    expected = {
        ("shared", 1): grids[..., -1].sum(axis=0).min(),
        ("group", 1): sum(own[..., -1].sum(axis=0).min() for own in groups),
        ("shared", "shared"): grids.sum(axis=0).min(),
        ("shared", "individual"): grids.min(axis=2).sum(axis=0).min(),
        ("individual", "shared"): grids.min(axis=1).sum(axis=0).min(),
        ("individual", "group"): sum(own.min(axis=1).sum(axis=0).min() for own in groups),
        ("group", "shared"): sum(own.sum(axis=0).min(axis=0) for own in groups).min(),
    }
    for (rate, scaling), nll in expected.items():
        assert nll - 0.5 < cl.fit(study, rate=rate, scaling=scaling).nll < nll + 0.001, (rate, scaling)


def test_a_profile_interval_ends_where_the_likelihood_has_fallen_by_1_92(study, grids):
    estimates = cl.fit(study, scaling="individual", intervals=True).estimates
    for row, profile in zip(estimates.itertuples(), grids.min(axis=2)):
        inside = RATES[profile <= row.nll + 1.9207]
        assert np.sqrt([row.rate_low, row.rate_high]) == pytest.approx(np.sqrt([inside.min(), inside.max()]), abs=0.02)


def test_five_parameters_are_recovered_from_a_long_session():
    truth = {"rate": 0.3, "belief": 1.0, "habit": 0.6, "recency": 0.8, "repetition": -0.3}
    found = cl.fit(cl.simulate("habit", 1, trials=8000, seed=3, **truth), "habit").estimates.iloc[0]
    assert {name: found[name] for name in truth} == pytest.approx(truth, abs=0.15)


def test_a_fit_is_the_same_on_every_run_and_alone_or_with_others(study):
    everyone = cl.fit(study, scaling="individual").estimates
    pd.testing.assert_frame_equal(everyone, cl.fit(study, scaling="individual").estimates, check_exact=True)
    assert cl.fit(study.select("sim03"), scaling="individual").estimates["rate"][0] == pytest.approx(
        everyone["rate"][2]
    )


def test_estimates_at_a_bound_or_without_data_are_flagged(ragged, study):
    silent = cl.fit(ragged).estimates.query("participant == 'sim02'")
    assert silent["rate"].isna().all() and not silent["identified"].any()
    assert cl.fit(study, bounds={"rate": (0, 0.01)}).estimates["at_bound"].sum() >= 12
    assert not cl.fit(study, scaling=0).estimates["identified"].any()


def test_prediction_errors_are_the_outcome_less_the_prediction(ragged):
    trials = cl.fit(ragged, rate=0.3).trials
    outcome = ragged.trials["outcome"].map({"sun": 0.0, "rain": 1.0})
    assert trials["prediction_error"].to_numpy() == pytest.approx(
        (outcome - trials["prediction"]).to_numpy(), nan_ok=True
    )


def test_one_group_has_no_rows_by_group(study):
    found = cl.compare(study.select(group="control"))
    assert len(found.models) == 14 and "one group" in found.notes[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rat": 1}, "Did you mean 'rate'"),
        ({"rate": "indivdual"}, "Did you mean"),
        ({"rate": -1}, "from 0"),
        ({"learner": "detla"}, "'delta'"),
        ({"bounds": {"rate": (1, 1)}}, "low <"),
    ],
)
def test_a_mistaken_option_is_refused(study, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.fit(study, **options)


@pytest.mark.parametrize("analysis", [cl.fit, cl.fit_hierarchical])
@pytest.mark.parametrize("learner", ["habit", "switching"])
def test_a_scaling_that_a_learners_own_parameters_hold_cannot_be_fitted(study, analysis, learner):
    with pytest.raises(cl.InputError, match="Leave scaling out"):
        analysis(study, learner, scaling="individual")
