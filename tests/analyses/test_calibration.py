"""Effects that do not exist are found in about 5% of studies. The benchmarks do this with whole learners."""

import numpy as np
import pytest
from designs import people_of, sessions_of, study_of, trials_of

import cuelens as cl

STUDIES = 400
CROSSOVER = {"patient off-on": 12, "patient on-off": 4}


@pytest.mark.parametrize(
    ("sizes", "within", "contrast", "patients_sd"),
    [
        ({"patient _": 9, "control _": 16}, None, "control - patient", 3),
        (CROSSOVER, "med", "off - on", 1),
        (CROSSOVER | {"control _-_": 10}, "med", "patient (on) - control", 1),
    ],
)
def test_a_true_null_is_rejected_once_in_twenty_despite_practice(sizes, within, contrast, patients_sd):
    sessions = sessions_of(people_of(sizes, "group", "order"))
    measured = cl.score(study_of(trials_of(sessions, 20)), within=within).measured[0]
    person = sessions["participant"].factorize()[0]
    sd = np.where(sessions["group"] == "patient", patients_sd, 1)
    practice = 4 * sessions["session"].to_numpy()
    random = np.random.RandomState(0)
    rejected = 0
    for _ in range(STUDIES):
        values = practice + sd * (random.randn(person.max() + 1)[person] + random.randn(len(person)))
        (effect,) = (each for each in measured._replace(values=values).compare() if each.contrast_text == contrast)
        rejected += effect.test.is_reliable
    assert rejected / STUDIES == pytest.approx(0.05, abs=0.02)
