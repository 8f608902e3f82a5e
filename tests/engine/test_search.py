import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelens.engine.search import minimise


@given(st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_the_search_passes_a_wide_shallow_hollow_for_the_deeper_one(centre):
    def objective(problems, points):
        return (
            np.minimum(20 * ((points - centre) ** 2).sum(axis=2), 0.9 + ((points - 0.5) ** 2).sum(axis=2))
            + 0 * problems[:, None]
        )

    best, lowest = minimise(objective, 1, len(centre), 32)
    assert best[0] == pytest.approx(centre, abs=2e-3)
    assert lowest[0] < 1e-4
