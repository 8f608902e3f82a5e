"""Telling Knowlton's deck from the weather deck."""

import pytest
from lab_tables import counterbalanced, lab_table
from support import CARDS, same_trials

import cuelens as cl
from cuelens.io.reading.problems import ReadingError


@pytest.mark.parametrize("deck", ["weather", "knowlton"])
def test_the_deck_is_recognised_whatever_the_order_of_the_cards(deck):
    short = lab_table(16, 50, task=deck)
    rotated = short.assign(**dict(zip(CARDS, short[CARDS[1:] + CARDS[:1]].to_numpy().T)))
    medium = lab_table(16, 100, task=deck)
    patients = medium["group"] == "patient"
    mirrored = medium.copy()
    mirrored.loc[patients, CARDS] = medium.loc[patients, CARDS[::-1]].to_numpy()
    long = lab_table(8, 350, task=deck)
    for table, truth in ((short, short), (rotated, short), (mirrored, medium), (counterbalanced(long), long)):
        study = cl.read(table)
        assert study.task.name == deck
        assert "assumed" not in repr(study)
        same_trials(study, truth)


def test_a_small_file_says_which_deck_is_assumed_and_either_can_be_chosen(tmp_path):
    table = lab_table(1, 12)
    assert "The weather deck is assumed" in repr(cl.read(table))
    chosen = cl.read(table, task="knowlton")
    assert "assumed" not in repr(chosen)
    assert cl.read(cl.export(chosen, tmp_path)[0]).task.name == "knowlton"


@pytest.mark.parametrize(("given", "true"), [("weather", "knowlton"), ("knowlton", "weather")])
def test_a_deck_that_is_clearly_wrong_is_refused(given, true):
    with pytest.raises(ReadingError, match=f"Use --task {true}") as raised:
        cl.read(lab_table(16, 50, task=true), task=given)
    assert [answer.task for answer in raised.value.problem.answers] == [true]


def test_the_story_is_kept_with_the_other_deck():
    table = lab_table(16, 50, task="knowlton").replace({"sun": "vanilla", "rain": "chocolate"})
    study = cl.read(table)
    assert (study.task.outcomes, study.task.cards[0]) == (("vanilla", "chocolate"), "moustache")
    assert study.arrays.probability == pytest.approx(table["p"])
