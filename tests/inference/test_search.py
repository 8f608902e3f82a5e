import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelens.inference.global_search import explore
from cuelens.inference.maximum_likelihood import Optimum


@given(st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_the_search_passes_a_wide_shallow_hollow_for_the_deeper_one(centre):
    found = Optimum(np.zeros((1, len(centre))), np.full(1, np.inf), np.zeros(1))

    def objective(problems, points):
        points = np.broadcast_to(points, (len(problems), *points.shape[1:]))
        values = np.minimum(20 * ((points - centre) ** 2).sum(axis=2), 0.9 + ((points - 0.5) ** 2).sum(axis=2))
        found.consider(problems, points, values)
        return values

    explore(objective, 1, len(centre), 32)
    assert found.values[0] == pytest.approx(centre, abs=5e-3)
    assert found.nll[0] < 5e-4
