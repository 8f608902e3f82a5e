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


def test_any_deck_comes_from_a_file(clinic):
    task = cl.load_task(clinic)
    assert (task.trials, task.cards, task.outcomes) == (60, ("fever", "rash", "cough"), ("flu", "measles"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('outcomes = ["a", "b"]', "no patterns"),
        ('outcomes = ["a", "a"]\n[patterns]\n1 = [1, 2]', "2 different names"),
        ('outcomes = ["a", "b"]\n[patterns]\n10 = [1, 2]\n011 = [1, 2]', "2 digits"),
        ('outcomes = ["a", "b"]\n[patterns]\n1111111111111 = [1, 2]', "from 1 to 12"),
        ('based_on = "wether"', "Did you mean 'weather'"),
        ("blok = 3", "Did you mean 'block'"),
        ("cards = ", "not valid TOML"),
    ],
)
def test_a_faulty_task_file_is_named_with_its_fault(tmp_path, text, message):
    (tmp_path / "task.toml").write_text(text, encoding="utf-8")
    with pytest.raises(cl.InputError, match=f"task.toml.*{message}"):
        cl.load_task(tmp_path / "task.toml")
