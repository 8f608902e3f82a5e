"""The files in exports_0.1.0 were written by that release from a simulated study. They must never be regenerated."""

from pathlib import Path

import pandas as pd
import pytest

import cuelens as cl

EXPORTS = Path(__file__).with_name("exports_0.1.0")


def as_pandas_reads_it(name):
    table = pd.read_csv(EXPORTS / "tidy" / f"{name}.csv", encoding="utf-8-sig")
    return table.replace({"participant": {"'=sim2": "=sim2"}})  # the quote keeps spreadsheets from running it


@pytest.mark.parametrize("source", ["tidy", "tidy/trials.csv", "bids"])
def test_an_export_of_the_first_release_reads_back_whole(source):
    study = cl.read(EXPORTS / source)
    for name in ("trials", "participants", "ratings"):
        expected = as_pandas_reads_it(name)
        if name == "trials":
            expected["phase"] = "learning"
        pd.testing.assert_frame_equal(getattr(study, name), expected, check_dtype=False)
    assert (len(study.trials), len(study.ratings), study.trials["response"].isna().sum()) == (24, 8, 2)
    assert (study.task.name, study.task.cards, study.task.block) == ("clinic", ("fever", "rash"), 6)
    deck = dict(zip(map(tuple, study.task.patterns), study.task.probabilities))
    assert deck == {(1, 0): 0.2, (0, 1): 0.8, (1, 1): 0.5}
