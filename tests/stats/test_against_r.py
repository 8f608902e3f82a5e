"""reference.R computes the same tests on the same formula, with afex and car."""

import json
from pathlib import Path

import numpy as np
import pytest

from cuelens.stats import anova, association, inference, means, regression

R = json.loads(Path(__file__).with_name("reference.json").read_text(encoding="utf-8"))
person, block, card = np.indices((21, 4, 3))
Y = (
    np.sin(person**2 + 3 * block * card + person * block) * (1 + block / 2)
    + np.cos(7 * person * card)
    + 0.3 * block
    + (person < 5) * card / 2
)
GROUP = np.repeat(["a", "b", "c"], [5, 7, 9])
CELLS = Y.mean(axis=2)


@pytest.mark.parametrize("kind", ["corrected", "uncorrected"])
def test_the_mixed_anova_is_afexs_type_three(kind):
    within = [anova.Factor("block", range(4)), anova.Factor("card", range(3))]
    found = anova.mixed_anova(
        "y", Y, {"group": GROUP, "site": np.arange(21) % 2}, within, corrected=kind == "corrected"
    )
    ours = {test.test[3:].replace(" × ", ":"): test for test in found}
    assert set(ours) == {row["effect"] for row in R[kind]}
    for row in R[kind]:
        test = ours[row["effect"]]
        assert [test.statistic, test.df1, test.df2, test.p, test.effect_size] == pytest.approx(
            [row[name] for name in ("F", "df1", "df2", "p", "pes")], abs=1e-7
        )


@pytest.mark.parametrize("trend", ["linear", "quadratic"])
def test_a_trend_has_its_own_error_term(trend):
    ours = {
        test.test: test.statistic
        for test in anova.mixed_anova("y", CELLS, {"group": GROUP}, [anova.Factor("block", range(4), 2)])
    }
    assert [ours[f"y: block ({trend})"], ours[f"y: group × block ({trend})"]] == pytest.approx(R[trend])


def test_wilks_lambda():
    found = anova.manova("y", CELLS, GROUP)
    assert [found.details["wilks"], found.statistic, found.df1, found.df2, found.p] == pytest.approx(R["wilks"])


def test_three_strata_are_those_of_aov():
    level = ((person * 7 + block**2 + card * (person % 4 + 1) + (person * block) % 5) % 3).ravel()
    groups = dict(anova.between_terms({"group": GROUP[person.ravel()]}, Y.size))[("group",)]
    linear, quadratic = anova.polynomials(range(3), 2)[level, 1:].T[..., None]
    terms = {"group": groups, "linear": linear, "quadratic": quadratic, "gl": groups * linear, "gq": groups * quadratic}
    strata = {"people": person.ravel(), "blocks": (4 * person + block).ravel(), "cards": np.arange(Y.size)}
    found = regression.stratified_anova("y", Y.ravel(), terms, strata, sequential=True)
    for name, expected in zip(strata, R["strata"]):
        own = [test for test in found if test.test.startswith(f"y, {name}")]
        assert [test.statistic for test in own] == pytest.approx(expected["F"])
        assert own[0].df2 == expected["df"]


def test_two_sample_tests():
    a, b = CELLS[GROUP == "a", 3], CELLS[GROUP == "c", 3]
    welch, ranks = means.t_test("y", a, b), means.mann_whitney("y", a, b)
    assert [
        welch.statistic,
        welch.df1,
        welch.p,
        welch.details["difference_low"],
        welch.details["difference_high"],
    ] == pytest.approx(R["welch"])
    assert [ranks.statistic, ranks.p] == pytest.approx(R["wilcoxon"])
    assert means.equivalence("y", a, b, 2).p == pytest.approx(R["tost"])


def test_a_correlation_and_its_interval():
    found = association.correlation("y", CELLS[:, 0], CELLS[:, 1])
    assert [found.statistic, found.p, found.low, found.high] == pytest.approx(R["pearson"])


def test_holms_correction():
    corrected = inference.with_holm([inference.Inference("", p=p) for p in (0.01, 0.04, 0.03, 0.2)])
    assert [test.details["p_holm"] for test in corrected] == pytest.approx(R["holm"])
