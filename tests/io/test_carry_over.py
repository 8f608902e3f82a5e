"""Whether learning carries over sessions is decided from the responses, where the task does not say."""

from dataclasses import replace

import numpy as np
import pytest
from lab_tables import lab_table
from support import delta_chances

import cuelens as cl


def learners(rates, carried, people=12):
    """Delta learners with a rate for each of two sessions. Those who carry their learning over have the first."""
    table = lab_table(people, 100, sessions=2)
    stretches = table.groupby(["participant"] if carried else ["participant", "session"], sort=False)
    p_rain = np.concatenate([delta_chances(each, rates[each["session"].iloc[0] - 1], 1.5) for _, each in stretches])
    return table.assign(response=np.where(np.random.default_rng(1).random(len(table)) < p_rain, "rain", "sun"))


def test_one_learner_over_two_days_is_recognised_and_exported(tmp_path):
    study = cl.read(learners([0.08], carried=True))
    assert study.task.carry_over is True
    assert study.arrays.restarts.tolist() == [True, False] * 12
    assert "put carry_over = false in a task file" in repr(study)
    assert cl.read(cl.export(study, tmp_path)[0]).task.carry_over is True


@pytest.mark.parametrize("rates", [(0.08, 0.08), (0.05, 0.4), (0.2, 1.0), (0.0, 0.0)])
def test_fresh_starts_are_fresh_even_if_a_drug_raises_the_rate(rates):
    study = cl.read(learners(rates, carried=False))
    assert study.arrays.restarts.all()
    assert "each session starts afresh" in repr(study)


def test_people_who_never_change_have_nothing_to_carry_over():
    assert cl.read(lab_table(sessions=2)).arrays.restarts.all()


def test_the_task_overrules_the_data():
    weather = cl.load_task("weather")
    study = cl.read(learners([0.08], carried=True), task=replace(weather, carry_over=False))
    assert study.arrays.restarts.all()
    assert "carr" not in repr(study)
    assert not cl.read(lab_table(sessions=2), task=replace(weather, carry_over=True)).arrays.restarts[1::2].any()
