"""The simulated study behind `cuelens demo`."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

from cuelens.analyses.performance import score
from cuelens.data.study import SIMULATED, Study
from cuelens.planning.agents import Model
from cuelens.planning.simulation import simulate
from cuelens.planning.traits import Spread

DEMO_DESIGN = {"between": ["group", "load"]}  # what `analyze` needs to test the demo's design


class _Subgroup(NamedTuple):
    """People of one group who follow one model. Half of them do a second task while they learn."""

    group: str
    size: int  # under each load
    model: Model
    single: dict[str, Spread]
    dual: dict[str, Spread]


_SUBGROUPS = (
    _Subgroup("patient", 4, "delta", {"rate": (0.14, 0.06)}, {"rate": (0.05, 0.025)}),
    _Subgroup("patient", 1, {1: "random", 61: "strong_rain"}, {}, {}),
    _Subgroup("patient", 1, "random", {}, {}),
    _Subgroup("control", 6, "delta", {"rate": (0.45, 0.15)}, {"rate": (0.15, 0.06)}),
    _Subgroup("control", 2, {1: "singleton", 41: "strong_sun", 121: "perfect"}, {}, {}),
)
# Each cell's median reaction time in milliseconds: its mean and its SD over people.
_RT = {
    "patient, single": (1250, 180),
    "patient, dual": (1600, 180),
    "control, single": (950, 150),
    "control, dual": (1300, 150),
}
_MISSED = 0.01

# The covariates are invented to give the report something to show. Age has no bearing on anything.
# Memory is on the scale of an IQ: it is lower in patients, and it rises with the score.
_AGE_MEAN = 58
_AGE_SD = 9
_MEMORY_AT_TYPICAL_SCORE = {"patient": 80, "control": 104}
_TYPICAL_SCORE = 0.65
_MEMORY_PER_SCORE = 80
_MEMORY_SD = 10


def demo_study(seed: int = 0) -> Study:
    """Simulated patients and controls under a single or a dual `load`. Some learn gradually, some switch, some guess.

    There are reaction times, ratings and covariates. Analyse it with `between=["group", "load"]`.

    Args:
        seed: The same seed gives the same study.
    """
    studies = [_simulate(subgroup, seed * len(_SUBGROUPS) + index) for index, subgroup in enumerate(_SUBGROUPS)]
    new_ids = _number_within_groups(studies)

    def joined(table_name: str) -> pd.DataFrame:
        tables = [getattr(study, table_name) for study in studies]
        renamed = [table.assign(participant=table["participant"].map(ids)) for table, ids in zip(tables, new_ids)]
        return pd.concat(renamed, ignore_index=True)

    task = studies[0].task
    trials = joined("trials").drop(columns="true_strategy")
    people = _with_covariates(Study(task, trials, joined("participants")), np.random.default_rng(seed))
    return Study(task, trials, people, joined("ratings"), account=(SIMULATED,), truth=joined("truth"))


def _simulate(subgroup: _Subgroup, seed: int) -> Study:
    cells = {f"{subgroup.group}, single": subgroup.single, f"{subgroup.group}, dual": subgroup.dual}
    groups = {cell: parameters | {"rt": _RT[cell]} for cell, parameters in cells.items()}
    between = DEMO_DESIGN["between"]
    return simulate(
        subgroup.model, subgroup.size, groups=groups, between=between, missed=_MISSED, ratings=True, seed=seed
    )


def _number_within_groups(studies: list[Study]) -> list[dict[str, str]]:
    """For each study, its people's new ids by their old ones: sim-P1 is the first patient of them all."""
    numbered: Counter[str] = Counter()
    new_ids = []
    for study in studies:
        ids = {}
        for person in study.participants.itertuples():
            numbered[person.group] += 1
            ids[person.participant] = f"sim-{person.group[0].upper()}{numbered[person.group]}"
        new_ids.append(ids)
    return new_ids


def _with_covariates(study: Study, rng: np.random.Generator) -> pd.DataFrame:
    """The participants of a study with one session each, given an age and a memory score."""
    people = study.participants
    above_typical = score(study).sessions["score"] - _TYPICAL_SCORE
    expected_memory = people["group"].map(_MEMORY_AT_TYPICAL_SCORE) + _MEMORY_PER_SCORE * above_typical
    return people.assign(
        age=rng.normal(_AGE_MEAN, _AGE_SD, len(people)).round(),
        memory=rng.normal(expected_memory, _MEMORY_SD).round(),
    )
