"""Each design's effects, through `score`, against afex, emmeans, car and lm. Run this file to feed designs.R."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from designs import effect, means, people_of, sessions_of, study_of, trials_of

import cuelens as cl
from cuelens.stats.rank_tests import mann_whitney


@cache
def r(name):
    return json.loads(Path(__file__).with_name("designs.json").read_text(encoding="utf-8"))[name]


def with_covariates(people):
    number = np.arange(len(people))
    age = 50 + 20 * people["skill"] + 8 * np.cos(3 * number) + 6 * (people["group"] == "patient")
    return people.assign(age=age, site=np.array(["x", "y", "z"])[number % 3])


def ordered(sizes, factor="med"):
    people = with_covariates(people_of(sizes, "group", "order"))
    sessions = sessions_of(people, factor).merge(people[["participant", "order"]])
    return trials_of(sessions.assign(skill=sessions["skill"] - 0.15 * (sessions[factor] == "off")))


def two_within():
    table = trials_of(people_of({"control": 7, "patient": 5}), 200)
    return table.assign(
        cue=np.where(table["trial"] % 2, "left", "right"), load=np.where(table["trial"] % 4 < 2, "a", "b")
    )


TRIALS = {
    "factorial": trials_of(
        people_of({"calm dual": 4, "calm single": 9, "hot dual": 7, "hot single": 5}, "stress", "load")
    ),
    "two_by_three": trials_of(
        people_of({"calm a": 4, "calm b": 7, "calm c": 3, "hot a": 6, "hot b": 3, "hot c": 5}, "stress", "dose")
    ),
    "ancova": trials_of(with_covariates(people_of({"control": 11, "patient": 7}))),
    "mixed": ordered({"control mon-tue-wed": 8, "patient mon-tue-wed": 5}, "day"),
    "two_within": two_within(),
    "crossover": ordered({"patient off-on": 12, "patient on-off": 4}),
    "crossover_groups": ordered({"control off-on": 6, "control on-off": 3, "patient off-on": 2, "patient on-off": 5}),
    "latin_square": ordered(
        {"all off-low-high": 5, "all low-high-off": 3, "all high-low-off": 2, "all low-off-high": 1}
    ),
    "time": trials_of(people_of({"control": 9, "patient": 5}), 200),
    "case": trials_of(with_covariates(people_of({"control": 12, "patient": 1}))),
    "retest": ordered({"control a-b": 8, "patient a-b": 6}),
}


def tables_for_r():
    factors = ["group", "stress", "load", "dose", "age", "site", "day", "cue", "med", "order", "session"]
    tables = {name: means(table, *table.columns.intersection(factors)) for name, table in TRIALS.items()}
    time = TRIALS["time"]
    tables["time"] = means(time.assign(block=(time["trial"] - 1) // 50 + 1), "group", "block")
    tables["halves"] = means(time.assign(occasion=time["trial"] % 2), "group", "occasion")
    tables["retest"] = tables["retest"].rename(columns={"session": "occasion"})
    return {name: table.to_dict("list") for name, table in tables.items()}


def scored(name, **options):
    return cl.score(study_of(TRIALS[name]), **options)


def check(result, name, adjusted=""):
    """Every term that R has estimates for, and every F test that it has."""
    wanted = dict(r(name))
    tests = result.tests.set_index("test")
    for term, row in wanted.pop("tests", {}).items():
        if "age" not in term:
            label = f"score: {term.replace(':', ' × ')}" + (f", adjusted for {adjusted}" if adjusted else "")
            assert list(tests.loc[label, ["statistic", "df1", "df2", "p"]]) == pytest.approx(row), term
    effects = result.effects.query("measure == 'score' and adjusted == @adjusted").dropna(subset="estimate")
    for term in wanted.keys() - {"cells", "F", "tost", "overall"}:
        ours = effects.loc[effects["term"] == term, ["estimate", "low", "high", "p"]].to_numpy()
        assert ours == pytest.approx(np.array(wanted[term])), term


def test_an_unbalanced_two_by_two():
    result = scored("factorial", between=["stress", "load"])
    check(result, "factorial")
    cells = result.cells.query("measure == 'score'")
    assert list(cells["stress"] + " " + cells["load"]) == ["calm dual", "calm single", "hot dual", "hot single"]
    assert cells[["mean", "sd", "n", "low", "high"]].to_numpy() == pytest.approx(np.array(r("factorial")["cells"]))
    assert effect(result, "stress:load")["contrast"] == "(calm - hot) x (dual - single)"


def test_an_unbalanced_two_by_three_and_its_pairs():
    result = scored("two_by_three", between=["stress", "dose"])
    check(result, "two_by_three")
    assert list(result.effects.query("measure == 'score' and term == 'dose'")["contrast"]) == [
        "",
        "a - b",
        "a - c",
        "b - c",
    ]


def test_an_ancova_with_a_number_and_a_text():
    result = scored("ancova", adjust=["age", "site"])
    check(result, "ancova", "age, site")
    assert result.tests.set_index("test").at["score: group, adjusted for age, site", "statistic"] == pytest.approx(
        r("ancova")["F"]
    )


def test_groups_by_a_within_factor_with_and_without_a_covariate():
    result = scored("mixed", within="day", adjust="age")
    check(result, "mixed")
    check(result, "mixed_ancova", "age")


def test_two_within_factors():
    check(scored("two_within", within=["cue", "load"]), "two_within")


def test_a_crossover_with_unequal_orders_and_its_equivalence():
    result = scored("crossover", within="med", equivalence=0.04)
    check(result, "crossover")
    tests = result.tests.set_index("test")
    assert tests.at["score: med, equivalence", "p"] == pytest.approx(r("crossover")["tost"])


def test_a_crossover_in_two_groups():
    check(scored("crossover_groups", within="med"), "crossover_groups")


def test_a_latin_square_with_missing_sequences():
    result = scored("latin_square", within="med")
    row = result.tests.set_index("test").loc["score: med"]
    assert [row["statistic"], row["p_uncorrected"]] == pytest.approx(r("latin_square")["overall"])
    check(result, "latin_square")


def test_the_change_over_the_blocks():
    check(scored("time"), "time")


def test_a_case_with_covariates_has_the_controls_prediction_interval():
    check(scored("case", adjust=["age", "site"]), "case", "age, site")


@pytest.mark.parametrize(("design", "name"), [("retest", "retest"), ("time", "halves")])
def test_reliability(design, name):
    assert list(scored(design).reliability.loc[0, ["reliability", "low", "high"]]) == pytest.approx(r(name))


def test_the_shift_between_two_samples():
    first = np.sin(np.arange(1, 10))
    second = np.cos(np.arange(1, 17))
    samples = {
        "exact": (first[:6] + 0.9, second[:11]),
        "normal": (first + 0.9, second),
        "tied": (first.clip(0) + 0.3, second.round(1).clip(0)),
    }
    for name, pair in samples.items():
        test = mann_whitney(*pair)
        assert [*test.estimate, test.p] == pytest.approx(r("shifts")[name], abs=1e-7), name


if __name__ == "__main__":
    print(json.dumps(tables_for_r()))
