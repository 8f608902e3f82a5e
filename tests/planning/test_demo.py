import pandas as pd

import cuelens as cl
from cuelens.planning.demo import DEMO_DESIGN


def test_the_demo_crosses_the_groups_with_a_load_that_slows_people():
    study = cl.demo_study()
    people = study.participants.merge(study.truth[["participant", "model"]])
    for _, of_load in people.groupby("load"):
        assert dict(of_load["group"].value_counts()) == {"control": 8, "patient": 6}
        assert of_load["model"].nunique() == 4  # gradual learners, two kinds of switcher, and guessers
    effects = pd.concat([analysis(study, **DEMO_DESIGN).effects for analysis in (cl.score, cl.reaction_times)])
    p = effects[effects["adjusted"] == ""].set_index(["measure", "term"])["p"]
    assert p.loc[["score", "rt"], ["group", "load"]].max() < 0.05
