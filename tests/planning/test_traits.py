"""Means and SDs at the edge of what can be drawn, through each function that takes them."""

import numpy as np
import pandas as pd
import pytest

import cuelens as cl

SMALL = {"trials": 40, "seed": 1}


def simulate(rate):
    return cl.simulate("delta", 5, rate=rate, **SMALL)


def power(rate):
    return cl.power(groups={"a": {"rate": rate}, "b": {"rate": 0.5}}, sizes=[4], runs=20, **SMALL)


def recover(rate):
    return cl.recover("delta", 6, models=["patterns"], rate=rate, scaling=(1, 0.3), **SMALL)


@pytest.mark.parametrize("mean", [0, 0.2, 2])
@pytest.mark.parametrize("sd", [5e-324, 1e-200, 1e-160, 1e-17])
def test_an_sd_that_is_lost_in_rounding_is_no_sd(mean, sd):
    pd.testing.assert_frame_equal(simulate((mean, sd)).trials, simulate(mean).trials)
    assert list(simulate((mean, sd)).truth["rate"]) == [mean] * 5
    assert repr(power((mean, sd))) == repr(power(mean))
    assert list(recover((mean, sd)).traits["rate"]) == [mean, 0]


def test_such_an_sd_leaves_nothing_to_recover():
    with pytest.raises(cl.InputError, match="No parameter varies"):
        cl.recover("delta", rate=(0.2, 1e-200))


@pytest.mark.parametrize("sd", [1e-12, 1e-6, 0.59])
def test_every_other_sd_that_the_bounds_allow_is_drawn_as_given(sd):
    rates = cl.simulate("delta", 20_000, trials=1, rate=(0.2, sd)).truth["rate"]
    assert rates.std() == pytest.approx(sd, rel=0.05, abs=0)
    assert rates.mean() == pytest.approx(0.2, abs=0.05 * sd)


@pytest.mark.parametrize("mean", np.linspace(0.1, 1.9, 19))
def test_the_largest_sd_puts_everyone_on_a_bound_or_is_refused(mean):
    """Whichever way it is rounded. The limit is that of Bhatia and Davis."""
    try:
        rates = simulate((mean, np.sqrt(mean * (2 - mean)))).truth["rate"]
    except cl.InputError as error:
        assert "Lower the SD" in str(error)
    else:
        assert set(rates) <= {0, 2}


@pytest.mark.parametrize("call", [simulate, power, recover])
@pytest.mark.parametrize(
    ("rate", "remedy"),
    [
        ((0, 0.1), "Move the mean"),
        ((2, 1e-9), "Move the mean"),
        ((3, 0.1), "Move the mean"),
        ((0.2, 0.61), "Lower the SD"),
        ((0.2, 1e9), "Lower the SD"),
        ((0.2, 1e200), "The SD of rate must be"),
        ((0.2, np.inf), "The SD of rate must be"),
        ((0.2, np.nan), "The SD of rate must be"),
    ],
)
def test_an_impossible_spread_is_refused_with_its_remedy(call, rate, remedy):
    with pytest.raises(cl.InputError, match=remedy):
        call(rate)


def test_recovery_says_so_where_there_is_no_correlation_to_give():
    # With a rate of 0 nothing is learned, so the scaling has nothing to scale and everyone gets one estimate.
    recovery = recover(0)
    assert recovery.estimates.query("method == 'individual'")["fitted"].nunique() == 1
    assert "the same for everyone" in recovery.findings()[0]
    assert "nan" not in " ".join(recovery.findings())


def test_the_command_takes_a_tiny_sd(run):
    status, _ = run("simulate", "--set", "rate=0.2,1e-200", "--participants", 2)
    assert status == 0
    assert len(pd.read_csv("simulated.csv")) == 400
