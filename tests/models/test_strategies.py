from dataclasses import replace

import numpy as np

import cuelens as cl
from cuelens.models.strategies import derive_strategies

# Meeter et al.'s Table 1, for their patterns A to N: s answers sun, r rain, and a dot guesses.
PATTERNS = ["S", "s", "Ss", "r", "Sr", "sr", "Ssr", "R", "SR", "sR", "SsR", "Rr", "SRr", "sRr"]
TABLE_1 = {
    "random": "..............",
    "strong_singleton": "s......r......",
    "singleton": "ss.r...r......",
    "singleton_prototypes": "sssr...r...r..",
    "two_versus_one": "sssr..sr..srrr",
    "all_but_two_strong": "sssrs.sr.r.r.r",
    "perfect": "sssrs.sr.rsrrr",
    "strong_sun": "srsrsrsrsrsrsr",
    "weak_sun": "rssrrssrrssrrs",
    "weak_rain": "sssrrrrssssrrr",
    "strong_rain": "sssssssrrrrrrr",
}


def test_the_rules_give_table_1():
    task = cl.load_task("weather")
    rows = [task.patterns.tolist().index([int(role in pattern) for role in "SsrR"]) for pattern in PATTERNS]
    strategies = derive_strategies(task)
    table = {
        name: "".join(".rs"[answer] for answer in answers[rows])
        for name, answers in zip(strategies.names, strategies.answers)
    }
    assert list(table.items()) == list(TABLE_1.items())


def test_strategies_that_coincide_on_another_deck_are_left_out_with_a_note(clinic):
    strategies = derive_strategies(cl.load_task(clinic))
    assert len({row.tobytes() for row in strategies.answers}) == len(strategies.names)
    assert {"random", "perfect", "strong_measles"} <= set(strategies.names)
    assert "left out" in strategies.notes[0]


def test_cards_with_the_same_role_are_told_apart_by_name():
    task = replace(
        cl.load_task("weather"),
        cards=("a", "b", "c", "d"),
        patterns=np.eye(4, dtype=np.int8),
        frequencies=np.full(4, 10),
        probabilities=np.array([0.8, 0.8, 0.5, 0.3]),
    )
    strategies = derive_strategies(task)
    assert strategies.names == ("random", "perfect", "strong_sun", "strong_rain_a", "strong_rain_b")
    # Each is the mean over the four cards of the probability that its answer is right.
    np.testing.assert_allclose(strategies.expected_scores, [0.5, 0.7, 0.7, 0.55, 0.55])
