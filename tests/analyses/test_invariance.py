"""The order of rows, the names of ids and the order of cards change no result."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import CARDS

import cuelens as cl


def results(study, names):
    tables = [
        cl.score(study).blocks,
        cl.fit(study, scaling="individual").estimates,
        cl.classify(study).sessions,
        cl.trace_weights(study).correlations,
        cl.predict_responses(study).sessions,
        cl.find_switches(study).sessions,
        cl.fit_hierarchical(study).estimates,
        cl.cross_validate(study, ["delta"]).trials,
    ]
    ordered = [
        table.assign(participant=table["participant"].map(names)).sort_values(
            "participant", kind="stable", ignore_index=True
        )
        for table in tables
    ]
    return [*ordered, *(found.tests.drop(columns="note") for found in (cl.score(study), cl.compare_strategies(study)))]


@pytest.fixture(scope="module")
def expected(study):
    return results(study, str)


@settings(max_examples=6)
@given(
    st.integers(0, 10**6),
    st.permutations(CARDS),
    st.lists(st.from_regex(r"[p=@<é0]\w{0,3}x", fullmatch=True), min_size=14, max_size=14, unique_by=str.casefold),
)
def test_results_do_not_depend_on_how_a_study_is_written(study, expected, seed, cards, ids):
    old = study.participants["participant"]
    table = study.trials.rename(columns=dict(zip(CARDS, cards))).sample(
        frac=1, random_state=np.random.default_rng(seed)
    )
    rewritten = cl.read(table.assign(participant=table["participant"].map(dict(zip(old, ids)))))
    for found, right in zip(results(rewritten, dict(zip(ids, old))), expected):
        pd.testing.assert_frame_equal(found, right, atol=1e-4)
