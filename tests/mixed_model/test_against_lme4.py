import json
from pathlib import Path

import numpy as np
import pytest
from mixed_model.studies import GENERATED

import cuelens as cl

LME4 = json.loads(Path(__file__).with_name("reference.json").read_text(encoding="utf-8"))
LEVELS = {"site1": "site[a]", "site2": "site[b]", "(Intercept)": "intercept"}


def in_our_words(term):
    return ":".join(LEVELS.get(part, part.removesuffix("1")) for part in term.split(":"))


def check(result, expected):
    coefficients = result.coefficients.set_index("term")
    terms = [in_our_words(term) for term in expected["term"]]
    assert sorted(coefficients.index) == sorted(terms)
    np.testing.assert_allclose(coefficients["estimate"][terms], expected["estimate"], atol=1e-4)
    np.testing.assert_allclose(coefficients["se"][terms], expected["se"], rtol=1e-3)
    sds = result.random_effects["sd"].to_numpy()
    correlations = result.random_effects.filter(like="r_").fillna(0).to_numpy()
    np.testing.assert_allclose(correlations * np.outer(sds, sds), expected["covariance"], atol=2e-4)
    assert result.fits["log_likelihood"].item() == pytest.approx(expected["log_likelihood"], abs=1e-4)
    assert result.fits["singular"].item() == expected["singular"]
    effects = result.effects[result.effects["adjusted"] == result.fits["adjusted"].item()].set_index("contrast")
    differences = effects["estimate"][expected["contrast"]]
    np.testing.assert_allclose(differences, expected["difference"], atol=2e-4)


@pytest.mark.parametrize("name", GENERATED)
def test_generated_studies(name):
    make, options = GENERATED[name]
    check(cl.mixed_model(make(), **options), LME4[name])


def test_the_amnesia_study(amnesia):
    result = cl.mixed_model(amnesia)
    check(result, LME4["amnesia"])
    assert list(result.coefficients["term"]) == ["intercept", "group", "time", "group:time"]
    assert list(result.coefficients)[:9] == ["term", "estimate", "se", "df", "t", "p", "low", "high", "phase"]
