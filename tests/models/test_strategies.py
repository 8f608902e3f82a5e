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
    found = derive_strategies(task)
    table = {
        name: "".join(".rs"[answer] for answer in answers[rows]) for name, answers in zip(found.names, found.answers)
    }
    assert list(table.items()) == list(TABLE_1.items())


def test_strategies_that_coincide_on_another_deck_are_left_out_with_a_note(clinic):
    found = derive_strategies(cl.load_task(clinic))
    assert len({row.tobytes() for row in found.answers}) == len(found.names)
    assert {"random", "perfect", "strong_measles"} <= set(found.names)
    assert "left out" in found.notes[0]
