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
    """People of one group, under one load, who follow one model."""

    cell: str
    size: int
    model: Model
    parameters: dict[str, Spread]


_STEADY: dict[str, Spread] = {"consistency": 0.97}  # so that a switch stands out from the slips
_SUBGROUPS = (
    _Subgroup("patient, single", 4, "delta", {"rate": (0.14, 0.05)}),
    _Subgroup("patient, single", 1, {1: "random", 61: "strong_rain"}, _STEADY),
    _Subgroup("patient, single", 1, "random", {}),
    _Subgroup("patient, dual", 4, "delta", {"rate": (0.04, 0.015)}),
    _Subgroup("patient, dual", 1, {1: "random", 121: "strong_rain"}, _STEADY),
    _Subgroup("patient, dual", 1, "random", {}),
    _Subgroup("control, single", 6, "delta", {"rate": (0.45, 0.15)}),
    _Subgroup("control, single", 2, {1: "singleton", 41: "strong_sun", 121: "perfect"}, _STEADY),
    _Subgroup("control, dual", 6, "delta", {"rate": (0.1, 0.04)}),
    _Subgroup("control, dual", 2, {1: "singleton", 101: "strong_sun"}, _STEADY),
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
    return simulate(
        subgroup.model,
        subgroup.size,
        groups={subgroup.cell: subgroup.parameters},
        between=DEMO_DESIGN["between"],
        rt=_RT[subgroup.cell],
        missed=_MISSED,
        ratings=True,
        seed=seed,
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
