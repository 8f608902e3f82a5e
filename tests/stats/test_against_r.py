"""reference.R computes the same tests on the same formula, with afex and car."""

import json
from pathlib import Path

import numpy as np
import pytest

from cuelens.stats import rank_tests, t_tests
from cuelens.stats.anova import Part, WithinFactor, mixed_anova
from cuelens.stats.contrasts import polynomials, sum_coding
from cuelens.stats.correlation import correlation
from cuelens.stats.inference import Inference, holm
from cuelens.stats.manova import manova
from cuelens.stats.stratified_anova import stratified_anova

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
    within = [WithinFactor("block", range(4)), WithinFactor("card", range(3))]
    terms = mixed_anova(Y, {"group": GROUP, "site": np.arange(21) % 2}, within, corrected=kind == "corrected")
    ours = {":".join(part.factor for part in term.parts): term.test for term in terms}
    assert set(ours) == {row["effect"] for row in R[kind]}
    for row in R[kind]:
        test = ours[row["effect"]]
        assert [test.statistic, test.df1, test.df2, test.p, test.effect_size.value] == pytest.approx(
            [row[name] for name in ("F", "df1", "df2", "p", "pes")], abs=1e-7
        )


@pytest.mark.parametrize("trend", ["linear", "quadratic"])
def test_a_trend_has_its_own_error_term(trend):
    terms = mixed_anova(CELLS, {"group": GROUP}, [WithinFactor("block", range(4), 2)])
    ours = {term.parts: term.test for term in terms}
    block = Part("block", trend)
    assert [ours[block,].statistic, ours[Part("group"), block].statistic] == pytest.approx(R[trend])


def test_wilks_lambda():
    test = manova(CELLS, GROUP)
    assert [test.details["wilks"], test.statistic, test.df1, test.df2, test.p] == pytest.approx(R["wilks"])


def test_three_strata_are_those_of_aov():
    level = ((person * 7 + block**2 + card * (person % 4 + 1) + (person * block) % 5) % 3).ravel()
    groups = sum_coding(GROUP[person.ravel()])
    linear, quadratic = polynomials(range(3), 2)[level, 1:].T[..., None]
    terms = {"group": groups, "linear": linear, "quadratic": quadratic, "gl": groups * linear, "gq": groups * quadratic}
    strata = {"people": person.ravel(), "blocks": (4 * person + block).ravel(), "cards": np.arange(Y.size)}
    ours = stratified_anova(Y.ravel(), terms, strata, sequential=True)
    for name, expected in zip(strata, R["strata"]):
        tests = list(ours[name].values())
        assert [test.statistic for test in tests] == pytest.approx(expected["F"])
        assert tests[0].df2 == expected["df"]


def test_two_sample_tests():
    a = CELLS[GROUP == "a", 3]
    b = CELLS[GROUP == "c", 3]
    welch = t_tests.two_sample(a, b)
    assert [welch.statistic, welch.df1, welch.p, welch.estimate.low, welch.estimate.high] == pytest.approx(R["welch"])
    assert t_tests.welch_p(a[None], b[None]) == pytest.approx([welch.p])
    ranks = rank_tests.mann_whitney(a, b)
    assert [ranks.statistic, ranks.p] == pytest.approx(R["wilcoxon"])
    assert t_tests.equivalence(welch, 2).p == pytest.approx(R["tost"])


def test_a_correlation_and_its_interval():
    test = correlation(CELLS[:, 0], CELLS[:, 1])
    assert [test.statistic, test.p, test.estimate.low, test.estimate.high] == pytest.approx(R["pearson"])


def test_holms_correction_counts_only_the_tests_that_were_run():
    corrected = holm([Inference(p=p) for p in (0.01, 0.04, 0.03, 0.2, np.nan)])
    assert [test.p_holm for test in corrected[:-1]] == pytest.approx(R["holm"])
    assert corrected[-1].p_holm is None
