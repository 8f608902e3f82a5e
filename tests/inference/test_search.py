import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cuelens.inference.fit_problem import Optimum
from cuelens.inference.global_search import explore


@given(st.lists(st.floats(0, 1), min_size=1, max_size=4))
def test_the_search_passes_a_wide_shallow_hollow_for_the_deeper_one(centre):
    best = Optimum.unseen(np.zeros((1, len(centre))))

    def objective(problems, points):
        points = np.broadcast_to(points, (len(problems), *points.shape[1:]))
        values = np.minimum(20 * ((points - centre) ** 2).sum(axis=2), 0.9 + ((points - 0.5) ** 2).sum(axis=2))
        best.consider(problems, points, values)
        return values

    explore(objective, 1, len(centre), 32)
    assert best.values[0] == pytest.approx(centre, abs=5e-3)
    assert best.nll[0] < 5e-4
