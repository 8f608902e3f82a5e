import pickle

import numpy as np
import pytest

import cuelens as cl


def test_the_weather_deck_has_the_papers_validities_and_scores():
    task = cl.load_task("weather")
    assert task.validities == pytest.approx([-2.0953, -0.5766, 0.5766, 2.0953], abs=1e-4)
    assert task.marginals == pytest.approx([0.2, 0.4, 0.6, 0.8])
    p = task.probabilities
    assert np.average(np.maximum(p, 1 - p), weights=task.frequencies) == pytest.approx(0.830)
    assert np.average(p**2 + (1 - p) ** 2, weights=task.frequencies) == pytest.approx(0.753, abs=5e-4)


def test_a_task_that_is_sent_to_a_worker_gains_no_phases():
    assert not pickle.loads(pickle.dumps(cl.load_task("weather"))).has_phases
